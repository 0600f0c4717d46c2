//! Decides where a pack's picture lies in the window, and what is painted over it.

use anyhow::Result;

use super::PackPlay;
use crate::playback::layout::{Area, Framing};
use crate::playback::simulation::Simulation;
use crate::playback::{Showing, overlay};
use crate::player::activity::Canvas;
use crate::player::gpu::{Pairing, PixelRect, SwapChain};
use crate::player::input::gamepad::Pad;
use crate::player::paint::{self, Hud, Mark, OverlayPlace, PackOverlay, PicturePainter};
use crate::player::screens::page::{InputMode, MARGIN, TARGET};
use crate::player::screens::{Device, Screens};

impl PackPlay {
    /// Tells the presenter the state's view and sprites, and where they lie.
    pub(super) fn frame_picture(&mut self, swap_chain: &mut SwapChain) -> Result<()> {
        let session = &self.playback.simulation;
        let [width, height] = swap_chain.size();
        let screen = Some([width as f32, height as f32]);
        let view = self.viewer.view_of(session, self.playback.subject(), screen)?;
        self.framing = Framing::of(session.pack(), self.layout.buttons(), self.window, view);
        swap_chain.presenter.view = Some(view);
        swap_chain.presenter.billboards.show_sprites(&self.sprites, session.tallies(), None);
        // The presenter centres the view in the rows that it is given.
        let leaves_room = width < height && (session.pack().story().is_some() || !view.is_whole());
        swap_chain.pairing = leaves_room.then(|| {
            let picture = self.framing.area.scaled(height as f32 / self.window.height);
            let top = (picture.top.round() as u32).min(height - 1);
            let rows = (picture.height.ceil() as u32).clamp(1, height - top);
            let area = PixelRect { left: 0, top, width, height: rows };
            Pairing { areas: [area; 2], from_column: u32::MAX, opacity: 1.0 }
        });
        Ok(())
    }

    pub(super) fn current_hud(&self) -> Hud {
        let session = self.session();
        let is_timed = session.overlay().is_ok_and(|(_, overlay)| overlay.is_timed());
        let has_areas = session.overlay().is_ok_and(|(_, overlay)| overlay.has_areas());
        Hud {
            tick: session.step().filter(|_| is_timed).map(|step| step.tick),
            overlay: session.overlay().map_or(0, |(number, _)| number),
            hides_buttons: session.overlay().is_ok_and(|(_, overlay)| overlay.hides_buttons),
            tallies: overlay::tallies_stamp(session.tallies(), session.pack().frame_rate()),
            framing: Some(if has_areas { self.framing } else { Framing::whole(self.framing.area) }),
            held: Some(session.position().likely_control),
            mark: match self.playback.showing() {
                Some(Showing::Placeholder) => Some(Mark::NotRendered(session.state())),
                Some(Showing::Previous) => Some(Mark::Corrupt(self.playback.damaged_states())),
                _ => self.live.as_ref().map(|_| Mark::Live),
            },
            bake: self.live.as_ref().and_then(|live| live.status),
            stamp: self.figures.as_ref().map_or(0, |figures| figures.stamp),
        }
    }

    /// Paints the tallies and the text, unless a menu is open. A result keeps the tallies, and the text of a card.
    pub(super) fn paint_picture(&self, &Canvas { painter, whole, screens, controls, .. }: &Canvas) {
        let session = self.session();
        let window = Area::whole(whole.size().into());
        let corner = Area { width: window.width - TARGET - 2.0 * MARGIN, ..window };
        PicturePainter::surround_card(painter, session, window, self.framing.area);
        paint::darken_after_loss(painter, whole, screens);
        let is_in_play = screens.is_steering() || screens.is_running();
        let has_card = session.overlay().is_ok_and(|(_, overlay)| overlay.card.is_some());
        if is_in_play || (screens.has_result() && has_card) {
            let hides_buttons = self.current_hud().hides_buttons;
            let mut taken = paint::taken_areas(window, screens, controls, hides_buttons);
            taken.extend(paint::panel_area(whole, screens));
            let place = OverlayPlace {
                window,
                framing: self.framing,
                corner,
                taken: &taken,
                keys: &self.key_names(screens),
                has_subtitles: is_in_play && screens.model().settings.subtitles,
                shows_choices: is_in_play && screens.page().input != InputMode::Waiting,
                shows_notes: is_in_play && self.figures.is_some(),
            };
            self.painter.overlay(painter, session, place);
        } else if screens.has_result() {
            self.painter.tallies(painter, corner, session.tallies());
        }
    }

    /// Returns the name of each control's key or button on the device that was used last.
    fn key_names(&self, screens: &Screens) -> Vec<String> {
        let pack = self.session().pack();
        let model = screens.model();
        match screens.device() {
            Device::Finger => Vec::new(),
            Device::Keyboard => {
                overlay::first_keys(pack.manifest(), &model.settings.keys, &model.words)
            }
            Device::Gamepad => Pad::names(pack.controls()),
        }
    }

    pub(super) fn paint_marks(
        &self,
        &Canvas { painter, whole, screens, controls, textures }: &Canvas,
    ) {
        let overlay = PackOverlay {
            hud: self.current_hud(),
            has_tallies: self.session().tallies().counts().next().is_some(),
            figures: self.figures.as_ref().map_or(&[], |figures| &figures.rows),
            bake_failure: self.live.as_ref().and_then(|live| live.bake.failure()),
        };
        paint::pack(painter, whole, screens, controls, textures, overlay);
    }
}
