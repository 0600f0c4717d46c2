//! Makes and stores a story's frames. A frame depends on no variable, queue or call, so many states
//! share one.

use std::path::Path;

use anyhow::{Context, Result};
use image::RgbImage;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::draw::card::{self, Button, Card};
use super::footage::Converted;
use super::graph::StoryGraph;
use super::machine::{Node, Position};
use super::script::StoryScript;
use crate::codec::decode::FrameDecoder;
use crate::codec::encode::encode_compactly;
use crate::make::rebuild::BUILT_TIER;
use crate::make::tier::fill::Filler;
use crate::pack::{Manifest, StoredFrame};
use crate::support::progress::Progress;
use crate::support::typeset::Fonts;

const CARD_SIZE: [u32; 2] = [960, 540];
const CARD_QUALITY: u8 = 85;
/// The quality of a frame with prompts. It is high, because the picture under them has been encoded once
/// already.
const PROMPT_QUALITY: u8 = 95;

#[derive(PartialEq, Eq, Hash)]
enum Frame {
    Card(Card),
    Clip { clip: usize, frame: u32, prompts: Vec<usize> },
}

pub(super) struct Frames {
    /// Each state's frame number.
    pub numbers: Vec<u32>,
    /// The buttons that are drawn in each frame.
    pub buttons: Vec<Vec<Button>>,
}

/// The converted clips, and which of them each scene shows.
pub(super) struct SceneClips<'a> {
    pub converted: &'a [Converted],
    /// For each scene, the position of its clip in `converted`.
    pub of_scene: &'a [Option<usize>],
}

pub(super) struct FrameMaker<'a> {
    pub script: &'a StoryScript,
    pub clips: &'a SceneClips<'a>,
    pub fonts: &'a Fonts,
}

impl FrameMaker<'_> {
    pub(super) fn store(
        &self,
        graph: &StoryGraph,
        folder: &Path,
        manifest: &mut Manifest,
        progress: &dyn Progress,
    ) -> Result<Frames> {
        let (frames, numbers) = self.number(graph);
        let card_size = self.card_size()?;
        let size = match &frames[0] {
            Frame::Card(_) => card_size,
            Frame::Clip { clip, .. } => self.clip_size(*clip)?,
        };
        let mut filler = Filler::in_build(folder, BUILT_TIER, size);
        let mut buttons = Vec::new();
        progress.stage("Storing frames", Some(frames.len() as u64));
        for batch in frames.chunks(8 * rayon::current_num_threads()) {
            let painted = batch
                .par_iter()
                .map(|frame| self.paint(frame, card_size))
                .collect::<Result<Vec<_>>>()?;
            for (stored, drawn) in painted {
                filler.store(buttons.len() as u32, &stored)?;
                buttons.push(drawn);
            }
            progress.advance(batch.len() as u64)?;
        }
        filler.list_in(manifest)?;
        Ok(Frames { numbers, buttons })
    }

    /// Lists the distinct frames scene by scene, so that they lie on disk as they play. Returns them with each
    /// state's frame number.
    fn number(&self, graph: &StoryGraph) -> (Vec<Frame>, Vec<u32>) {
        let mut scenes = IndexSet::new();
        let mut views = IndexSet::new();
        let view = |node: &Node| {
            let Position { scene, pending, tick, .. } = node.position;
            views.insert_full((scenes.insert_full(scene).0, pending, tick)).0
        };
        let view_of_state = Vec::from_iter(graph.nodes.iter().map(view));
        let mut order = Vec::from_iter(views.into_iter().zip(0..));
        order.sort_unstable();
        let mut frames = IndexSet::new();
        let mut numbers = vec![0; order.len()];
        for ((scene, pending, tick), view) in order {
            let scene = scenes[scene] as usize;
            let taken = pending.map(|choice| choice as usize);
            let frame = self.frame(scene, taken, tick, graph.machine.ticks[scene]);
            numbers[view] = frames.insert_full(frame).0 as u32;
        }
        (Vec::from_iter(frames), view_of_state.into_iter().map(|view| numbers[view]).collect())
    }

    /// Returns what a tick of a scene shows. `taken` is a deferred choice that has been taken, which closes the
    /// other deferred ones.
    fn frame(&self, scene: usize, taken: Option<usize>, tick: u32, ticks: u32) -> Frame {
        let choices = &self.script.choices;
        let mut open = self.script.open_choices(scene, tick);
        open.retain(|&choice| taken.is_none() || !choices[choice].is_deferred);
        let Some(clip) = self.clips.of_scene[scene] else {
            return Frame::Card(Card { open, taken, ..Card::at(self.script, scene, tick, ticks) });
        };
        open.retain(|&choice| choices[choice].prompt.is_some());
        // A still has one frame for all its ticks.
        let last = self.clips.converted[clip].frames.frame_count() as u32 - 1;
        Frame::Clip { clip, frame: tick.min(last), prompts: open }
    }

    /// Returns the encoded frame, and the buttons that are drawn in it.
    fn paint(&self, frame: &Frame, card_size: [u32; 2]) -> Result<(StoredFrame, Vec<Button>)> {
        let ((drawing, buttons), mut picture, quality) = match frame {
            Frame::Card(card) => {
                let blank = RgbImage::new(card_size[0], card_size[1]);
                (card.draw(self.script, card_size, self.fonts), blank, CARD_QUALITY)
            }
            Frame::Clip { clip, frame, prompts } if prompts.is_empty() => {
                return Ok((self.read(*clip, *frame)?, Vec::new()));
            }
            Frame::Clip { clip, frame, prompts } => {
                let picture = self.decode(*clip, *frame)?;
                let size = picture.dimensions().into();
                (card::prompts(self.script, prompts, size, self.fonts), picture, PROMPT_QUALITY)
            }
        };
        drawing.paint_on(&mut picture);
        Ok((StoredFrame::whole(encode_compactly(&picture, quality)?), buttons))
    }

    /// Returns the size of cards. Unless the script gives one, they have the shape of its first clip.
    fn card_size(&self) -> Result<[u32; 2]> {
        if let Some(size) = self.script.size {
            return Ok(size);
        } else if self.clips.converted.is_empty() {
            return Ok(CARD_SIZE);
        }
        let [width, height] = self.clip_size(0)?;
        let down = CARD_SIZE[1];
        Ok([(down * width / height).clamp(down / 2, down * 3), down])
    }

    fn clip_size(&self, clip: usize) -> Result<[u32; 2]> {
        Ok(self.decode(clip, 0)?.dimensions().into())
    }

    fn read(&self, clip: usize, frame: u32) -> Result<StoredFrame> {
        let stored = self.clips.converted[clip].frames.read(frame);
        stored.context("a converted clip went away during the build; run it again")
    }

    fn decode(&self, clip: usize, frame: u32) -> Result<RgbImage> {
        Ok(FrameDecoder::default().picture(&self.read(clip, frame)?)?.to_rgb())
    }
}
