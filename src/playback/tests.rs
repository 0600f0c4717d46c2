//! The playback loop, driven with simulated time and no threads.

use std::sync::Arc;

use super::cue::{self, Cue};
use super::frames::testing::{self, Workers, flat, shaded_pack};
use super::input::{InputEvent, Source};
use super::mixer::{Mixer, remote};
use super::session::Session;
use super::simulation::Simulation;
use super::*;
use crate::codec::decoded::DecodedFrame;
use crate::pack::testing::TestPack;
use crate::pack::{Offset, Outcome};

const TICK: f64 = 1.0 / 30.0;

/// The top left sample of the last picture, and how many pictures there have been.
#[derive(Debug, Default, PartialEq)]
struct Shade(u8, usize);

impl PictureSink for Shade {
    fn show(&mut self, picture: &DecodedFrame, _: Offset) {
        *self = Self(picture.base.planes[0].samples[0], self.1 + 1);
    }
}

/// Returns a run that is already under way.
fn start(pack: &TestPack, pace: Pace) -> (Playback<Session>, Workers) {
    let (frames, workers) = testing::open(pack);
    let session = Session::new(Arc::new(pack.reopen()), None).unwrap();
    let mut playback = Playback::new(session, pack.frame_rate(), Some(frames));
    playback.simulation.input(InputEvent::Press(Source::Mouse, None));
    playback.start_clock(pace);
    (playback, workers)
}

fn cues(playback: &mut Playback<Session>) -> Vec<Cue> {
    let mut heard = Vec::new();
    playback.play_cues(|cues| heard.extend(cues));
    heard
}

#[test]
fn steady_play_and_the_audio_callback_allocate_nothing() {
    let whole = shaded_pack(&[[1, 2, 0], [2, 0, 1], [0, 1, 2]], &[]);
    assert_allocates_nothing(&whole, |state, shade| assert_eq!(shade, 10 * state as u8));
    assert_allocates_nothing(&testing::patched_pack(20), |_, _| ());
}

/// `check` takes each state's number and its picture's shade.
fn assert_allocates_nothing(pack: &TestPack, check: fn(usize, u8)) {
    let sounds = TestPack::with_sounds(&[vec![0.5; 9000]]);
    let (mut remote, mut feed) =
        remote::connect(Mixer::new(sounds.sounds().unwrap().into(), pack.frame_rate()));
    let ((mut playback, mut workers), mut shade) = (start(pack, Pace::Refresh), Shade::default());
    let mut states = 0;
    for refresh in 0..200 {
        workers.finish();
        let counted = allocation_counter::measure(|| {
            let (now, control) = (f64::from(refresh) / 60.0, refresh as usize / 7 % 3);
            playback.simulation.input(InputEvent::Press(Source::Mouse, Some(control)));
            assert!(matches!(playback.need(now).unwrap(), Need::TickAt(_)));
            assert!(playback.advance(now, Some(&mut shade)).unwrap());
            playback.play_cues(|cues| {
                remote.send(cues);
                remote.send(&[Cue::Shot(0)]);
            });
            states += playback.presented(now).states;
            feed.render(&mut [[0.0; 2]; 800]);
        });
        assert_eq!(counted.count_total, 0, "refresh {refresh}");
        check(playback.simulation.state().index(), shade.0);
    }
    assert!(states == 100 && shade.1 > 50 && remote.is_sounding(), "{states} {shade:?}");
}

#[test]
fn while_a_picture_is_late_the_game_holds_still_and_its_state_is_not_heard() {
    let pack = shaded_pack(&[[1; 3], [2; 3], [2; 3]], &[]);
    let ((mut playback, mut workers), mut shade) = (start(&pack, Pace::Timer), Shade::default());
    for now in [0.0, 1.0] {
        assert!(!playback.advance(now, Some(&mut shade)).unwrap());
        assert_eq!((playback.need(now).unwrap(), cues(&mut playback)), (Need::Picture, vec![]));
    }
    workers.finish();
    assert!(playback.advance(2.0, Some(&mut shade)).unwrap());
    assert_eq!(cues(&mut playback), [Cue::Restart, Cue::Enter(None)]);
    assert_eq!((playback.presented(2.0).states, playback.presented_steps()[0].tick), (1, 0));
}

#[test]
fn a_missing_frame_shows_the_placeholder_and_a_damaged_one_keeps_the_picture_before() {
    const PLACEHOLDER: u8 = 28;
    let (sound, damaged) = (flat(70), Some(&b"no JPEG"[..]));
    let edges = [1, 2, 3, 4, 4].map(|next| [next; 3]);
    let pack =
        TestPack::new(&edges, &[]).with_tier("main", [damaged, Some(&sound), damaged, None, None]);
    let ((mut playback, mut workers), mut shade) = (start(&pack, Pace::Timer), Shade::default());
    let mut now = 0.0;
    for (showing, shown, damaged_states) in [
        (Showing::Previous, Shade(PLACEHOLDER, 1), 1),
        (Showing::Frame(0), Shade(70, 2), 1),
        (Showing::Previous, Shade(70, 2), 2),
        (Showing::Placeholder, Shade(PLACEHOLDER, 3), 2),
        (Showing::Placeholder, Shade(PLACEHOLDER, 3), 2),
    ] {
        workers.finish();
        assert!(playback.advance(now, Some(&mut shade)).unwrap());
        assert_eq!((playback.showing(), &shade), (Some(showing), &shown));
        assert_eq!(playback.presented(now).is_damaged, showing == Showing::Previous);
        assert_eq!(playback.damaged_states(), damaged_states);
        now += TICK;
        assert_eq!(playback.need(now - TICK).unwrap(), Need::TickAt(now), "no state is cut short");
    }
    assert!(playback.first_damage().unwrap().contains("frame 0"));
}

#[test]
fn a_pause_stops_the_ticks_and_a_run_ends_once_its_last_state_has_had_its_tick() {
    let pack = shaded_pack(&[[1; 3], [1; 3]], &[(1, Outcome::Win)]);
    let ((mut playback, mut workers), mut shade) = (start(&pack, Pace::Timer), Shade::default());
    workers.finish();
    let mut present = |playback: &mut Playback<Session>, now| {
        assert!(playback.advance(now, Some(&mut shade)).unwrap());
        cues(playback);
        playback.presented(now).states
    };
    assert_eq!([0.0, TICK / 2.0].map(|now| present(&mut playback, now)), [1, 0]);
    assert_eq!(playback.need(0.0).unwrap(), Need::TickAt(TICK));
    playback.set_paused(true);
    assert_eq!((playback.need(5.0).unwrap(), present(&mut playback, 5.0)), (Need::Nothing, 0));
    playback.set_paused(false);
    assert_eq!(present(&mut playback, 9.0), 1);
    for (now, heard) in [(9.0, vec![]), (9.0 + TICK, vec![cue::END])] {
        assert_eq!(playback.need(now).unwrap(), Need::EndAt(9.0 + TICK, Some(Outcome::Win)));
        assert_eq!(cues(&mut playback), heard);
    }
}
