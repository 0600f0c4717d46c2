//! Turns states into JPEGs with a `Renderer`, and checks what it gives. A local render and a farm's
//! worker both call their renderer through this.

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::renderer::{Picture, Renderer};
use crate::make::game;
use crate::pack::Pack;
use crate::support::progress::Interrupted;
use crate::support::text::counted;

/// As many as `--jobs` allows.
const MOST_WORKERS: usize = 256;

pub(super) struct FrameEncoder<'a> {
    pub renderer: &'a dyn Renderer,
    pub size: [u32; 2],
    pub quality: u8,
}

/// Returns the renderer's warnings, or an error if it refuses the pack or the graph is damaged.
pub(super) fn prepare(renderer: &dyn Renderer, pack: &Pack) -> Result<Vec<String>> {
    let warnings = renderer.prepare(pack).map_err(unbox)?;
    pack.check_graph()?;
    Ok(warnings)
}

impl FrameEncoder<'_> {
    pub(super) fn workers(&self) -> usize {
        self.renderer.workers().clamp(1, MOST_WORKERS)
    }

    /// A JPEG for each frame, or the reason why there is none. `values` gives a frame's state.
    pub(super) fn encode<'a>(
        &self,
        worker: usize,
        frames: &[u32],
        values: impl Fn(u32) -> &'a [f64],
    ) -> Result<Vec<Result<Vec<u8>>>> {
        let states: Vec<&[f64]> = frames.iter().map(|&frame| values(frame)).collect();
        let pictures = self.renderer.render(worker, self.size, &states).map_err(unbox)?;
        if pictures.len() != states.len() {
            let (given, asked) =
                (counted(pictures.len(), "picture"), counted(states.len(), "state"));
            bail!("the renderer gave {given} for {asked}");
        }
        let encode = |(picture, frame): (Picture, &u32)| {
            picture
                .to_jpeg(self.size, self.quality)
                .with_context(|| format!("the picture rendered for frame {frame}"))
        };
        Ok(pictures.into_par_iter().zip(frames).map(encode).collect())
    }
}

/// `Interrupted` keeps its type, because callers tell a stop from a failure by it.
fn unbox(error: game::Error) -> anyhow::Error {
    if error.is::<Interrupted>() { Interrupted.into() } else { anyhow::Error::from_boxed(error) }
}
