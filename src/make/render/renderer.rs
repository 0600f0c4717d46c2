//! The trait that every renderer implements.

use super::picture::{DepthMap, Picture, PixelAnchors};
use crate::make::game;
use crate::pack::Pack;

/// Draws the states of a game.
///
/// A picture must depend on its state's visible variables alone: states come in any order, and
/// those that differ only in invisible variables share one frame.
pub trait Renderer: Sync {
    /// Gives one picture for each state, in the same order, of `size` (width and height).
    ///
    /// A state holds its values in the order of [`Pack::variables`]. `worker` is below
    /// [`workers`](Self::workers), and calls that run at the same time have different ones, so it
    /// can index something that cannot be shared, such as a graphics context.
    fn render(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Picture>, game::Error>;

    /// Checks the pack, before the first picture is asked for. Returns an error if the renderer cannot draw it,
    /// and otherwise any warnings for the user. The default accepts every pack.
    fn prepare(&self, _pack: &Pack) -> Result<Vec<String>, game::Error> {
        Ok(Vec::new())
    }

    /// How many threads may call [`render`](Self::render) at once. The default is 1.
    fn workers(&self) -> usize {
        1
    }

    /// A key for the part of the picture that many states have in common, such as the scenery seen
    /// from one camera position. States with equal keys are asked for one after another, so that
    /// the renderer can reuse that part. If any state has none, as by default, none are grouped.
    fn backdrop(&self, _state: &[f64]) -> Option<u64> {
        None
    }

    /// Returns the positions in a state of the variables that change only a part of the picture. If there are
    /// none, as by default, the pack's [local](game::Variable::local) variables are used.
    fn local_variables(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Draws a *plate*: the state's picture without the things that local variables move. If this returns
    /// `None`, as it does by default, a plate is worked out from several frames.
    fn render_plate(
        &self,
        _worker: usize,
        _size: [u32; 2],
        _state: &[f64],
    ) -> Result<Option<Picture>, game::Error> {
        Ok(None)
    }

    /// Returns for each state the left, top, width and height in pixels of the things that local variables
    /// move, or `None` if they are not known. Only a renderer that draws plates is asked.
    fn bounds(
        &self,
        _worker: usize,
        _size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, game::Error> {
        Ok(vec![None; states.len()])
    }

    /// Draws as [`render`](Self::render) does, when only a rectangle of each picture will be read: its
    /// [`bounds`](Self::bounds), widened for light and shadow. A picture may be of `size`, or just that
    /// rectangle.
    fn render_rectangles(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        _rectangles: &[[u32; 4]],
    ) -> Result<Vec<Picture>, game::Error> {
        self.render(worker, size, states)
    }

    /// Draws a plate together with its depth, by which scenery hides the hero and sprites. If this returns `None`,
    /// as it does by default, [`render_plate`](Self::render_plate) is asked instead.
    fn render_plate_with_depth(
        &self,
        _worker: usize,
        _size: [u32; 2],
        _state: &[f64],
    ) -> Result<Option<(Picture, DepthMap)>, game::Error> {
        Ok(None)
    }

    /// Returns where each state has the hero, and draws nothing. A state may lie between those of the pack. A
    /// renderer that returns `None`, as by default, is not asked for [figures](Self::render_figures).
    fn anchors(
        &self,
        _worker: usize,
        _size: [u32; 2],
        _states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, game::Error> {
        Ok(None)
    }

    /// Draws each state's *figure*: the hero alone, [with alpha](Picture::from_rgba), lit by the scene and as if
    /// nothing stood in front of him. If there are `rectangles`, only those parts will be read, and a picture may be
    /// of `size` or just its rectangle.
    fn render_figures(
        &self,
        _worker: usize,
        _size: [u32; 2],
        _states: &[&[f64]],
        _rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, game::Error> {
        Err("the renderer gives anchors, but draws no figures".into())
    }

    /// Returns a text that changes whenever the scene may look different, such as a hash of its files. A render
    /// then finds the stored pictures that an edit has changed, and draws them again. It is asked for after
    /// [`prepare`](Self::prepare). With `None`, as by default, stored pictures are taken to be right.
    fn scene_version(&self) -> Option<String> {
        None
    }

    /// Draws a *sample*: a small frame or plate that is only compared with the same one of another
    /// [version](Self::scene_version). It may be rough, but must have the same noise each time.
    fn render_sample(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
        is_plate: bool,
    ) -> Result<Option<Picture>, game::Error> {
        match is_plate {
            true => self.render_plate(worker, size, state),
            false => Ok(self.render(worker, size, &[state])?.pop()),
        }
    }
}
