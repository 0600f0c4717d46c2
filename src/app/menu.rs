//! The player's own buttons, along the top edge and so away from steering thumbs.

use crate::play::layout::Area;
use crate::play::session::Phase;

pub(super) const BAR_HEIGHT: f32 = 64.0;
const GAP: f32 = 8.0;
const BUTTON_HEIGHT: f32 = BAR_HEIGHT - 2.0 * GAP;
const BUTTON_WIDTH: f32 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    /// Resumes too.
    Pause,
    Restart,
    Fullscreen,
    Quit,
}

/// During a run there is one, for pausing, and only for someone who has used a finger or the mouse.
pub(super) fn buttons(
    phase: Phase,
    width: f32,
    uses_pointer: bool,
) -> impl Iterator<Item = (Action, Area)> {
    let (from_the_right, button_width): (&[Action], f32) = match phase {
        Phase::Playing if uses_pointer => (&[Action::Pause], BUTTON_HEIGHT),
        Phase::Waiting | Phase::Playing => (&[], 0.0),
        Phase::Paused => {
            (&[Action::Pause, Action::Restart, Action::Fullscreen, Action::Quit], BUTTON_WIDTH)
        }
        Phase::Ended(_) => (&[Action::Restart, Action::Fullscreen, Action::Quit], BUTTON_WIDTH),
    };
    let step = (button_width + GAP).min((width - GAP) / from_the_right.len() as f32);
    from_the_right.iter().zip(1u8..).map(move |(&action, place)| {
        (
            action,
            Area {
                left: width - f32::from(place) * step,
                top: GAP,
                width: step - GAP,
                height: BUTTON_HEIGHT,
            },
        )
    })
}
