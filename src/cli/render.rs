use anyhow::Result;

use super::Terminal;
use super::farm::FarmOptions;
use super::filling::{Filling, print_report};
use super::game::{ChangedGameOption, GameOptions};
use crate::make::render;
use crate::support::progress::Progress;

/// Fill a tier with frames, the most seen first
///
/// It can be stopped at any moment, and goes on from there when it is run again. The pack can be
/// played meanwhile.
#[derive(clap::Args)]
pub(super) struct Render {
    #[command(flatten)]
    filling: Filling,
    /// Store whole frames, even if the game has local variables
    #[arg(long)]
    no_patches: bool,
    /// The layer to take from EXR images [default: the beauty pass]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    #[command(flatten)]
    farm: FarmOptions,
    #[command(flatten)]
    game: GameOptions,
    #[command(flatten)]
    rules: ChangedGameOption,
}

impl Render {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = &self.filling.chosen.pack;
        let json = self.filling.json;
        let options = render::Options {
            patches: !self.no_patches,
            layer: self.layer,
            ..self.filling.options()
        };
        // A renderer may take minutes to start, so the pack is checked and held first.
        let held = render::hold(pack, &options)?;
        held.unknown_keys().for_each(|key| terminal.warning(&key));
        if self.farm.is_wanted() {
            return self.farm.run(pack, &options, &self.game, self.rules, json, terminal);
        }
        let renderer = self.game.start_renderer(self.rules, terminal)?;
        let report = render::render_watched(&*renderer, pack, &options, terminal)?;
        print_report(&report, json, terminal)
    }
}
