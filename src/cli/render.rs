use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Terminal;
use super::farm::FarmOptions;
use super::filling::{Filling, print_report, with_site_forecast};
use super::game::{ChangedGameOption, GameOptions};
use crate::make::render;
use crate::support::output::{Outputs, PendingFile};
use crate::support::progress::Progress;

/// Fill a tier with frames, the most seen first
///
/// It can be stopped at any moment, and goes on from there when it is run again. The pack can be
/// played meanwhile.
#[derive(clap::Args)]
pub(super) struct Render {
    #[command(flatten)]
    filling: Filling,
    /// Store whole frames, and neither layers nor patches, even if the game has local variables
    #[arg(long)]
    no_patches: bool,
    /// The layer to take from EXR images [default: the beauty pass]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Check this many states against whole renders, even if no frame is missing; 0 checks none [default: 8 to 64]
    #[arg(long, value_name = "N", conflicts_with_all = ["farm", "estimate"])]
    check: Option<u16>,
    /// Write the check's worst states beside their whole renders, as a PNG, even if no frame is missing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["farm", "estimate"])]
    check_pictures: Option<PathBuf>,
    /// Replace the file of --check-pictures if it exists
    #[arg(long, requires = "check_pictures")]
    overwrite: bool,
    /// Keep the tier's pictures although the scene has changed, and draw none of them again
    #[arg(long)]
    allow_changed_scene: bool,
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
            exr_layer: self.layer,
            check_states: self.check.map(usize::from),
            check_pictures: self.check_pictures.is_some(),
            allow_changed_scene: self.allow_changed_scene,
            ..self.filling.options()
        };
        // A renderer may take minutes to start, so the pack is checked and held first.
        let held = render::hold(pack, &options)?;
        held.unknown_keys().for_each(|key| terminal.warning(&key));
        if self.farm.is_wanted() {
            return self.farm.run(pack, &options, &self.game, self.rules, json, terminal);
        }
        let pictures_file = claim_pictures(self.check_pictures.as_deref(), self.overwrite, pack)?;
        let renderer = self.game.start_renderer(self.rules, terminal)?;
        let report = render::render_held(&*renderer, held, &options, terminal)?;
        let report = with_site_forecast(report, &*renderer, pack, &options, terminal)?;
        print_report(&report, json, terminal)?;
        let Some(file) = pictures_file else { return Ok(()) };
        match report.check.and_then(|check| check.pictures) {
            Some(png) => file.fill(png),
            None => bail!(
                "no state was checked, so there are no pictures to write; a check needs a lattice with patches or layers"
            ),
        }
    }
}

/// Claims the file of `--check-pictures`. Here `--force` means `--redo`, so another option lets it be replaced.
fn claim_pictures(
    path: Option<&Path>,
    overwrite: bool,
    pack: &Path,
) -> Result<Option<PendingFile>> {
    if let Some(path) = path.filter(|path| path.is_file() && !overwrite) {
        bail!("{}: already exists; add --overwrite to replace it", path.display());
    }
    Outputs::new(overwrite, [pack]).optional_file(path)
}
