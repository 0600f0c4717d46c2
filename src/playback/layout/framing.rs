//! Decides where the view lies in the window, and where a part of the picture then is.

use super::area::Area;
use crate::codec::layers::Region;
use crate::pack::Pack;
use crate::playback::view::View;

/// The least height of a prompt. It comes to 44 pixels on a screen of 320 by 568.
pub(in crate::playback) const PROMPT_HEIGHT: f32 = 50.0;
/// The gap between two prompts.
pub(in crate::playback) const PROMPT_GAP: f32 = 6.0;
/// The largest share of an upright screen that is kept free for prompts.
const PROMPTS_SHARE: f32 = 0.62;
/// The least gap between the view and a button, in points.
const BUTTON_GAP: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Framing {
    /// The part of the window that the view fills.
    pub area: Area,
    /// The part of the picture that the view shows.
    pub shown: Region,
}

impl Framing {
    pub(crate) fn whole(area: Area) -> Self {
        Self { area, shown: Region::WHOLE }
    }

    /// Centres the view in the window, except in an upright one. There, a story leaves room below it for the most
    /// prompts that it ever shows, so that it stays still when they come and go, and a game leaves room for its buttons.
    pub(crate) fn of(pack: &Pack, buttons: &[(usize, Area)], window: Area, view: View) -> Self {
        let area = match pack.story().map_or(0, |story| story.most_prompts) {
            0 if window.width < window.height && !view.is_whole() => {
                window.above_buttons(buttons, view.pixels)
            }
            prompts => window.above_prompts(prompts, view.pixels),
        };
        Self { area, shown: view.region }
    }

    pub(crate) fn scaled(self, by: f32) -> Self {
        Self { area: self.area.scaled(by), ..self }
    }

    /// Returns what is seen of a part of the picture, given its left, top, width and height as shares of the picture.
    pub(crate) fn place(&self, part: [f32; 4]) -> Option<Area> {
        if self.shown == Region::WHOLE {
            return Some(self.area.part(part));
        }
        let [left, top, width, height] = part;
        let [[left, top], [right, bottom]] = [[left, top], [left + width, top + height]]
            .map(|corner| self.shown.shares_of(corner).map(|share| share.clamp(0.0, 1.0)));
        (left < right && top < bottom)
            .then(|| self.area.part([left, top, right - left, bottom - top]))
    }
}

impl Area {
    /// Works like `letterbox`, but keeps room for `prompts` at the bottom of an upright area.
    pub(in crate::playback) fn above_prompts(&self, prompts: u32, picture: [u32; 2]) -> Self {
        let centred = self.letterbox(picture);
        if prompts == 0 || self.width >= self.height {
            return centred;
        }
        // A few prompts may each take three lines.
        let room = (prompts as f32 * (PROMPT_HEIGHT + PROMPT_GAP) + PROMPT_HEIGHT)
            .min(PROMPTS_SHARE * self.height);
        let above = Self { height: self.height - room, ..*self };
        let fitted = above.letterbox(picture);
        Self { top: centred.top.min(above.bottom() - fitted.height), ..fitted }
    }

    /// Works like `letterbox`, but in the room above the buttons.
    fn above_buttons(&self, buttons: &[(usize, Self)], picture: [u32; 2]) -> Self {
        let tops = buttons.iter().map(|(_, button)| button.top - BUTTON_GAP);
        Self { height: tops.fold(self.bottom(), f32::min) - self.top, ..*self }.letterbox(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::TestPack;
    use crate::pack::{Overlay, ShownChoice, Status};
    use crate::playback::layout::{Choices, Layout, Touch};

    const RIGHT_HALF: Region = Region { corner: [0.5, 0.0], size: [0.5, 1.0] };

    #[test]
    fn on_an_upright_screen_a_view_fills_the_width_and_stays_clear_of_the_buttons() {
        let pack = TestPack::new(&[[0; 3]], &[]);
        let view = View { region: RIGHT_HALF, pixels: [960, 1080] };
        for size in [[360.0, 640.0], [390.0, 844.0]] {
            let controls = ["none", "left", "right", "up", "down", "jump"].map(String::from);
            let layout = Layout::new(&controls, Choices::None, size);
            let area = Framing::of(&pack, layout.buttons(), Area::whole(size), view).area;
            assert!((area.width - size[0]).abs() < 0.01 && area.top >= 0.0, "{area:?}");
            assert!(layout.buttons().iter().all(|(_, button)| !button.overlaps(&area)), "{area:?}");
        }
    }

    #[test]
    fn an_area_moves_with_the_view_and_takes_no_tap_outside_it() {
        let choice = ShownChoice {
            control: 1,
            status: Status::Open,
            words: None,
            area: Some([0.25, 0.0, 0.5, 1.0]),
            window: None,
            repeats: false,
        };
        let overlay = Overlay { choices: vec![choice], hides_buttons: true, ..Overlay::default() };
        let layout =
            Layout::new(&["none", "grab"].map(String::from), Choices::Prompts, [640.0, 360.0]);
        let area = Area { left: 160.0, top: 0.0, width: 320.0, height: 360.0 };
        let framing = Framing { area, shown: RIGHT_HALF };
        let is_hit = |x| layout.touch_at([x, 100.0], &overlay, framing, &[]) == Touch::Tap(Some(1));
        assert_eq!([150.0, 170.0, 310.0, 330.0].map(is_hit), [false, true, true, false]);
        assert_eq!(framing.place([0.1, 0.0, 0.2, 1.0]), None);
    }
}
