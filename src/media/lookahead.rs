//! The decode thread. It holds the shown state's successors ready, so input never waits for a decode.
//!
//! Two triple buffers join it to the presenter: the position goes one way and finished pictures
//! the other. Neither side ever blocks, and pictures are only allocated and freed on this one.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use triple_buffer::{Input, Output, triple_buffer};

use super::picture::{self, Absent};
use super::planes::Planes;
use crate::pack::{FrameReader, Pack, Sound, State};
use crate::play::IDLE;

/// Past either of these, further successors are decoded only if they are chosen.
const MOST_PICTURES: usize = 16;
const MOST_BYTES: usize = 128 << 20;
/// States whose bytes are asked for ahead of time.
const PREFETCHED_STATES: usize = 48;
/// How much of a sound is asked for. The system's own read-ahead follows it from there.
const SOUND_SECONDS: f64 = 2.0;
const LOOP_SECONDS: f64 = 30.0;
/// How often the pack is looked at for frames that have been rendered meanwhile.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) type Picture = Result<Arc<Planes>, Arc<Absent>>;
type Shelf = Vec<(u32, Picture)>;

#[derive(Clone, Copy, PartialEq)]
struct Position {
    state: State,
    likely_control: usize,
}

/// The presenter's end.
pub(crate) struct Lookahead {
    /// None tells the thread to end.
    position: Input<Option<Position>>,
    last_sent: Position,
    shelf: Output<Shelf>,
    thread: Option<JoinHandle<()>>,
}

impl Lookahead {
    /// `frames` is the pack that is played, or a later opening of it.
    pub(crate) fn start(
        played: Arc<Pack>,
        frames: Arc<Pack>,
        sounds: Arc<[Sound]>,
    ) -> std::io::Result<Self> {
        let (mut lookahead, mut decoder) = Self::pair(frames, sounds);
        let body = move || {
            let mut looked = Instant::now();
            loop {
                match decoder.step() {
                    Step::Worked => {}
                    Step::Idle if looked.elapsed() >= REFRESH_INTERVAL => {
                        played.look_for_loss();
                        decoder.refresh();
                        looked = Instant::now();
                    }
                    Step::Idle => thread::park_timeout(REFRESH_INTERVAL),
                    Step::Stopped => return,
                }
            }
        };
        lookahead.thread = Some(thread::Builder::new().name("decode".into()).spawn(body)?);
        Ok(lookahead)
    }

    fn pair(pack: Arc<Pack>, sounds: Arc<[Sound]>) -> (Self, Decoder) {
        let start = Position { state: State::START, likely_control: IDLE };
        let (position, position_out) = triple_buffer(&Some(start));
        let (shelf_in, shelf) = triple_buffer(&Shelf::new());
        let decoder = Decoder {
            pack,
            sounds,
            position: position_out,
            published: shelf_in,
            reader: FrameReader::default(),
            shelf: Shelf::new(),
            buffers: Vec::new(),
            prefetched_from: None,
            prefetched: VecDeque::new(),
            prefetched_loops: HashSet::new(),
        };
        (Self { position, last_sent: start, shelf, thread: None }, decoder)
    }

    /// Says which state is shown, and which control will probably come next.
    pub(crate) fn follow(&mut self, state: State, likely_control: usize) {
        let position = Position { state, likely_control };
        if std::mem::replace(&mut self.last_sent, position) != position {
            self.send(Some(position));
        }
    }

    /// None while the frame is still being decoded.
    pub(crate) fn picture(&mut self, frame: u32) -> Option<&Picture> {
        self.shelf.read().iter().find(|(held, _)| *held == frame).map(|(_, picture)| picture)
    }

    /// Fails if the thread has panicked, so that no picture will ever come.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.thread.as_ref().is_some_and(JoinHandle::is_finished),
            "the decode thread has stopped"
        );
        Ok(())
    }

    fn send(&mut self, position: Option<Position>) {
        self.position.write(position);
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Drop for Lookahead {
    fn drop(&mut self) {
        self.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[derive(Debug, PartialEq)]
enum Step {
    Worked,
    Idle,
    Stopped,
}

struct Decoder {
    pack: Arc<Pack>,
    sounds: Arc<[Sound]>,
    position: Output<Option<Position>>,
    published: Input<Shelf>,
    reader: FrameReader,
    shelf: Shelf,
    /// Every buffer ever made. One that nothing else holds is free.
    buffers: Vec<Arc<Planes>>,
    prefetched_from: Option<State>,
    prefetched: VecDeque<State>,
    prefetched_loops: HashSet<u32>,
}

impl Decoder {
    /// Does the one most urgent thing, so that a new position is never more than a decode away.
    fn step(&mut self) -> Step {
        let Some(position) = *self.position.read() else { return Step::Stopped };
        let wanted = self.wanted(position);
        self.shelf.retain(|(frame, _)| wanted.contains(frame));
        let missing =
            wanted.iter().position(|frame| self.shelf.iter().all(|(held, _)| held != frame));
        let bytes: usize =
            self.shelf.iter().flat_map(|(_, picture)| picture).map(|planes| planes.bytes()).sum();
        match missing {
            // The shown frame and the likeliest successor come before all else.
            Some(at @ 0..2) => self.decode(wanted[at]),
            _ if self.prefetched_from != Some(position.state) => self.prefetch(position.state),
            Some(at) if bytes < MOST_BYTES => self.decode(wanted[at]),
            _ => return Step::Idle,
        }
        Step::Worked
    }

    /// Distinct frames, the most urgent first. The presenter reports a damaged graph when it gets there.
    fn wanted(&self, Position { state, likely_control }: Position) -> Vec<u32> {
        let graph = self.pack.graph();
        let controls = [likely_control, IDLE].into_iter().chain(0..graph.control_count());
        let successors = controls.filter_map(|control| graph.next(state, control).ok());
        // A second step on the likely path lets one slow decode pass unseen.
        let second =
            graph.next(state, likely_control).and_then(|next| graph.next(next, likely_control));
        let mut frames = Vec::new();
        for frame in [state]
            .into_iter()
            .chain(successors)
            .chain(second)
            .filter_map(|state| graph.frame(state).ok())
        {
            if frames.len() < MOST_PICTURES && !frames.contains(&frame) {
                frames.push(frame);
            }
        }
        frames
    }

    /// Takes up the frames that the pack has now. False if they are the same.
    fn refresh(&mut self) -> bool {
        let Some(pack) = self.pack.refreshed() else { return false };
        (self.pack, self.reader) = (Arc::new(pack), FrameReader::default());
        self.shelf.retain(|(_, picture)| picture.is_ok());
        true
    }

    fn decode(&mut self, frame: u32) {
        let free = self.buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let mut buffer = free.map_or_else(Arc::default, |at| self.buffers.swap_remove(at));
        let mut loaded =
            picture::load(&self.pack, &mut self.reader, frame, Arc::make_mut(&mut buffer));
        // Compaction may have moved it.
        if matches!(loaded, Err(Absent::Damaged(_))) && self.refresh() {
            loaded = picture::load(&self.pack, &mut self.reader, frame, Arc::make_mut(&mut buffer));
        }
        self.shelf.push((frame, loaded.map(|()| Arc::clone(&buffer)).map_err(Arc::new)));
        self.buffers.push(buffer);
        self.published.input_buffer_mut().clone_from(&self.shelf);
        self.published.publish();
        // The buffer that came back is stale, and would keep its pictures from being reused.
        self.published.input_buffer_mut().clear();
    }

    /// Brings in the graph, frame and sound bytes of the nearest states, so that neither the
    /// presenter nor the mixer meets a page fault there.
    fn prefetch(&mut self, from: State) {
        self.prefetched_from = Some(from);
        let pack = Arc::clone(&self.pack);
        let graph = pack.graph();
        let mut near = vec![from];
        for at in 0..PREFETCHED_STATES {
            let Some(&state) = near.get(at) else { break };
            for next in
                (0..graph.control_count()).filter_map(|control| graph.next(state, control).ok())
            {
                if near.len() < PREFETCHED_STATES && !near.contains(&next) {
                    near.push(next);
                }
            }
            if !self.prefetched.contains(&state) {
                self.prefetched.truncate(4 * PREFETCHED_STATES);
                self.prefetched.push_front(state);
                let _ = self.prefetch_state(state);
            }
        }
    }

    fn prefetch_state(&mut self, state: State) -> crate::pack::Result<()> {
        self.reader.prefetch(&self.pack, self.pack.graph().frame(state)?);
        let cues = self.pack.graph().cues(state)?;
        let shots = cues.shots.iter().map(|&sound| (sound, 0.0..SOUND_SECONDS));
        let track =
            cues.track.map(|track| (track.sound, track.seconds..track.seconds + SOUND_SECONDS));
        let new_loops = cues.gains.iter().filter(|gain| self.prefetched_loops.insert(gain.sound));
        for (sound, seconds) in
            shots.chain(track).chain(new_loops.map(|gain| (gain.sound, 0.0..LOOP_SECONDS)))
        {
            if let Some(sound) = self.sounds.get(sound as usize) {
                sound.prefetch(seconds);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::TestPack;

    /// Each state's frame is flat grey, ten times its number.
    fn pair(edges: &[[u32; 3]]) -> (Lookahead, Decoder, TestPack) {
        let flat =
            |state: usize| image::RgbImage::from_pixel(8, 8, image::Rgb([state as u8 * 10; 3]));
        let frames: Vec<_> = (0..edges.len())
            .map(|state| crate::media::jpeg::encode(&flat(state), 100).unwrap())
            .collect();
        let pack =
            TestPack::new(edges, &[]).with_tier("main", frames.iter().map(|jpeg| Some(&jpeg[..])));
        let (lookahead, decoder) = Lookahead::pair(Arc::new(pack.reopen()), Arc::new([]));
        (lookahead, decoder, pack)
    }

    fn shade(lookahead: &mut Lookahead, frame: u32) -> Option<u8> {
        Some(lookahead.picture(frame)?.as_ref().unwrap().planes[0].samples[0])
    }

    fn finish(decoder: &mut Decoder) {
        while decoder.step() == Step::Worked {}
    }

    #[test]
    fn the_shown_frame_comes_first_then_the_held_control_then_idle() {
        let (mut lookahead, mut decoder, _pack) =
            pair(&[[1, 2, 3], [1; 3], [2; 3], [4; 3], [4; 3]]);
        lookahead.follow(State::START, 2);
        let mut order = Vec::new();
        while decoder.step() == Step::Worked {
            let new =
                (0..5).find(|frame| lookahead.picture(*frame).is_some() && !order.contains(frame));
            order.extend(new);
        }
        assert_eq!(order, [0, 3, 1, 2, 4]);
    }

    #[test]
    fn whatever_is_pressed_its_frame_is_ready_and_memory_stays_flat() {
        let mut random = fastrand::Rng::with_seed(3);
        let edges: Vec<[u32; 3]> = (0..25).map(|_| [(); 3].map(|()| random.u32(..25))).collect();
        let (mut lookahead, mut decoder, _pack) = pair(&edges);
        let mut state = 0;
        for _ in 0..2000 {
            finish(&mut decoder);
            state = edges[state as usize][random.usize(..3)];
            assert_eq!(shade(&mut lookahead, state), Some(state as u8 * 10));
            lookahead.follow(State(state), random.usize(..3));
        }
        assert!(decoder.buffers.len() <= 12, "{} buffers", decoder.buffers.len());
    }

    #[test]
    fn a_tick_and_the_audio_callback_allocate_nothing() {
        use crate::media::mixer::{Mixer, remote};
        use crate::play::{cue, input::Source, pacer::Pacer, session::Session};

        let (mut lookahead, mut decoder, pack) = pair(&[[1, 2, 0], [2, 0, 1], [0, 1, 2]]);
        let sounds = TestPack::with_sounds(&[vec![0.5; 9000]]);
        let (mut remote, mut feed) =
            remote::connect(Mixer::new(sounds.sounds().unwrap().into(), pack.frame_rate()));
        let (mut session, mut pacer) = (Session::new(&pack, None), Pacer::new(1.0 / 30.0, true));
        for refresh in 0..200 {
            finish(&mut decoder);
            let counted = allocation_counter::measure(|| {
                let now = f64::from(refresh) / 60.0;
                session.press(Source::Mouse, Some(refresh as usize / 7 % 3));
                for _ in 0..pacer.ticks(now) {
                    let state = session.tick(&pack).unwrap().unwrap().state;
                    lookahead.follow(state, session.likely_control());
                    assert!(lookahead.picture(state.0).is_some());
                    remote.send(
                        cue::on_entering(pack.graph().cues(state).unwrap())
                            .chain([cue::Cue::Shot(0)]),
                    );
                }
                pacer.presented(now);
                feed.render(&mut [[0.0; 2]; 800]);
            });
            assert_eq!(counted.count_total, 0, "refresh {refresh}");
        }
    }

    #[test]
    fn frames_are_found_as_they_are_rendered_and_after_compaction() {
        use crate::pack::write::{TierLock, TierWriter};

        let pack = TestPack::new(&[[0; 3], [1; 3]], &[]);
        let (mut lookahead, mut decoder) = Lookahead::pair(Arc::new(pack.reopen()), Arc::new([]));
        finish(&mut decoder);
        assert_eq!(lookahead.picture(0), Some(&Err(Arc::new(Absent::NotRendered))));
        let write = |shade: u8| {
            let lock = TierLock::sole(&pack, "main").unwrap();
            let mut writer = TierWriter::extending(&pack.reopen(), &lock, [8, 8]).unwrap();
            let flat = image::RgbImage::from_pixel(8, 8, image::Rgb([shade; 3]));
            let jpeg = crate::media::jpeg::encode(&flat, 100).unwrap();
            (0..2).for_each(|frame| writer.append(frame, &jpeg).unwrap());
            writer.finish_as_whole().unwrap();
        };
        write(40);
        assert!(decoder.refresh());
        write(80);
        finish(&mut decoder);
        assert_eq!(shade(&mut lookahead, 0), Some(80));
    }

    #[test]
    fn missing_and_damaged_frames_are_answers_too() {
        let pack =
            TestPack::new(&[[1; 3], [1; 3]], &[]).with_tier("main", [None, Some(&b"no JPEG"[..])]);
        let (mut lookahead, mut decoder) = Lookahead::pair(Arc::new(pack.reopen()), Arc::new([]));
        finish(&mut decoder);
        assert_eq!(lookahead.picture(0), Some(&Err(Arc::new(Absent::NotRendered))));
        assert!(
            matches!(lookahead.picture(1), Some(Err(absent)) if matches!(**absent, Absent::Damaged(_)))
        );
        drop(lookahead);
        assert_eq!(decoder.step(), Step::Stopped);
    }
}
