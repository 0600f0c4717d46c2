//! Chooses the samples of a scene, and has them drawn.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};

use super::groups::Groups;
use crate::codec::encode::encode;
use crate::make::render::options::DEFAULT_QUALITY;
use crate::make::render::rendered::Rendered;
use crate::make::render::renderer::Renderer;
use crate::make::render::task::Task;
use crate::pack::{Sample, SceneRecord};

/// The most pixels along a sample's longer side.
const LONGEST_SIDE: u32 = 320;
/// The number of samples with the hero that a pack with few groups has.
const LEAST_WITH_HERO: usize = 32;
/// Steps of this share go round a group's frames without repeating, so that neighbouring samples differ in pose.
const GOLDEN_SHARE: f64 = 0.618_033_988_749_895;

pub(super) struct Sampler<'a> {
    task: &'a Task<'a>,
    rendered: Rendered<'a>,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(task: &'a Task<'a>, renderer: &'a dyn Renderer) -> Self {
        let layer = task.options.exr_layer.as_deref();
        Self {
            task,
            rendered: Rendered::new(renderer, task.size, DEFAULT_QUALITY, layer, &|_| &[]),
        }
    }

    /// Gives the record's samples the pack's variables, which a rebuild may have changed.
    pub(super) fn adopt(&self, record: &mut SceneRecord) -> Result<()> {
        let pack = self.task.pack;
        let start = pack.values(pack.start())?;
        let old =
            std::mem::replace(&mut record.variables, pack.variables().map(String::from).collect());
        let sources =
            Vec::from_iter(pack.variables().map(|name| old.iter().position(|it| it == name)));
        for sample in &mut record.samples {
            let value = |(source, start): (&Option<usize>, &f64)| {
                source.map_or(*start, |at| sample.values[at])
            };
            sample.values = sources.iter().zip(&start).map(value).collect();
        }
        Ok(())
    }

    /// Draws samples for the groups that none speaks for. Returns false if there are no such groups.
    pub(super) fn add(&self, groups: &Groups, samples: &mut Vec<Sample>) -> Result<bool> {
        let mut is_sampled =
            Vec::from_iter(groups.all.iter().map(|group| !group.samples.is_empty()));
        let mut wanted = Vec::new();
        let mut turn = 0.0;
        for (at, group) in groups.all.iter().enumerate().filter(|(_, it)| !it.frames.is_empty()) {
            if is_sampled[groups.around(at, groups.stride)].contains(&true) {
                continue;
            }
            is_sampled[at] = true;
            let sample = |frame, is_plate| Sample {
                is_plate,
                values: self.task.frames.values(frame).to_vec(),
                jpeg: Vec::new(),
            };
            wanted.push(sample(group.frames[0], true));
            for _ in 0..LEAST_WITH_HERO.div_ceil(groups.all.len()).min(group.frames.len()) {
                turn = (turn + GOLDEN_SHARE) % 1.0;
                wanted
                    .push(sample(group.frames[(turn * group.frames.len() as f64) as usize], false));
            }
        }
        if wanted.is_empty() {
            return Ok(false);
        }
        let drawn = self.draw("Sampling the scene", &wanted)?;
        let with_picture =
            |(sample, jpeg): (Sample, Option<_>)| Some(Sample { jpeg: jpeg?, ..sample });
        samples.extend(wanted.into_iter().zip(drawn).filter_map(with_picture));
        Ok(true)
    }

    /// Draws the samples' states as they are now. A plate has no picture if the renderer draws none.
    pub(super) fn draw(&self, stage: &str, samples: &[Sample]) -> Result<Vec<Option<Vec<u8>>>> {
        let Task { size, progress, .. } = *self.task;
        let longest = size[0].max(size[1]).max(LONGEST_SIDE);
        let size = size.map(|side| (side * LONGEST_SIDE).div_ceil(longest));
        progress.stage(stage, Some(samples.len() as u64));
        let next = AtomicUsize::new(0);
        let work = |worker: usize| {
            let mut drawn = Vec::new();
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(Sample { values, is_plate, .. }) = samples.get(at) else {
                    return anyhow::Ok(drawn);
                };
                let picture = self.rendered.sample_of(worker, size, values, *is_plate);
                let picture = picture.inspect_err(|_| next.store(samples.len(), Relaxed))?;
                drawn.push((at, picture.map(|it| encode(&it, DEFAULT_QUALITY)).transpose()?));
                progress.advance(1)?;
            }
        };
        let mut jpegs = vec![None; samples.len()];
        std::thread::scope(|scope| {
            let workers = 0..self.rendered.workers();
            for thread in Vec::from_iter(workers.map(|worker| scope.spawn(move || work(worker)))) {
                let drawn = thread.join().ok().context("the renderer panicked")??;
                drawn.into_iter().for_each(|(at, jpeg)| jpegs[at] = jpeg);
            }
            Ok(jpegs)
        })
    }
}
