use std::f64::consts::TAU;

use super::*;
use crate::pack::testing::TestPack;

const RATE: usize = SAMPLE_RATE as usize;
const TICK: usize = RATE / 30;

fn tone(hertz: f64, amplitude: f64, seconds: usize) -> Vec<f32> {
    (0..seconds * RATE)
        .map(|at| (amplitude * (TAU * hertz * at as f64 / RATE as f64).cos()) as f32)
        .collect()
}

fn mixer(sounds: &[Vec<f32>]) -> (Mixer, TestPack) {
    let pack = TestPack::with_sounds(sounds);
    (Mixer::new(pack.sounds().unwrap().into(), pack.frame_rate()), pack)
}

/// Returns the left channel over `ticks` ticks, with the limiter's delay taken out.
fn play(mixer: &mut Mixer, ticks: usize, mut cues: impl FnMut(usize) -> Vec<Cue>) -> Vec<f32> {
    let mut out = vec![[0.0; 2]; ticks * TICK];
    for (tick, block) in out.chunks_mut(TICK).enumerate() {
        cues(tick).into_iter().for_each(|cue| mixer.apply(cue));
        mixer.render(block);
    }
    out[LATENCY..].iter().map(|pair| pair[0]).collect()
}

fn steepest(samples: &[f32]) -> f32 {
    samples.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

fn track_at(seconds: f64) -> Vec<Cue> {
    vec![Cue::Enter(Some(TrackPosition::new(0, seconds)))]
}

fn looped(gain: f32) -> Vec<Cue> {
    vec![Cue::Enter(None), Cue::Loop(LoopGain { sound: 0, gain })]
}

#[test]
fn a_one_shot_starts_on_its_tick_and_is_untouched() {
    let sound = tone(440.0, 0.5, 1);
    let (mut mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let cues = |tick: usize| vec![if tick == 3 { Cue::Shot(0) } else { Cue::Enter(None) }];
    let out = play(&mut mixer, 40, cues);
    assert_eq!(peak(&out[..3 * TICK]), 0.0);
    assert_eq!(out[3 * TICK..][..RATE], sound);
    assert!(!mixer.is_sounding());
}

#[test]
fn loop_gains_glide_and_the_loop_keeps_its_place_while_silent() {
    let sound = tone(101.0, 0.8, 1);
    let (mut mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let out = play(&mut mixer, 90, |tick| looped(if tick / 7 % 2 == 0 { 1.0 } else { 0.0 }));
    assert!(steepest(&out) < 1.1 * steepest(&sound));
    assert_eq!(peak(&out[8 * TICK..14 * TICK]), 0.0);
    assert_eq!(out[43 * TICK..49 * TICK], sound[13 * TICK..19 * TICK]);
}

#[test]
fn a_track_plays_straight_through_states_that_follow_it_even_with_rounded_times() {
    let sound = tone(101.0, 0.8, 3);
    let (mut mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let out = play(&mut mixer, 60, |tick| track_at((50.0 + tick as f64 / 0.3).round() / 100.0));
    assert_eq!(out[TICK..59 * TICK], sound[RATE / 2 + TICK..][..58 * TICK]);
}

#[test]
fn a_track_jumps_and_stops_with_no_click() {
    let sound = tone(101.0, 0.8, 3);
    let (mut mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let out = play(&mut mixer, 40, |tick| match tick {
        0..10 => track_at(tick as f64 / 30.0),
        10..20 => track_at(2.0 - tick as f64 / 30.0),
        20..30 => track_at(1.5 + tick as f64 / 30.0),
        _ => vec![Cue::Enter(None)],
    });
    assert!(steepest(&out) < 1.2 * steepest(&sound));
    assert_eq!(out[21 * TICK..30 * TICK], sound[66 * TICK..75 * TICK]);
    assert_eq!(peak(&out[31 * TICK..]), 0.0);
}

#[test]
fn a_track_comes_back_into_step_after_a_stall() {
    let sound = tone(101.0, 0.8, 3);
    let (mut mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let out = play(&mut mixer, 30, |tick| match tick {
        0..5 => track_at(tick as f64 / 30.0),
        5..15 => vec![],
        _ => track_at((tick - 10) as f64 / 30.0),
    });
    assert_eq!(out[16 * TICK..29 * TICK], sound[6 * TICK..19 * TICK]);
}

#[test]
fn sixteen_loud_cues_are_carried_with_no_distortion() {
    for spacing in [0.0, 7.0, 113.0] {
        let sounds: Vec<_> =
            (0..16).map(|n| tone(50.0 + spacing * f64::from(n), 0.95, 3)).collect();
        let (mut mixer, _pack) = mixer(&sounds);
        let cues = |tick: usize| if tick == 0 { (0..16).map(Cue::Shot).collect() } else { vec![] };
        let out = play(&mut mixer, 90, cues);
        assert!((0.9..=0.971).contains(&peak(&out)), "peak {}", peak(&out));
        // The gain may drift slowly. Whatever a steady gain cannot explain within 20 ms is distortion.
        let clean: Vec<f32> =
            (0..out.len()).map(|at| sounds.iter().map(|sound| sound[at]).sum()).collect();
        let dot = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>()
        };
        let residual = |(out, clean): (&[f32], &[f32])| {
            dot(out, out) - dot(out, clean).powi(2) / dot(clean, clean)
        };
        let noise: f64 = out.chunks(960).zip(clean.chunks(960)).map(residual).sum();
        let decibels = 10.0 * (noise.max(1e-12) / dot(&out, &out)).log10();
        assert!(decibels < -50.0, "{decibels} dB at a spacing of {spacing} Hz");
    }
}

#[test]
fn no_cues_or_samples_can_pass_full_scale_or_grow_the_mixer() {
    let mut random = fastrand::Rng::with_seed(5);
    let noise = (0..RATE).map(|at| (random.f32() - 0.5) * (at % 5000) as f32 / 1000.0).collect();
    let rubbish = (0..RATE).map(|_| f32::from_bits(random.u32(..))).collect();
    let (mut mixer, _pack) = mixer(&[noise, rubbish, vec![]]);
    let out = play(&mut mixer, 60, |_| {
        let cue = |random: &mut fastrand::Rng| match random.u8(..4) {
            0 => Cue::Loop(LoopGain { sound: random.u32(..4), gain: random.f32() * 16.0 }),
            1 => Cue::Enter(Some(TrackPosition::new(random.u32(..4), random.f64() * 2.0))),
            _ => Cue::Shot(random.u32(..4)),
        };
        (0..random.usize(..3000)).map(|_| cue(&mut random)).collect()
    });
    assert!(out.iter().all(|sample| sample.abs() <= 0.971));
    assert_eq!(mixer.voices.capacity(), MOST_VOICES);
}

#[test]
fn a_pause_is_silent_and_the_sound_goes_on_from_where_it_stood() {
    let sound = tone(101.0, 0.8, 2);
    let (mixer, _pack) = mixer(std::slice::from_ref(&sound));
    let (mut remote, mut feed) = remote::connect(mixer);
    remote.send(&looped(1.0));
    let mut out = vec![[0.0; 2]; 30 * TICK];
    for (tick, block) in out.chunks_mut(TICK).enumerate() {
        remote.set_paused((10..20).contains(&tick));
        feed.render(block);
    }
    let out: Vec<f32> = out.iter().map(|pair| pair[0]).collect();
    assert!(steepest(&out) < 1.3 * steepest(&sound));
    assert_eq!(peak(&out[11 * TICK..20 * TICK]), 0.0);
    assert!(out[21 * TICK + LATENCY..][..TICK] == sound[12 * TICK..13 * TICK]);
}
