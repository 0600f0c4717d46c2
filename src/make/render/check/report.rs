//! The result of a check, and what the user is told of it.

use serde::Serialize;

use crate::support::progress::Progress;
use crate::support::text::counted;

/// The share of the hero's pixels that may be far off without a word to the user.
const MOST_FAR_OFF: f64 = 0.02;

/// How the states that lie between a tier's frames compare with whole renders. Each share is from 0 to 1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The number of states that were compared.
    pub states: usize,
    /// The number of the hero's inner pixels in all of them.
    pub inner_pixels: u64,
    /// The share of those pixels whose red, green or blue is off by over 24.
    pub far_off: f64,
    /// The part of `far_off` that is in scattered pixels, as sampling noise and JPEG's errors are.
    pub far_off_from_noise: f64,
    /// True if the hero's pixels came from his figures, and false if they were found from the plates.
    pub has_figures: bool,
    pub(crate) worst: Worst,
    /// A PNG of the worst states, if one was asked for.
    #[serde(skip)]
    pub(crate) pictures: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Worst {
    pub state: u32,
    pub frame: u32,
    pub far_off: f64,
}

/// What the checked frames are, which decides the remedy for a poor result.
#[derive(Clone, Copy)]
pub(super) enum Checked {
    Patches,
    StandIns,
    OwnFigures,
}

impl Check {
    pub(crate) fn line(&self) -> String {
        format!(
            "Against whole renders of {}, {:.1}% of the hero's pixels are far off; the worst is state {}, with {:.1}%",
            counted(self.states, "state"),
            100.0 * self.far_off,
            self.worst.state,
            100.0 * self.worst.far_off,
        )
    }

    pub(super) fn advise(&self, checked: Checked, progress: &dyn Progress) {
        let solid = self.far_off - self.far_off_from_noise;
        let remedy = match checked {
            Checked::Patches => {
                "offer `figure` and `depth` in the renderer, or tabulate with a larger --frame-budget"
            }
            Checked::StandIns => {
                "render the rest of the tier, since some frames show another's figure"
            }
            Checked::OwnFigures => {
                "see that the renderer offers `depth` and that its anchors follow him, or tabulate with a larger --frame-budget"
            }
        };
        if solid > MOST_FAR_OFF {
            progress.warning(&format!(
                "the hero looks wrong between frames, in {:.1}% of his pixels apart from noise; {remedy}. --check-pictures FILE.png shows the worst states",
                100.0 * solid
            ));
        } else if self.far_off > MOST_FAR_OFF {
            progress.notice(&format!(
                "{:.1}% of the hero's pixels are far off only by noise or fine grain, which no two renders share; more samples or a higher JPEG quality lower that",
                100.0 * self.far_off_from_noise
            ));
        }
    }
}
