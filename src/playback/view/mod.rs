//! The view: the part of the picture that is shown, which slides after the hero. It depends only on the state, the
//! manifest and the screen's shape. The browser player does the same, and both run tests/cases/view.json.

use super::session::Session;
use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::Region;
use crate::pack::{Anchors, Graph, Offset, Pack, Result, State, ViewSettings};

/// An upright screen narrows the view until it fills this share of the height. The rest is for the controls.
const UPRIGHT_HEIGHT: f64 = 2.0 / 3.0;
/// An upright screen keeps at least this share of the view's width, so that the user sees what is coming.
const UPRIGHT_WIDTH: f64 = 0.5;

/// Works out the views of one pack.
#[derive(Clone, Debug, Default)]
pub(crate) struct Viewer {
    settings: ViewSettings,
    /// The graph's numbers for the variables that the view follows across and down.
    variables: [Option<usize>; 2],
}

/// All that the view needs to know of a state and its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Subject {
    /// The picture's size, in pixels.
    pub picture: [u32; 2],
    /// None unless the frame is layered.
    pub anchors: Option<Anchors>,
    /// Where the manifest's variables put the hero, in shares of the picture. They overrule the anchors.
    pub named: [Option<f32>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    pub region: Region,
    /// The region's size in the picture's pixels, which gives its shape.
    pub pixels: [u32; 2],
}

impl Subject {
    /// Describes the state at this offset of a frame, but for the manifest's variables.
    pub(crate) fn of(frame: &DecodedFrame, offset: Offset) -> Self {
        let anchors = frame.hero.as_ref().map(|hero| hero.anchors.at(offset));
        Self { picture: frame.base.size(), anchors, named: [None; 2] }
    }
}

impl View {
    pub(crate) fn whole(picture: [u32; 2]) -> Self {
        Self { region: Region::WHOLE, pixels: picture }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.region == Region::WHOLE
    }
}

impl Viewer {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        pack.check_view()?;
        let settings = pack.manifest().view.clone();
        let variables = [&settings.across, &settings.down]
            .map(|followed| pack.graph().about().variable(&followed.as_ref()?.variable));
        Ok(Self { settings, variables })
    }

    /// Returns the view of a session's state. With no `subject`, a placeholder or live drawing is shown, and is whole.
    pub(crate) fn view_of(
        &self,
        session: &Session,
        subject: Option<Subject>,
        screen: Option<[f32; 2]>,
    ) -> Result<View> {
        let Some(subject) = subject else { return Ok(View::whole(session.pack().picture_size())) };
        let named = self.named_place(session.pack().graph(), session.state())?;
        Ok(self.view(&Subject { named, ..subject }, screen))
    }

    /// True if the manifest asks for a shape or a zoom that this frame cannot get, for want of the hero's place.
    pub(crate) fn lacks_hero(&self, subject: &Subject) -> bool {
        let is_known =
            self.variables.map(|variable| variable.is_some() || subject.anchors.is_some());
        self.pixels(subject.picture, is_known, None)
            != self.pixels(subject.picture, [true; 2], None)
    }

    /// Returns where the manifest's variables put the hero of this state, in shares of the picture.
    pub(crate) fn named_place(&self, graph: &Graph, state: State) -> Result<[Option<f32>; 2]> {
        let mut place = [None; 2];
        for (axis, followed) in [&self.settings.across, &self.settings.down].iter().enumerate() {
            let Some((followed, variable)) = followed.as_ref().zip(self.variables[axis]) else {
                continue;
            };
            let [first, second] = followed.edges;
            let share = ((graph.value(state, variable)? - first) / (second - first)) as f32;
            place[axis] = share.is_finite().then_some(share);
        }
        Ok(place)
    }

    /// Returns the view on a screen of this size. An axis along which the hero's place is unknown is shown whole.
    pub(crate) fn view(&self, subject: &Subject, screen: Option<[f32; 2]>) -> View {
        let Subject { picture, anchors, named } = *subject;
        let anchors = anchors.filter(Anchors::is_finite);
        let hero = [0, 1].map(|axis| named[axis].or(anchors.map(|it| it.figure[axis])));
        let ground = named[1].or(anchors.map(|anchors| anchors.light[1]));
        let pixels = self.pixels(picture, hero.map(|place| place.is_some()), screen);
        let size = [0, 1].map(|axis| pixels[axis] as f32 / picture[axis].max(1) as f32);
        let down = hero[1].zip(ground).map(|(figure, ground)| steadied(figure, ground, size[1]));
        let followed = [hero[0], down];
        let corner = [0, 1].map(|axis| followed[axis].map_or(0.0, |at| slide(at, size[axis])));
        View { region: Region { corner, size }, pixels }
    }

    fn pixels(&self, picture: [u32; 2], is_known: [bool; 2], screen: Option<[f32; 2]>) -> [u32; 2] {
        let whole = picture.map(f64::from);
        let zoom = if is_known == [true; 2] { self.settings.zoom.0 } else { 1.0 };
        let shaped = self.settings.shaped(picture);
        let [mut width, height] =
            [0, 1].map(|axis| if is_known[axis] { shaped[axis] / zoom } else { whole[axis] });
        let upright = screen.filter(|[across, down]| self.settings.upright && across < down);
        if let Some([across, down]) = upright.filter(|_| is_known[0]) {
            let filling = height * f64::from(across) / (f64::from(down) * UPRIGHT_HEIGHT);
            width = filling.clamp(UPRIGHT_WIDTH * width, width);
        }
        [width, height].map(|side| side.round().max(1.0) as u32)
    }
}

/// Returns how far a view of this size moves for each unit that the hero does, away from the picture's edges. It is
/// below one, so the hero is still seen to move the way that he is steered.
fn rate(size: f32) -> f32 {
    (1.0 - size) / (1.0 - size / 2.0)
}

/// Returns where a view of this size begins when it follows this place. It moves at a steady rate, and slows evenly
/// to a stop while the place crosses the last half view before an edge of the picture.
fn slide(place: f32, size: f32) -> f32 {
    let place = place.clamp(0.0, 1.0);
    let to_edge = place.min(1.0 - place);
    let eased = if to_edge < size / 2.0 { to_edge * to_edge / size } else { to_edge - size / 4.0 };
    if place < 0.5 { rate(size) * eased } else { 1.0 - size - rate(size) * eased }
}

/// Returns the height that the view follows. That is the ground's, so that a jump does not move the view, until the
/// figure would come too near to the view's edge.
fn steadied(figure: f32, ground: f32, size: f32) -> f32 {
    let figure = figure.clamp(0.0, 1.0);
    // Following the ground may cost a figure in the middle of the picture a quarter of the view, and less further out.
    let room = size * figure * (1.0 - figure) / rate(size);
    if size >= 1.0 || room <= 0.0 {
        return figure;
    }
    let lift = ground - figure;
    // The gap is the lift up to three quarters of the room, and then levels off along a parabola.
    let gap = lift.abs().min(1.25 * room);
    let over = (gap - 0.75 * room).max(0.0);
    figure + (gap - over * over / room).copysign(lift)
}

#[cfg(test)]
mod tests;
