//! Fills a tier with layers from image files and a table of anchors, which may arrive in any number of parts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::layer_files::{Found, LayerFiles};
use super::parts::{HeldLights, OptionalLayer, Part, no_layers, plan_of_chosen};
use super::{Imported, Refused, with_size_of};
use crate::make::media::picture::Changes;
use crate::make::media::sequence::as_ranges;
use crate::make::render::listed::Lists;
use crate::make::render::task::Task;
use crate::make::render::transparency::Transparency;
use crate::make::render::{Options, Report};
use crate::make::tier::layers::{LayerPlan, PlatePlan, Stored};
use crate::pack::write::HeldPack;
use crate::support::progress::Progress;

/// What can be stored from the files that are there.
#[derive(Default)]
struct Batch {
    /// The frames that get a figure or a light.
    frames: Vec<u32>,
    /// The images that those are made from, each with its number.
    images: Vec<(Part, u32)>,
    /// The numbers of the images and rows that other images are waiting for, by the word that the list has for them.
    awaited: BTreeMap<&'static str, Vec<u64>>,
}

/// Stores the wanted figures and lights that have usable images in the folders, with their plates.
pub(crate) fn import_layers(
    pack: &Path,
    folders: &[PathBuf],
    options: &Options,
    without: &[OptionalLayer],
    progress: &dyn Progress,
) -> Result<Imported> {
    let pack = HeldPack::open(pack, &[&options.tier])?;
    pack.check_graph()?;
    let found = Found::in_folders(folders, without, &pack, progress)?;
    let options = &with_size_of(&found.images[Part::Plate as usize], &pack, options);
    let all = Options { redo: true, ..options.clone() };
    let chosen = plan_of_chosen(&Task::new(&pack, &all, progress)?)?;
    let task = Task::new(&pack, options, progress)?;
    let ranges = pack.graph().offset_ranges()?;
    let lists = Lists::of_layers(&pack, &task.frames, &ranges)?;
    lists.check(&options.tier).with_context(|| pack.path().display().to_string())?;
    for table in &found.tables {
        lists.check_image(&options.tier, table).with_context(|| table.display().to_string())?;
    }
    let numbers = |plate: &PlatePlan| {
        Vec::from_iter(plate.frames.iter().map(|&frame| (frame, plate.frames[0])))
    };
    let plate_numbers = chosen.plates.iter().flat_map(numbers).collect();
    let mut files = LayerFiles {
        found,
        options,
        size: task.size,
        ranges,
        plate_numbers,
        transparency: Transparency::default(),
    };

    let is_wanted = |&frame: &u32| options.redo || !pack.is_done(&options.tier, frame);
    let mut wanted = Vec::from_iter(chosen.wanted().filter(is_wanted));
    wanted.sort_unstable();
    let missing = wanted.iter().copied().filter(|&frame| !files.has(Part::Figure, frame)).collect();
    let stored = Stored::new(&pack, &options.tier, options.redo);
    let images = Batch::of(&chosen, &files, &stored, without)?.images;
    let refused = refuse_bad(&images, &mut files, &lists, progress)?;
    let Batch { frames, images, awaited } = Batch::of(&chosen, &files, &stored, without)?;
    for (word, mut numbers) in awaited {
        numbers.sort_unstable();
        progress.warning(&format!(
            "some images cannot be stored until these come: {word} {}",
            as_ranges(&numbers)
        ));
    }

    let report = if frames.is_empty() {
        task.complete(Report::default())?
    } else {
        let plan = task.layer_plan_of(&[], &frames)?.with_context(|| no_layers(&pack))?;
        task.run_layers(&plan, 1, &files)?.with_context(|| no_layers(&pack))?
    };
    let rendered = images.iter().filter(|(part, _)| *part == Part::Figure).count();
    let report = Report { planned: wanted.len(), rendered, ..report };
    Ok(Imported { report, missing, refused })
}

/// Reads each image once before anything is stored, and takes out of `files` those that cannot be used.
fn refuse_bad(
    images: &[(Part, u32)],
    files: &mut LayerFiles,
    lists: &Lists,
    progress: &dyn Progress,
) -> Result<Vec<Refused>> {
    progress.stage("Checking images", Some(images.len() as u64));
    let check = |&(part, number): &(Part, u32)| {
        progress.advance(1)?;
        let path = files.path(part, number)?;
        let is_fresh = lists.check_image(&files.options.tier, path);
        Ok((path.display().to_string(), is_fresh.and_then(|()| files.check(part, number))))
    };
    let checked = images.par_iter().map(check).collect::<Result<Vec<_>>>()?;
    let mut changes = Changes::default();
    let mut refused = Vec::new();
    for (&(part, frame), (file, checked)) in images.iter().zip(checked) {
        match checked {
            Ok(changed) => changes.note(&file, &changed),
            Err(cause) => {
                files.found.images[part as usize].remove(&frame.into());
                refused.push(Refused { frame, file, cause: format!("{cause:#}") });
            }
        }
    }
    changes.report(progress);
    refused.sort_by_key(|refused| refused.frame);
    Ok(refused)
}

impl Batch {
    fn of(
        chosen: &LayerPlan,
        files: &LayerFiles,
        stored: &Stored,
        without: &[OptionalLayer],
    ) -> Result<Self> {
        let mut batch = Self::default();
        for plate in &chosen.plates {
            batch.add(plate, files, stored, without)?;
        }
        Ok(batch)
    }

    /// Adds a plate's new figures and lights. An image whose companions have not all come is left for later, so
    /// that the order in which the files arrive changes nothing.
    fn add(
        &mut self,
        plate: &PlatePlan,
        files: &LayerFiles,
        stored: &Stored,
        without: &[OptionalLayer],
    ) -> Result<()> {
        let Stored { pack, tier: name, is_replacing, .. } = *stored;
        let tier = pack.tier(name).filter(|_| !is_replacing);
        let first = plate.frames[0];
        let mut figures = Vec::new();
        let mut lights = Vec::new();
        let mut held = HeldLights::new(stored, plate);
        for &frame in &plate.wanted {
            let done = tier.filter(|tier| tier.is_done(frame));
            let gets_figure = done.is_none() && files.has(Part::Figure, frame);
            figures.extend(gets_figure.then_some(frame));
            let has_figure = done.is_some_and(|tier| tier.is_layered(frame));
            if files.has(Part::Light, frame) && (gets_figure || (has_figure && !held.has(frame)?)) {
                lights.push(frame);
            }
        }
        if !lights.is_empty() && !files.has(Part::LightPlate, first) {
            self.wait_for(Part::LightPlate.name(), first.into());
            lights.clear();
        }
        if figures.is_empty() && lights.is_empty() {
            return Ok(());
        }

        let mut needed = Vec::from_iter(lights.first().map(|_| Part::LightPlate));
        if stored.lacks_plate(plate) {
            needed.extend(
                [Part::Plate, Part::Depth].into_iter().filter(|part| part.is_used(without)),
            );
        }
        let absent = needed.iter().filter(|&&part| !files.has(part, first));
        let mut absent = Vec::from_iter(absent.map(|part| (part.name(), u64::from(first))));
        let row = plate.frames.iter().find_map(|&frame| files.missing_row(frame));
        absent.extend(row.map(|number| ("anchors", number)));
        if !absent.is_empty() {
            absent.into_iter().for_each(|(word, number)| self.wait_for(word, number));
            return Ok(());
        }
        self.images.extend(needed.into_iter().map(|part| (part, first)));
        self.images.extend(figures.iter().map(|&frame| (Part::Figure, frame)));
        self.images.extend(lights.iter().map(|&frame| (Part::Light, frame)));
        figures.extend(lights);
        figures.sort_unstable();
        figures.dedup();
        self.frames.extend(figures);
        Ok(())
    }

    fn wait_for(&mut self, word: &'static str, number: u64) {
        self.awaited.entry(word).or_default().push(number);
    }
}
