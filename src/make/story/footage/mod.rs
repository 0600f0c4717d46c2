//! Finds a script's media, and the length of each scene. Nothing is converted yet.

mod alpha;
mod cache;
mod conversion;
mod cut;
mod frame_log;
mod probe;
mod rate;
mod schedule;
mod soundtrack;
mod subtitle_track;
mod video;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
pub(super) use cache::{Cache, Converted};
pub(super) use cut::Cut;

use super::script::{Clip, Scene, StoryScript, SubtitleSource};
use super::subtitles::Subtitles;
use super::windows;
use crate::make::media::picture::animation;
use crate::make::media::sequence;
use crate::make::media::sound::tone;
use crate::pack::FrameRate;
use crate::support::faults::Faults;
use crate::support::finder::Finder;
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};
use crate::support::typed_toml::NamedFile;
use cut::Media;
use probe::Video;
use rate::Pace;
use schedule::Schedule;

pub(super) struct Footage {
    /// The length of each scene, in ticks.
    pub ticks: Vec<u32>,
    /// The cut of each scene that has a clip.
    pub cuts: Vec<Option<Cut>>,
    /// The source of each of the script's sounds.
    pub sounds: Vec<SoundSource>,
    pub font: Option<PathBuf>,
    /// The subtitles of each scene that has any.
    pub subtitles: Vec<Option<Arc<Subtitles>>>,
}

impl Footage {
    /// Returns the tick of its clip on which a scene begins. Subtitles go by the clip's time.
    pub(super) fn first_tick(&self, scene: usize, fps: FrameRate) -> u32 {
        self.cuts[scene].as_ref().map_or(0, |cut| ticks_in(cut.clip.from, fps))
    }
}

#[derive(Clone)]
pub(super) enum SoundSource {
    File(PathBuf),
    /// A generated tone, with its frequency in hertz.
    Tone(u32),
}

struct Search<'a> {
    finder: Finder,
    /// The media of each clip, or the reason why it cannot be read, by the clip's name.
    media: HashMap<String, Result<Arc<Media>, String>>,
    /// The schedules made so far, by the clip's name and `clip_fps`.
    schedules: HashMap<(String, Option<String>), Arc<Schedule>>,
    /// The subtitles read so far, by the name of their file or clip. Those that had a fault are `None`.
    subtitle_files: HashMap<String, Option<Arc<Subtitles>>>,
    subtitle_tracks: HashMap<String, Option<Arc<Subtitles>>>,
    /// The clips for which the user has been told that a subtitle track is left out.
    unmarked_tracks: HashSet<String>,
    fps: FrameRate,
    faults: &'a Faults,
    progress: &'a dyn Progress,
}

/// Finds the media and settles the script's frame rate. After a fault, the result is incomplete.
pub(super) fn find(
    script: &mut StoryScript,
    faults: &Faults,
    progress: &dyn Progress,
) -> Result<Footage> {
    let mut search = Search {
        finder: Finder::beside(faults.path()),
        media: HashMap::new(),
        schedules: HashMap::new(),
        subtitle_files: HashMap::new(),
        subtitle_tracks: HashMap::new(),
        unmarked_tracks: HashSet::new(),
        fps: script.manifest.fps,
        faults,
        progress,
    };
    if !script.has_own_rate {
        search.fps = search.rate_of_clips(script)?;
    }
    let fps = search.fps;
    windows::settle(script, fps, faults);
    let mut ticks = Vec::new();
    let mut cuts = Vec::new();
    for scene in &script.scenes {
        progress.advance(0)?;
        let cut = scene.clip.as_ref().and_then(|clip| {
            let cut = search.cut(clip, scene);
            cut.inspect_err(|cause| faults.add(clip.file.line, format!("{cause:#}"))).ok()
        });
        ticks.push(match &cut {
            Some((cut, false)) => Some(cut.frames),
            None if scene.clip.is_some() => None,
            _ => scene.seconds.map(|seconds| ticks_in(seconds, fps).max(1)),
        });
        cuts.push(cut.map(|(cut, _)| cut));
    }
    windows::check_lengths(script, &ticks, faults);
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
    let subtitles = script.scenes.iter().map(|scene| search.subtitles(scene)).collect();
    let ticks = ticks.into_iter().flatten().collect();
    Ok(Footage { ticks, cuts, sounds, font, subtitles })
}

/// Returns each existing file that the script at `path` names, with the line that names it. No file is opened.
pub(super) fn files(script: &StoryScript, path: &Path) -> Vec<(usize, PathBuf)> {
    let clips = script.scenes.iter().filter_map(|scene| Some(&scene.clip.as_ref()?.file));
    let named = clips.chain(script.sounds.iter().map(|(file, _)| file)).chain(&script.font);
    let named = named.chain(script.scenes.iter().filter_map(|scene| scene.subtitles.file()));
    let mut finder = Finder::beside(path);
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for NamedFile { name, line } in named.filter(|file| seen.insert(&file.name)) {
        let found = finder.find(name).map(|file| vec![file]);
        let found = found.or_else(|| Some(sequence::find_run(&mut finder, name).ok()?.0));
        files.extend(found.into_iter().flatten().map(|file| (*line, file)));
    }
    files
}

fn ticks_in(seconds: f64, fps: FrameRate) -> u32 {
    (seconds * fps.per_second()).round() as u32
}

impl Search<'_> {
    /// Returns the frame rate that suits all clips. If there is none, a fault is noted.
    fn rate_of_clips(&mut self, script: &StoryScript) -> Result<FrameRate> {
        let mut paces = Vec::new();
        let mut shared = FrameRate::DEFAULT;
        let mut named_rates = Vec::new();
        for clip in script.scenes.iter().filter_map(|scene| scene.clip.as_ref()) {
            self.progress.advance(0)?;
            // A clip that cannot be read gets its fault when its cut is made.
            let pace = self.media(&clip.file).ok().and_then(|media| media.pace(clip));
            let Some(pace) = pace.filter(|pace| !paces.contains(pace)) else { continue };
            paces.push(pace);
            if let Pace::Even(rate) = pace {
                named_rates.push(format!("{} has {rate} fps", quoted(&clip.file.name)));
            }
            let Some(rate) = rate::shared_rate(&paces) else {
                self.faults.add(clip.file.line, format!(
                    "{}, so one would stutter at any rate; export them at one rate, or choose the story's with a line such as fps = 30 at the top",
                    named_rates.join(" and ")
                ));
                return Ok(shared);
            };
            shared = rate;
        }
        if shared != FrameRate::DEFAULT {
            let path = self.faults.path().display();
            self.progress
                .notice(&format!("{path}: the story runs at {shared} fps, to suit its clips"));
        }
        Ok(shared)
    }

    /// Returns the scene's cut, and true if the cut is a still picture.
    fn cut(&mut self, clip: &Clip, scene: &Scene) -> Result<(Cut, bool)> {
        let name = &clip.file.name;
        let media = self.media(&clip.file)?;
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
        let from = clip.from;
        let to = clip.to.unwrap_or(length);
        let shown = (length * 1000.0).round() / 1000.0;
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
        if let Some(seconds) = scene.seconds
            && ticks_in(seconds, self.fps).abs_diff(frames) > 1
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
                Schedule::nearest(cut::starts_of(delays), delays.iter().sum(), self.fps)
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

    fn media(&mut self, file: &NamedFile) -> Result<Arc<Media>> {
        if !self.media.contains_key(&file.name) {
            let read = self.read_media(file).map(Arc::new).map_err(|cause| format!("{cause:#}"));
            self.media.insert(file.name.clone(), read);
        }
        self.media[&file.name].clone().map_err(anyhow::Error::msg)
    }

    fn read_media(&mut self, NamedFile { name, line }: &NamedFile) -> Result<Media> {
        let Some(file) = self.finder.find(name) else {
            let (files, unread) = sequence::find_run(&mut self.finder, name)?;
            for warning in unread {
                self.progress.warning(&self.faults.at(*line, warning));
            }
            return Ok(Media::Images(files));
        };
        if !sequence::is_image(name.rsplit_once('/').map_or(name.as_str(), |(_, last)| last)) {
            let video = Video::probe(file).with_context(|| quoted(name))?;
            return Ok(Media::Video(Box::new(video)));
        }
        let mut delays = Vec::new();
        animation::read(&file, |_, delay| {
            delays.push(delay);
            Ok(self.progress.advance(0).is_ok())
        })
        .with_context(|| quoted(name))?;
        let is_still = delays.is_empty();
        Ok(if is_still { Media::Images(vec![file]) } else { Media::Animation(file, delays) })
    }

    fn subtitles(&mut self, scene: &Scene) -> Option<Arc<Subtitles>> {
        let asking_line = match &scene.subtitles {
            SubtitleSource::File(file) => return self.subtitle_file(file),
            SubtitleSource::Off => return None,
            SubtitleSource::MarkedTrack => None,
            SubtitleSource::AnyTrack(line) => Some(*line),
        };
        let clip = scene.clip.as_ref().map(|clip| &clip.file);
        let media = clip.map(|clip| self.media(clip)).transpose().ok()?;
        if let (Some(clip), Some(Media::Video(video))) = (clip, media.as_deref())
            && let Some(track) = &video.subtitles
        {
            let name = quoted(&clip.name);
            if track.is_marked() || asking_line.is_some() {
                let read = || {
                    let fault = |cause: &_| {
                        self.faults
                            .add(clip.line, format!("the subtitle track of {name}: {cause:#}"))
                    };
                    video.read_subtitles(track, self.fps).inspect_err(fault).ok().map(Arc::new)
                };
                return self.subtitle_tracks.entry(clip.name.clone()).or_insert_with(read).clone();
            } else if self.unmarked_tracks.insert(clip.name.clone()) {
                self.progress.notice(&self.faults.at(clip.line, format!(
                    "{name} has a subtitle track that is neither default nor forced; subtitles = true shows it"
                )));
            }
        } else if let Some(line) = asking_line {
            self.faults.add(line, "this scene has no clip with a subtitle track; name a file, as subtitles = \"hall.srt\"");
        }
        None
    }

    /// Reads a subtitle file once. A file with a fault gives `None`, and the fault is noted only the first time.
    fn subtitle_file(&mut self, NamedFile { name, line }: &NamedFile) -> Option<Arc<Subtitles>> {
        let read = || {
            if matches!(self.media.get(name), Some(Ok(_))) {
                let cause =
                    format!("{} is a clip; subtitles = true shows its own track", quoted(name));
                self.faults.add(*line, cause);
                return None;
            }
            let file = self.finder.require(name);
            let read = file.and_then(|file| {
                Subtitles::read(&file, self.fps, self.progress).context(quoted(name))
            });
            read.inspect_err(|cause| self.faults.add(*line, format!("{cause:#}")))
                .ok()
                .map(Arc::new)
        };
        self.subtitle_files.entry(name.clone()).or_insert_with(read).clone()
    }
}
