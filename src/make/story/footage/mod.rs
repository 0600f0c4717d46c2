//! Finds a script's media, and the length of each scene. Nothing is converted yet.

mod cache;
mod conversion;
mod cut;
mod frame_log;
mod probe;
mod schedule;
mod soundtrack;
mod video;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
pub(super) use cache::{Cache, Converted};
pub(super) use cut::Cut;

use super::script::{Clip, Scene, StoryScript};
use super::subtitles::Subtitles;
use crate::make::picture::animation;
use crate::make::{sequence, tone};
use crate::pack::FrameRate;
use crate::support::faults::Faults;
use crate::support::finder::Finder;
use crate::support::progress::Progress;
use crate::support::script::NamedFile;
use crate::support::text::{counted, quoted};
use cut::Media;
use probe::Video;
use schedule::Schedule;

pub(super) struct Footage {
    /// The length of each scene.
    pub ticks: Vec<u32>,
    /// For each scene. None where it has no clip.
    pub cuts: Vec<Option<Cut>>,
    /// For each of the script's sounds.
    pub sounds: Vec<SoundSource>,
    pub font: Option<PathBuf>,
    /// For each scene.
    pub subtitles: Vec<Option<Arc<Subtitles>>>,
}

impl Footage {
    /// Where a scene begins in its clip, by whose time its subtitles go.
    pub(super) fn start_of(&self, scene: usize) -> f64 {
        self.cuts[scene].as_ref().map_or(0.0, |cut| cut.clip.from)
    }
}

#[derive(Clone)]
pub(super) enum SoundSource {
    File(PathBuf),
    /// In hertz.
    Tone(u32),
}

struct Search<'a> {
    finder: Finder,
    media: HashMap<String, Arc<Media>>,
    /// By name and `clip_fps`.
    schedules: HashMap<(String, Option<String>), Arc<Schedule>>,
    subtitles: HashMap<String, Option<Arc<Subtitles>>>,
    fps: FrameRate,
    faults: &'a Faults,
    progress: &'a dyn Progress,
}

/// What is missing is noted in `faults`, and then the result is not whole.
pub(super) fn find(
    script: &StoryScript,
    faults: &Faults,
    progress: &dyn Progress,
) -> Result<Footage> {
    let (finder, fps) = (Finder::beside(faults.path()), script.manifest.fps);
    let (media, schedules, subtitles) = Default::default();
    let mut search = Search { finder, media, schedules, subtitles, fps, faults, progress };
    let (mut ticks, mut cuts) = (Vec::new(), Vec::new());
    for scene in &script.scenes {
        progress.advance(0)?;
        let cut = scene.clip.as_ref().and_then(|clip| {
            search
                .cut(clip, scene)
                .inspect_err(|cause| faults.add(clip.file.line, format!("{cause:#}")))
                .ok()
        });
        ticks.push(match &cut {
            Some((cut, false)) => Some(cut.frames),
            None if scene.clip.is_some() => None,
            _ => scene.seconds.map(|seconds| ticks_in(seconds, fps).max(1)),
        });
        cuts.push(cut.map(|(cut, _)| cut));
    }
    check_windows(script, &ticks, faults);
    let mut sound = |NamedFile { name, line }: &NamedFile| {
        let sound = tone::hertz(name).map_or_else(
            || search.finder.require(name).map(SoundSource::File),
            |hertz| hertz.map(SoundSource::Tone),
        );
        sound.inspect_err(|cause| faults.add(*line, cause)).ok()
    };
    let sounds = script.sounds.iter().filter_map(|(file, _)| sound(file)).collect();
    let font = script.font.as_ref().and_then(|font| {
        search.finder.require(&font.name).inspect_err(|cause| faults.add(font.line, cause)).ok()
    });
    let subtitles = script.scenes.iter().map(|scene| search.subtitles(scene.subtitles.as_ref()?));
    let (subtitles, ticks) = (subtitles.collect(), ticks.into_iter().flatten().collect());
    Ok(Footage { ticks, cuts, sounds, font, subtitles })
}

/// Those of the files that the script at `path` names that exist, each with its line. None is opened.
pub(super) fn files(script: &StoryScript, path: &Path) -> Vec<(usize, PathBuf)> {
    let clips = script.scenes.iter().filter_map(|scene| Some(&scene.clip.as_ref()?.file));
    let named = clips.chain(script.sounds.iter().map(|(file, _)| file)).chain(&script.font);
    let named = named.chain(script.scenes.iter().flat_map(|scene| &scene.subtitles));
    let (mut finder, mut seen, mut files) = (Finder::beside(path), HashSet::new(), Vec::new());
    for NamedFile { name, line } in named.filter(|file| seen.insert(&file.name)) {
        let found = finder.find(name).map(|file| vec![file]);
        let found = found.or_else(|| Some(sequence::find_run(&mut finder, name).ok()?.0));
        files.extend(found.into_iter().flatten().map(|file| (*line, file)));
    }
    files
}

fn last_part(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, last)| last)
}

fn ticks_in(seconds: f64, fps: FrameRate) -> u32 {
    (seconds * fps.per_second()).round() as u32
}

/// A group's window need only fit the longest of its scenes.
fn check_windows(script: &StoryScript, ticks: &[Option<u32>], faults: &Faults) {
    let tick = script.manifest.fps.tick_seconds();
    let check = |choices: &Range<usize>, ticks: u32, owner: &str| {
        let length = f64::from(ticks) * tick;
        for choice in &script.choices[choices.clone()] {
            // A clip is rarely a round number of seconds long, so `to` may be a frame late.
            if choice.window.start >= ticks || choice.to.is_some_and(|to| to > length + tick) {
                let (from, to) =
                    (choice.from, choice.to.map_or(String::new(), |to| format!(" to {to}")));
                let length = (length * 1000.0).round() / 1000.0;
                faults.add(choice.line, format!(
                    "the window from {from}{to} s lies outside {owner}, which lasts {length} s; move it, lengthen the scene, or leave out `to` to run to the end"
                ));
            }
        }
    };
    let mut longest: Vec<Option<(u32, &Scene)>> = vec![None; script.groups.len()];
    for (scene, &ticks) in script.scenes.iter().zip(ticks) {
        // An unknown length has had its fault.
        let ticks = ticks.unwrap_or(u32::MAX);
        check(&scene.scope.choices, ticks, &format!("scene {}", quoted(&scene.name)));
        for &group in &scene.groups {
            longest[group] =
                longest[group].filter(|(most, _)| *most >= ticks).or(Some((ticks, scene)));
        }
    }
    for (group, (ticks, scene)) in
        script.groups.iter().zip(longest).filter_map(|(group, longest)| Some((group, longest?)))
    {
        check(
            &group.scope.choices,
            ticks,
            &format!("the group's longest scene, {}", quoted(&scene.name)),
        );
    }
}

impl Search<'_> {
    /// Also says whether it is a still.
    fn cut(&mut self, clip: &Clip, scene: &Scene) -> Result<(Cut, bool)> {
        let name = &clip.file.name;
        let media = match self.media.get(name) {
            Some(media) => Arc::clone(media),
            None => Arc::new(self.media(&clip.file)?),
        };
        self.media.insert(name.clone(), Arc::clone(&media));
        let schedule = self.schedule(&media, clip)?;
        let is_still = match &*media {
            Media::Images(_) => self.finder.find(name).is_some(),
            Media::Animation(_, delays) => delays.len() == 1 && scene.seconds.is_some(),
            Media::Video(_) => false,
        };
        if is_still {
            scene.seconds.context("a still picture has no length; add seconds = 2")?;
            return Ok((Cut { media, schedule, first: 0, clip: clip.clone(), frames: 1 }, true));
        }
        let length = schedule.seconds;
        let (from, to, shown) =
            (clip.from, clip.to.unwrap_or(length), (length * 1000.0).round() / 1000.0);
        // Both ends go to the nearest tick, so that cuts that meet neither share a frame nor skip one.
        let first = ticks_in(from, self.fps);
        let end = if to < length { ticks_in(to, self.fps) } else { schedule.length };
        let frames = end.saturating_sub(first);
        if to > length + self.fps.tick_seconds() || from >= length {
            bail!(
                "{} lasts {shown} s, and `in` or `out` lies past that; move it, or leave it out",
                quoted(name)
            );
        } else if frames == 0 && (clip.to.is_some() || from > 0.0) {
            bail!("from in = {from} to {to} s there is no frame; make `out` later than `in`");
        }
        if let Some(seconds) =
            scene.seconds.filter(|&seconds| ticks_in(seconds, self.fps).abs_diff(frames) > 1)
        {
            self.progress.warning(&self.faults.at(clip.file.line, format!(
                "the clip gives the scene its length of {:.2} s, so seconds = {seconds} is ignored; trim it with `in` and `out`",
                to - from
            )));
        }
        let clip = Clip { from: f64::from(first) * self.fps.tick_seconds(), ..clip.clone() };
        Ok((Cut { media, schedule, first, clip, frames: frames.max(1) }, false))
    }

    fn schedule(&mut self, media: &Media, clip: &Clip) -> Result<Arc<Schedule>> {
        let key = (clip.file.name.clone(), clip.rate.map(|rate| rate.to_string()));
        if let Some(schedule) = self.schedules.get(&key) {
            return Ok(Arc::clone(schedule));
        }
        let schedule = match media {
            Media::Images(files) => {
                Schedule::even(files.len(), clip.rate.unwrap_or(self.fps), self.fps)
            }
            _ if clip.rate.is_some() => {
                bail!("clip_fps is for numbered images, and a video has its own; remove it")
            }
            Media::Video(video) => Schedule::nearest(video.starts.clone(), video.seconds, self.fps),
            Media::Animation(_, delays) => {
                let starts = delays
                    .iter()
                    .scan(0.0, |next, delay| Some(std::mem::replace(next, *next + delay)));
                Schedule::nearest(starts.collect(), delays.iter().sum(), self.fps)
            }
        };
        if schedule.left_out() > 0 {
            self.progress.notice(&self.faults.at(clip.file.line, format!(
                "{} has {}, of which {} come too fast to be shown at {} fps; a higher fps at the top keeps them",
                quoted(&clip.file.name),
                counted(schedule.pictures(), "picture"),
                schedule.left_out(),
                self.fps
            )));
        }
        Ok(Arc::clone(self.schedules.entry(key).or_insert(schedule.into())))
    }

    fn media(&mut self, NamedFile { name, line }: &NamedFile) -> Result<Media> {
        match self.finder.find(name) {
            Some(file) if sequence::is_image(last_part(name)) => {
                let mut delays = Vec::new();
                animation::read(&file, |_, delay| {
                    delays.push(delay);
                    Ok(self.progress.advance(0).is_ok())
                })
                .with_context(|| quoted(name))?;
                Ok(if delays.is_empty() {
                    Media::Images(vec![file])
                } else {
                    Media::Animation(file, delays)
                })
            }
            Some(file) => {
                let video = Video::probe(file).with_context(|| quoted(name))?;
                video.doubt.iter().for_each(|doubt| {
                    self.progress
                        .warning(&self.faults.at(*line, format!("{} {doubt}", quoted(name))))
                });
                Ok(Media::Video(Box::new(video)))
            }
            None => {
                let (files, unread) = sequence::find_run(&mut self.finder, name)?;
                unread
                    .iter()
                    .for_each(|unread| self.progress.warning(&self.faults.at(*line, unread)));
                Ok(Media::Images(files))
            }
        }
    }

    /// A file with a fault is None, and has that fault only once.
    fn subtitles(&mut self, NamedFile { name, line }: &NamedFile) -> Option<Arc<Subtitles>> {
        let read = || {
            let file = self.finder.require(name);
            let read =
                file.and_then(|file| Subtitles::read(&file, self.progress).context(quoted(name)));
            read.inspect_err(|cause| self.faults.add(*line, format!("{cause:#}")))
                .ok()
                .map(Arc::new)
        };
        self.subtitles.entry(name.clone()).or_insert_with(read).clone()
    }
}
