//! Synthesises each sound of the canyon. One call makes one channel, and two random seeds make the
//! left and right differ.

use std::f32::consts::TAU;

use fastrand::Rng;

use super::synth::{Wave, swell};

const LOOP: f32 = 3.25;
const BELL: [f32; 4] = [1.0, 2.0, 3.01, 4.2];
const WOOD: [f32; 3] = [1.0, 2.76, 5.4];

fn hiss(seconds: f32, hertz: f32, sharpness: f32, random: &mut Rng) -> Wave {
    Wave::noise(seconds, random).band(|_| hertz, sharpness).with_rms(1.0)
}

fn click(hertz: f32, random: &mut Rng) -> Wave {
    hiss(0.03, hertz * (0.5 + random.f32()), 3.0, random).shaped(swell(0.001, 0.005))
}

/// A bubble's note rises as it nears the surface.
fn bubble(hertz: f32, random: &mut Rng) -> Wave {
    let hertz = hertz * (0.5 + 1.5 * random.f32().powi(2));
    Wave::tone(0.12, |time| hertz * (1.0 + 7.0 * time)).shaped(swell(0.002, 14.0 / hertz))
}

/// Makes the sound of a husk that rolls on grit, and knocks `turns` times a second.
fn rolling(turns: f32, hertz: f32, random: &mut Rng) -> Wave {
    let rumble = hiss(LOOP, hertz, 2.0, random).band(|_| hertz, 1.0).with_rms(1.0);
    let knocking = rumble.shaped(|time| 0.7 + 0.3 * (TAU * turns * time).sin());
    knocking
        .scattered((22.0 * turns) as usize, LOOP, random, |random| click(12.0 * hertz, random))
        .with_rms(0.1)
        .looped()
}

pub(super) fn rolling_slowly(random: &mut Rng) -> Wave {
    rolling(5.0, 120.0, random)
}

pub(super) fn rolling_fast(random: &mut Rng) -> Wave {
    rolling(13.0, 210.0, random)
}

pub(super) fn rolling_in_grass(random: &mut Rng) -> Wave {
    let blade = |random: &mut Rng| {
        hiss(0.12, 2500.0 + 3500.0 * random.f32(), 1.5, random).shaped(swell(0.03, 0.025))
    };
    Wave::silence(LOOP)
        .with(0.0, 0.35, &hiss(LOOP, 160.0, 1.5, random))
        .scattered(200, LOOP, random, blade)
        .with_rms(0.06)
        .looped()
}

pub(super) fn rolling_in_water(random: &mut Rng) -> Wave {
    let wash = hiss(LOOP, 1100.0, 0.8, random).shaped(|time| 0.2 + 0.08 * (TAU * 6.0 * time).sin());
    wash.scattered(420, LOOP, random, |random| bubble(520.0, random)).with_rms(0.1).looped()
}

pub(super) fn rolling_on_vines(random: &mut Rng) -> Wave {
    let knock = |random: &mut Rng| Wave::struck(170.0 + 160.0 * random.f32(), &WOOD, 0.03);
    Wave::silence(LOOP).scattered(130, LOOP, random, knock).with_rms(0.1).looped()
}

pub(super) fn wind(random: &mut Rng) -> Wave {
    let offset = TAU * random.f32();
    let gusts = move |time: f32| (TAU * time / 6.0 + offset).sin() + 0.5 * (TAU * time / 2.0).sin();
    let whistle =
        Wave::noise(6.25, random).band(|time| 620.0 + 150.0 * gusts(time), 7.0).with_rms(0.5);
    let body = hiss(6.25, 260.0, 0.8, random).band(|_| 400.0, 0.6).with_rms(1.0);
    body.with(0.0, 1.0, &whistle).shaped(|time| 1.0 + 0.3 * gusts(time)).with_rms(0.05).looped()
}

pub(super) fn water(random: &mut Rng) -> Wave {
    let roar = hiss(LOOP, 900.0, 0.4, random)
        .with(0.0, 0.7, &hiss(LOOP, 180.0, 0.8, random))
        .with_rms(0.3);
    roar.scattered(500, LOOP, random, |random| bubble(1100.0, random)).with_rms(0.09).looped()
}

pub(super) fn cave_air(random: &mut Rng) -> Wave {
    let hum = [98.0, 147.0, 233.0].into_iter().fold(Wave::silence(LOOP), |hum, hertz| {
        hum.with(0.0, 0.1, &hiss(LOOP, hertz, 30.0, random))
    });
    hum.scattered(12, LOOP - 0.4, random, |random| bubble(1300.0, random))
        .echoing(0.7, random)
        .with_rms(0.08)
        .looped()
}

/// Makes the buzz of many pairs of wings, each at its own unsteady pitch.
pub(super) fn swarm(random: &mut Rng) -> Wave {
    let mut wings = Wave::silence(LOOP);
    for _ in 0..9 {
        let hertz = 135.0 + 90.0 * random.f32();
        let waver = 2.0 + 5.0 * random.f32();
        let offset = TAU * random.f32();
        let mut wing =
            Wave::tone(LOOP, |time| hertz * (1.0 + 0.04 * (waver * time + offset).sin()));
        wing.0.iter_mut().for_each(|sample| *sample = sample.max(0.0).powi(5));
        wings = wings.with(0.0, 1.0, &wing);
    }
    wings.band(|_| 750.0, 0.9).with_rms(0.12).looped()
}

fn chimes(seconds: f32, notes: &[f32], spacing: f32, partials: &[f32], ring: f32) -> Wave {
    let strike = |wave: Wave, (number, &hertz): (usize, &f32)| {
        wave.with(spacing * number as f32, 1.0, &Wave::struck(hertz, partials, ring))
    };
    notes.iter().enumerate().fold(Wave::silence(seconds), strike)
}

/// Makes the creak of stretching wood, under a climbing scale.
pub(super) fn bridge(random: &mut Rng) -> Wave {
    let mut creak = Wave::tone(0.9, |time| 28.0 + 70.0 * time);
    creak.0.iter_mut().for_each(|sample| *sample = sample.max(0.0).powi(60));
    let creak = creak.band(|time| 500.0 + 700.0 * time, 6.0).with_rms(0.5).shaped(swell(0.3, 0.2));
    let scale = chimes(2.0, &[294.0, 330.0, 392.0, 440.0, 587.0, 659.0, 784.0], 0.085, &WOOD, 0.2);
    scale
        .with(0.0, 1.0, &creak)
        .scattered(50, 0.8, random, |random| click(3500.0, random))
        .echoing(0.45, random)
        .once(0.5)
}

pub(super) fn gust(random: &mut Rng) -> Wave {
    let force = swell(0.4, 0.4);
    let rush = Wave::noise(2.2, random).band(|time| 250.0 + 900.0 * force(time), 2.5).with_rms(1.0);
    let leaves = Wave::silence(2.2).scattered(300, 1.6, random, |random| click(4500.0, random));
    rush.with(0.0, 0.8, &leaves).shaped(&force).echoing(0.55, random).once(0.55)
}

pub(super) fn splash(random: &mut Rng) -> Wave {
    let plunge = Wave::tone(0.4, |time| 130.0 + 700.0 * time).shaped(swell(0.008, 0.07));
    let spray = Wave::noise(1.5, random)
        .band(|time| 1300.0 + 2200.0 * time, 0.6)
        .with_rms(0.7)
        .shaped(swell(0.015, 0.17));
    let drops = Wave::silence(1.3)
        .scattered(110, 1.0, random, |random| bubble(1000.0, random))
        .shaped(swell(0.2, 0.45));
    spray.with(0.0, 1.4, &plunge).with(0.05, 0.8, &drops).echoing(0.3, random).once(0.65)
}

/// Makes a rising major chord.
pub(super) fn win(random: &mut Rng) -> Wave {
    let glow = |time: f32| {
        [147.0, 220.0, 370.0].iter().map(|hertz| (TAU * hertz * time).sin()).sum::<f32>()
    };
    let bells = chimes(3.2, &[587.3, 740.0, 880.0, 1174.7, 1480.0], 0.11, &BELL, 0.55);
    bells
        .with(0.0, 0.3, &Wave::new(3.2, glow).shaped(swell(0.4, 0.9)))
        .echoing(0.6, random)
        .once(0.5)
}

/// Makes the crack of the husk, and a falling minor chord.
pub(super) fn lose(random: &mut Rng) -> Wave {
    let thud =
        Wave::tone(0.5, |time| 55.0 + 110.0 * (-time / 0.05).exp()).shaped(swell(0.003, 0.11));
    let sigh = chimes(1.8, &[440.0, 349.2, 293.7], 0.17, &BELL, 0.35);
    let crack = Wave::silence(2.0).scattered(26, 0.09, random, |random| click(2200.0, random));
    crack.with(0.0, 2.0, &thud).with(0.16, 0.6, &sigh).echoing(0.5, random).once(0.6)
}

/// Makes two high bells, a fifth apart.
#[cfg(feature = "player")]
pub(super) fn rescue(random: &mut Rng) -> Wave {
    chimes(0.9, &[1174.7, 1760.0], 0.06, &BELL, 0.16).echoing(0.35, random).once(0.35)
}

/// Makes a drip that swells into a note.
#[cfg(feature = "player")]
pub(super) fn refill(random: &mut Rng) -> Wave {
    let drip = Wave::tone(0.3, |time| 380.0 + 2600.0 * time).shaped(swell(0.005, 0.07));
    chimes(1.0, &[587.3, 880.0], 0.09, &WOOD, 0.2)
        .with(0.0, 1.5, &drip)
        .echoing(0.4, random)
        .once(0.45)
}

/// Makes a rasp of wings that falls in pitch, over a knock.
#[cfg(feature = "player")]
pub(super) fn sting(random: &mut Rng) -> Wave {
    let mut rasp = Wave::tone(0.7, |time| 120.0 + 260.0 * (-time / 0.12).exp());
    rasp.0.iter_mut().for_each(|sample| *sample = sample.max(0.0).powi(9));
    let rasp = rasp.band(|_| 1500.0, 1.2).with_rms(0.6).shaped(swell(0.004, 0.13));
    rasp.with(0.0, 0.8, &Wave::struck(110.0, &WOOD, 0.06)).echoing(0.25, random).once(0.55)
}
