use std::path::PathBuf;

use anyhow::{Result, bail};

use super::filling::{Chosen, print_report};
use super::values::parse_size;
use super::{Terminal, print_json};
use crate::make::render::Options;
use crate::make::render::exchange::{self, OptionalLayer};
use crate::pack::Pack;
use crate::support::output::Outputs;
use crate::support::progress::Progress;
use crate::support::text::{counted, one_line};

/// Fill a tier from any renderer: list the frames that it needs, and take the images back
#[derive(clap::Subcommand)]
pub(super) enum Frames {
    /// Print the frames that a tier still needs as CSV, with their visible variables
    Export {
        #[command(flatten)]
        chosen: Chosen,
        #[command(flatten)]
        layers: Layers,
        /// List the chosen frames that the tier has, too
        #[arg(long)]
        redo: bool,
        /// Write the list to this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Store numbered images as a tier's frames
    Import {
        #[command(flatten)]
        chosen: Chosen,
        #[command(flatten)]
        layers: Layers,
        /// Patterns such as 'out/shot.####.jpg' or out/%04d.png, folders, or files. With --layered, folders that have anchors.csv and a folder for each kind of image
        #[arg(required = true, value_name = "IMAGES")]
        images: Vec<PathBuf>,
        /// The size that the images must have [default: the tier's, or what most of them have]
        #[arg(long, value_name = "WxH", value_parser = parse_size)]
        size: Option<[u32; 2]>,
        /// Replace frames that the tier has already
        #[arg(long, visible_alias = "force")]
        redo: bool,
        /// Store whole frames, even if the game has local variables
        #[arg(long, conflicts_with = "layered")]
        no_patches: bool,
        /// The layer to take from EXR images [default: the beauty pass]
        #[arg(long, value_name = "NAME")]
        layer: Option<String>,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct Layers {
    /// Work with plates, depths, figures, lights and anchors, and not with whole frames
    #[arg(long)]
    layered: bool,
    /// A layer that the renderer cannot give. May be repeated
    #[arg(
        long,
        value_name = "LAYER",
        requires = "layered",
        value_delimiter = ',',
        ignore_case = true
    )]
    without: Vec<OptionalLayer>,
}

impl Frames {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        match self {
            Self::Export { chosen, layers, redo, output, force } => {
                let pack = Pack::open(&chosen.pack)?;
                let options = Options { redo, ..chosen.options() };
                let needed = Outputs::new(force, [&chosen.pack]).write_or_print(
                    output.as_deref(),
                    |out| match layers.layered {
                        true => exchange::write_layers_to_do(
                            &pack,
                            &options,
                            &layers.without,
                            out,
                            terminal,
                        ),
                        false => exchange::write_to_do(&pack, &options, out, terminal),
                    },
                )?;
                terminal.say(&format!("Tier {} needs {needed}", options.tier));
                Ok(())
            }
            Self::Import { chosen, layers, images, size, redo, no_patches, layer, json } => {
                let options = Options {
                    size,
                    redo,
                    exr_layer: layer,
                    patches: !no_patches,
                    ..chosen.options()
                };
                let imported = match layers.layered {
                    true => exchange::import_layers(
                        &chosen.pack,
                        &images,
                        &options,
                        &layers.without,
                        terminal,
                    )?,
                    false => exchange::import_images(&chosen.pack, &images, &options, terminal)?,
                };
                report(&imported, json, terminal)
            }
        }
    }
}

fn report(imported: &exchange::Imported, json: bool, terminal: &Terminal) -> Result<()> {
    terminal.clear();
    if !imported.missing.is_empty() {
        let count = counted(imported.missing.len(), "frame");
        let list = imported.missing_ranges();
        terminal.warning(&format!("the image is missing for {count}: {list}"));
    }
    if json { print_json(imported) } else { print_report(&imported.report, false, terminal) }?;
    if imported.refused.is_empty() {
        return Ok(());
    }
    let line = |refused: &exchange::Refused| {
        format!("\n{}: frame {}: {}", one_line(&refused.file), refused.frame, refused.cause)
    };
    bail!(
        "{} could not be stored, so the tier is as it was for these frames:{}",
        counted(imported.refused.len(), "image"),
        imported.refused.iter().map(line).collect::<String>()
    )
}
