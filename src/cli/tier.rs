use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::DecimalBytes;

use super::Terminal;
use super::filling::{Filling, print_report};
use crate::make::{render, tiers};
use crate::pack::Pack;
use crate::support::text::counted;

/// Derive, drop or reorder a pack's tiers of frames
#[derive(clap::Subcommand)]
pub(super) enum Tier {
    /// Fill a tier by shrinking the frames of a larger one
    Derive {
        /// The larger tier
        #[arg(long, value_name = "NAME")]
        from: String,
        #[command(flatten)]
        filling: Filling,
    },
    /// Delete a tier and its frames
    Drop {
        #[command(flatten)]
        named: Named,
        /// Confirm that the frames are to go
        #[arg(long)]
        force: bool,
    },
    /// Show a tier's frames in preference to all others
    Prefer(Named),
}

#[derive(clap::Args)]
pub(super) struct Named {
    /// The pack's folder
    pack: PathBuf,
    /// The tier's name
    #[arg(long, value_name = "NAME")]
    tier: String,
}

impl Tier {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        match self {
            Self::Derive { from, filling } => print_report(
                &render::derive(&filling.chosen.pack, &from, &filling.options(), terminal)?,
                filling.json,
                terminal,
            ),
            Self::Drop { named: Named { pack, tier }, force } => {
                let pack = Pack::open(pack)?;
                let (bytes, frames) = tiers::measure_for_drop(&pack, &tier)?;
                let held = format!("{} ({})", counted(frames, "frame"), DecimalBytes(bytes));
                if !force {
                    bail!(
                        "{}: tier {tier} has {held}; add --force to delete it",
                        pack.path().display()
                    );
                }
                tiers::drop_tier(pack, &tier)?;
                terminal.say(&format!("Dropped tier {tier}, with {held}"));
                Ok(())
            }
            Self::Prefer(Named { pack, tier }) => {
                tiers::prefer(&pack, &tier)?;
                terminal.say(&format!("Tier {tier} now comes first"));
                Ok(())
            }
        }
    }
}
