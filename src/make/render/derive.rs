//! Fills a tier from the frames of another: smaller, as patches, or both. Layered frames stay layered.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::options::{Gain, Options, Report};
use super::plan::Sharing;
use super::task::Task;
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::original::Original;
use crate::codec::patch::{Samples, Signature, group_by_backdrop, is_finer_than};
use crate::codec::rect::PixelRect;
use crate::make::tier::fill::{DrawnPlate, FrameSource};
use crate::make::tier::listing::named_tier;
use crate::make::tier::shrink::{LayerShrinker, shrunk};
use crate::pack::write::HeldPack;
use crate::pack::{FrameReader, LayerId, LayerKind, Origin, Pack, StoredFrame, Tier};
use crate::support::progress::Progress;
use crate::support::text::counted;

pub(crate) struct Derivation<'a> {
    /// The name of the source tier.
    pub from: &'a str,
    /// True to look for frames that share a backdrop, and store them as patches.
    pub patches: bool,
    /// True if patched frames that keep their size keep their quality too.
    pub keeps_quality: bool,
}

struct Derived<'a> {
    pack: &'a Pack,
    from: &'a Tier,
    /// The size to shrink to. `None` keeps each frame's own size.
    size: Option<[u32; 2]>,
    quality: u8,
    keeps_quality: bool,
    layers: LayerShrinker,
    /// A reader and a decoder for each worker.
    readers: Vec<Mutex<(FrameReader, FrameDecoder)>>,
}

/// Frames of the source tier that agree in this may share a plate in the new tier.
#[derive(PartialEq, Eq, Hash)]
struct Backdrop {
    plate: u64,
    depth: Option<LayerId>,
    is_layered: bool,
}

pub(crate) fn derive(
    pack: &Path,
    Derivation { from: source, patches, keeps_quality }: Derivation,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let pack = HeldPack::open(pack, &[source, &options.tier])?;
    pack.check_graph()?;
    let from = named_tier(&pack, source)?;
    let keeps_size = patches && options.size.is_none() && pack.tier(&options.tier).is_none();
    let options =
        &Options { size: keeps_size.then(|| from.size()).or(options.size), ..options.clone() };
    let task = Task::new(&pack, options, progress)?;
    check_size(from, &options.tier, task.size)?;
    // A picture that is marked for redoing is skipped, or its outdated copy would stay in the new tier.
    let mut wanted =
        task.wanted_from(|frame| from.has(frame) && !from.is_marked_for_redo(frame))?;
    // A stand-in is never done, but it need not be derived again until its source changes.
    if let Some(tier) = pack.tier(&options.tier).filter(|_| !options.redo) {
        wanted.retain(|&frame| {
            tier.is_marked_for_redo(frame) || tier.picture_of(frame) != from.picture_of(frame)
        });
    }
    let workers = rayon::current_num_threads();
    let derived = Derived {
        pack: &pack,
        from,
        size: Some(task.size).filter(|&size| !patches || size != from.size()),
        quality: options.quality,
        keeps_quality,
        layers: LayerShrinker::new(task.size, options.quality),
        readers: (0..workers).map(|_| Mutex::default()).collect(),
    };
    if !patches {
        let sharing = match from.has_layers() {
            true => Sharing::Plates(derived.plates_to_keep()),
            false => Sharing::Backdrops(&|_| None),
        };
        return task.run(task.frames.plan(wanted, &sharing), workers, &derived);
    }
    let layered = wanted.iter().filter(|&&frame| from.is_layered(frame)).count();
    if layered > 0 {
        let layered = counted(layered, "layered frame");
        progress.notice(&format!(
            "--patches keeps the layers of {layered}, which share their plates already"
        ));
    }
    task.measurements().worst_error = Some(0.0);
    let plates = Sharing::Plates(derived.find_plates(&wanted, progress)?);
    let report = task.run(task.frames.plan(wanted, &plates), workers, &derived)?;

    let now = Pack::open(pack.path())?;
    let is_derived = |frame: &u32| now.tier(&options.tier).is_some_and(|tier| tier.has(*frame));
    let source_bytes = from.measure((0..report.total_frames).filter(is_derived)).bytes;
    let error = task.measurements().worst_error.filter(|&error| error > 0.0);
    // The error of a layered frame is not measured, so no figure would hold for the whole tier.
    let gain = (report.bytes > 0 && layered == 0).then(|| Gain {
        source_bytes,
        gain: source_bytes as f64 / report.bytes as f64,
        lowest_psnr: error.map(|error| 10.0 * (255.0 * 255.0 / error).log10()),
    });
    Ok(Report { gain, ..report })
}

fn check_size(from: &Tier, name: &str, [width, height]: [u32; 2]) -> Result<()> {
    let source = &from.listing.name;
    let [from_width, from_height] = from.size();
    let fitting_height = (width * from_height + from_width / 2) / from_width;
    if source == name {
        bail!("tier {source} cannot be derived from itself; name a new one");
    } else if width > from_width || height > from_height {
        bail!("tier {source} is {from_width}x{from_height}, so {width}x{height} is not smaller");
    } else if height.abs_diff(fitting_height) > 1 + height / 100 {
        bail!(
            "{width}x{height} would distort tier {source}, which is {from_width}x{from_height}; try {width}x{}",
            fitting_height.max(1)
        );
    }
    Ok(())
}

impl Derived<'_> {
    /// Returns a number for each frame of the pack, which is equal for those of `frames` that share a backdrop.
    fn find_plates(&self, frames: &[u32], progress: &dyn Progress) -> Result<Vec<u32>> {
        let mut frames = frames.to_vec();
        frames.sort_unstable();
        progress.stage("Comparing frames", Some(frames.len() as u64));
        let signature = |&frame: &u32| {
            progress.advance(1)?;
            // A frame that is a patch already stays with its plate.
            if self.from.plate_of(frame).is_some() {
                return Ok(None);
            }
            let stored = self.read(rayon::current_thread_index().unwrap_or(0), frame)?;
            let samples = Samples::of_stored(&stored).with_context(|| self.name(frame))?;
            Ok(Some(Signature::of(&samples)))
        };
        let signatures = frames.par_iter().map(signature).collect::<Result<Vec<_>>>()?;
        progress.stage("Finding backdrops", None);
        let mut plates = vec![0; self.pack.graph().about().frames as usize];
        let mut of_source_plate = HashMap::new();
        for (&frame, group) in frames.iter().zip(group_by_backdrop(&signatures)) {
            plates[frame as usize] = match self.backdrop_of(frame) {
                Some(plate) => *of_source_plate.entry(plate).or_insert(group),
                None => group,
            };
        }
        Ok(plates)
    }

    /// Works like `find_plates`, but groups only the frames that a whole JPEG cannot hold: those with a figure or
    /// a depth.
    fn plates_to_keep(&self) -> Vec<u32> {
        let mut firsts = HashMap::new();
        let plate = |frame: u32| match self.backdrop_of(frame) {
            Some(backdrop) if backdrop.is_layered || backdrop.depth.is_some() => {
                *firsts.entry(backdrop).or_insert(frame)
            }
            _ => frame,
        };
        (0..self.pack.graph().about().frames).map(plate).collect()
    }

    fn backdrop_of(&self, frame: u32) -> Option<Backdrop> {
        Some(Backdrop {
            plate: self.from.plate_of(frame)?,
            depth: self.from.layer_of(frame, LayerKind::Depth),
            is_layered: self.from.is_layered(frame),
        })
    }

    fn read(&self, worker: usize, frame: u32) -> Result<StoredFrame> {
        let reader = &mut self.reader(worker).0;
        let stored = reader.read_from(self.pack, &self.from.listing.name, frame)?;
        Ok(stored.cloned().unwrap_or_default())
    }

    fn picture(&self, worker: usize, frame: u32) -> Result<Original> {
        let stored = self.read(worker, frame)?;
        if self.is_copied(&stored) {
            Ok(Original::Stored(stored))
        } else if stored.hero.is_some() {
            self.layers.frame(&stored).map(Original::Stored).with_context(|| self.name(frame))
        } else {
            self.decode(worker, frame, &stored).map(|decoded| self.resized(&decoded))
        }
    }

    /// True if the frame has the size and the quality that are asked for already.
    fn is_copied(&self, stored: &StoredFrame) -> bool {
        let jpeg = stored.plate.as_ref().map_or(&stored.bytes[..], |plate| plate.bytes());
        self.size.is_none() && (self.keeps_quality || !is_finer_than(jpeg, self.quality))
    }

    fn decode(&self, worker: usize, frame: u32, stored: &StoredFrame) -> Result<DecodedFrame> {
        self.reader(worker).1.picture(stored).with_context(|| self.name(frame))
    }

    fn resized(&self, decoded: &DecodedFrame) -> Original {
        let pixels = self.size.map_or_else(|| decoded.to_rgb(), |size| shrunk(decoded, size));
        Original::Compact(pixels, self.quality)
    }

    fn reader(&self, worker: usize) -> MutexGuard<'_, (FrameReader, FrameDecoder)> {
        self.readers[worker % self.readers.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn name(&self, frame: u32) -> String {
        format!("frame {frame} of tier {}", self.from.listing.name)
    }
}

impl FrameSource for Derived<'_> {
    fn origin(&self, frame: u32) -> Option<Origin> {
        self.from.as_origin(frame)
    }

    fn plate_with_depth(&self, worker: usize, frame: u32) -> Result<Option<DrawnPlate>> {
        if self.backdrop_of(frame).is_none_or(|from| from.depth.is_none() || from.is_layered) {
            return Ok(None);
        }
        let stored = self.read(worker, frame)?;
        if self.is_copied(&stored) {
            return Ok(None);
        }
        let decoded = self.decode(worker, frame, &stored)?;
        let size = self.size.unwrap_or(decoded.base.size());
        let distances = decoded.depth.as_ref().map(|depth| depth.decoded.distances(size));
        let plate = DecodedFrame { base: decoded.base, ..DecodedFrame::default() };
        Ok(Some(DrawnPlate { original: self.resized(&plate), distances }))
    }

    fn pictures(
        &self,
        worker: usize,
        frames: &[u32],
        _: Option<&[PixelRect]>,
    ) -> Result<Vec<Result<Original>>> {
        Ok(frames.iter().map(|&frame| self.picture(worker, frame)).collect())
    }
}
