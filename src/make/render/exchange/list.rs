//! Writes the to-do list: of whole frames, or of the images and anchors that layers are made from.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;

use super::parts::{HeldLights, OptionalLayer, Part, anchors_rows, plan_of_chosen};
use crate::make::render::Options;
use crate::make::render::listed::Lists;
use crate::make::render::task::Task;
use crate::make::table::export::io_error;
use crate::make::tier::layers::{PlatePlan, Stored, light_count};
use crate::pack::{LayerKind, Pack};
use crate::support::progress::Progress;
use crate::support::text::{counted, spreadsheet};

/// A CSV table whose rows have the visible variables of a state between cells of their own.
struct List<W: Write> {
    table: csv::Writer<W>,
    visible: Vec<usize>,
}

/// Writes the frames that are still wanted as CSV, the most seen first. Returns how many, in words.
pub(crate) fn write_to_do(
    pack: &Pack,
    options: &Options,
    out: impl Write,
    progress: &dyn Progress,
) -> Result<String> {
    pack.check_graph()?;
    let task = Task::new(pack, options, progress)?;
    let wanted = task.wanted()?;
    Lists::of(pack, &task.frames)?.record(&options.tier, progress)?;
    let plates = task.frames.plates(pack, &[]);
    let mut list = List::begin(pack, &["frame"], plates.as_ref().map(|_| "plate"), out)?;
    for &frame in &wanted {
        let plate = plates.as_ref().map(|plates| plates[frame as usize].to_string());
        list.add(&[&frame.to_string()], task.frames.values(frame), plate)?;
    }
    list.table.flush()?;
    Ok(counted(wanted.len(), "frame"))
}

/// Writes the images and anchors that are still wanted as CSV, plate by plate. Returns how many, in words.
pub(crate) fn write_layers_to_do(
    pack: &Pack,
    options: &Options,
    without: &[OptionalLayer],
    out: impl Write,
    progress: &dyn Progress,
) -> Result<String> {
    pack.check_graph()?;
    let all = Options { redo: true, ..options.clone() };
    let task = Task::new(pack, &all, progress)?;
    let plan = plan_of_chosen(&task)?;
    let ranges = pack.graph().offset_ranges()?;
    Lists::of_layers(pack, &task.frames, &ranges)?.record(&options.tier, progress)?;
    let stored = Stored::new(pack, &options.tier, options.redo);
    let mut list = List::begin(pack, &["make", "number"], None, out)?;
    let mut counts = [0; Part::ALL.len()];
    for plate in &plan.plates {
        let mut images = wanted_images(plate, &stored)?;
        images.retain(|(part, _)| part.is_used(without));
        for &(part, frame) in &images {
            list.add(&[part.name(), &frame.to_string()], task.frames.values(frame), None)?;
            counts[part as usize] += 1;
        }
        for &frame in plate.frames.iter().filter(|_| !images.is_empty()) {
            for row in anchors_rows(frame, ranges[frame as usize]) {
                let state =
                    row.probe.applied_to(task.frames.values(frame), &pack.graph().about().nudged);
                list.add(&["anchors", &row.number.to_string()], &state, None)?;
            }
        }
    }
    list.table.flush()?;
    let [plates, figures, lights] = [Part::Plate, Part::Figure, Part::Light]
        .map(|part| counted(counts[part as usize], part.name()));
    Ok(format!("{plates}, {figures} and {lights}"))
}

/// Lists the images that a plate still needs, each with the frame that numbers it.
fn wanted_images(plate: &PlatePlan, stored: &Stored) -> Result<Vec<(Part, u32)>> {
    let Stored { pack, tier: name, is_replacing, .. } = *stored;
    let tier = pack.tier(name).filter(|_| !is_replacing);
    let is_done = |frame: u32| tier.is_some_and(|tier| tier.is_done(frame));
    let figures = Vec::from_iter(plate.wanted.iter().copied().filter(|&frame| !is_done(frame)));
    let is_new = !figures.is_empty() && stored.lacks_plate(plate);

    // Lights go to the most useful frames that have a figure or are about to get one.
    let kept = tier.filter(|_| !is_new);
    let light = |&frame: &u32| kept?.layer_of(frame, LayerKind::Light);
    let held = HashSet::<_>::from_iter(plate.frames.iter().filter_map(light)).len();
    let mut lights = Vec::new();
    let mut held_lights = HeldLights::new(stored, plate);
    for &frame in &plate.wanted {
        if held + lights.len() >= light_count(plate.wanted.len()) {
            break;
        }
        let is_layered = kept.is_some_and(|tier| tier.is_layered(frame));
        if !is_done(frame) || (is_layered && !held_lights.has(frame)?) {
            lights.push(frame);
        }
    }

    let first = plate.frames[0];
    let mut images = Vec::new();
    images.extend(
        [Part::Plate, Part::Depth].into_iter().filter(|_| is_new).map(|part| (part, first)),
    );
    images.extend(figures.into_iter().map(|frame| (Part::Figure, frame)));
    images.extend(lights.first().map(|_| (Part::LightPlate, first)));
    images.extend(lights.into_iter().map(|frame| (Part::Light, frame)));
    Ok(images)
}

impl<W: Write> List<W> {
    /// Writes the headings. `first` and `last` are those of the cells before and after the variables.
    fn begin(pack: &Pack, first: &[&str], last: Option<&str>, out: W) -> Result<Self> {
        let variables = &pack.graph().about().variables;
        let visible = Vec::from_iter((0..variables.len()).filter(|&at| variables[at].visible));
        let is_taken =
            |name: &str| first.iter().chain(&last).any(|own| own.eq_ignore_ascii_case(name));
        let heading = |&at: &usize| match &variables[at].name {
            name if is_taken(name) => format!("{name} (variable)"),
            name => spreadsheet::guard(name).into_owned(),
        };
        let headings = Vec::from_iter(visible.iter().map(heading));
        let mut table = csv::Writer::from_writer(out);
        let cells = first.iter().copied().chain(headings.iter().map(String::as_str)).chain(last);
        table.write_record(cells).map_err(io_error)?;
        Ok(Self { table, visible })
    }

    fn add(&mut self, first: &[&str], state: &[f64], last: Option<String>) -> Result<()> {
        let cell =
            |&at: &usize| if state[at].is_nan() { String::new() } else { state[at].to_string() };
        let cells = first
            .iter()
            .map(|&cell| cell.to_owned())
            .chain(self.visible.iter().map(cell))
            .chain(last);
        Ok(self.table.write_record(cells).map_err(io_error)?)
    }
}
