//! The places of the pickups. The moths lie along one route, and a test checks that it is free of stings.
//! Flocks stand where a late or an early turn would go, and drops lie off that route.

use super::course::{self, Course};

/// The side of the square that a pickup's sprite fills.
pub(super) const SIDE: f64 = 1.8;
/// The height of a sprite's centre above the ground.
pub(super) const HOVER: f64 = 0.55;
/// A sprite grows from nothing between these depths, so that it does not pop in.
pub(super) const APPEARS: [f64; 2] = [27.0, 21.0];
/// The height of a jump from a ramp, over the middle of its chasm.
const JUMP: f64 = 1.7;

/// The kinds are in the same order as the sounds of `sound::of_pickups`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Moth,
    Drop,
    Flock,
}

pub(super) struct Place {
    pub kind: Kind,
    pub along: f64,
    pub across: f64,
}

impl Place {
    /// Returns the height of the sprite's centre above the datum.
    pub fn height(&self, course: &Course) -> f64 {
        course.gap_at(self.along).map_or(course.relief(self.along, self.across) + HOVER, |_| JUMP)
    }
}

#[rustfmt::skip]
const SHORT: &[Place] = &[
    moth(6.0, -1.1), flock(8.5, 1.2), moth(12.0, 0.7), flock(13.5, -1.0), moth(20.5, 1.7),
    flock(27.0, 1.6), moth(28.5, -0.5), drop(33.5, 2.2), moth(37.0, -3.0), flock(40.0, 2.4),
    drop(45.0, 2.0), flock(45.5, -3.5), moth(46.0, -2.2), flock(51.0, 2.9), flock(52.0, -1.6),
    moth(53.0, -3.0), flock(58.5, -2.2), moth(60.0, -0.3), flock(64.5, -0.2), drop(66.0, -1.9),
    moth(72.0, 2.1), flock(81.0, 2.2), moth(81.5, 0.0), flock(84.5, 1.3), drop(85.0, -1.4),
    moth(88.6, 0.9), moth(92.6, -0.4),
];

#[rustfmt::skip]
const FULL: &[Place] = &[
    moth(7.0, -1.0), flock(9.0, 1.1), moth(14.0, 1.0), flock(16.0, -1.1), moth(21.0, -1.0),
    flock(22.0, 1.0), moth(27.0, -1.6), drop(30.0, 2.2), flock(33.0, -1.4), moth(35.0, 1.2),
    flock(39.0, 1.6), moth(41.5, -0.3), flock(47.0, -0.9), moth(48.0, 1.2), moth(54.0, -0.3),
    drop(57.0, -2.0), flock(58.0, 1.9), flock(82.0, 1.2), moth(83.0, -0.8), moth(93.0, -3.0),
    flock(96.0, 2.4), drop(101.0, 2.0), flock(101.5, -3.5), moth(102.0, -2.2), flock(107.0, 2.9),
    flock(108.0, -1.6), moth(109.0, -3.0), flock(116.0, -2.0), moth(117.0, 0.0), moth(123.0, 1.6),
    flock(127.0, -0.8), drop(128.0, 2.2), moth(139.0, 0.0), flock(167.0, -0.8), moth(168.0, 1.2),
    moth(178.0, 3.0), flock(180.0, -2.4), flock(184.5, 3.5), drop(185.0, -2.0), moth(185.0, 2.2),
    flock(191.0, 1.7), flock(192.0, -2.9), moth(192.0, 3.1), moth(200.0, 0.6), flock(201.0, 2.4),
    moth(206.0, -0.6), flock(211.0, 0.9), moth(214.0, -1.7), flock(221.0, -2.2), moth(222.0, 0.6),
    flock(227.5, -0.2), drop(229.0, -1.9), moth(235.0, 2.1), flock(245.0, 2.2), moth(246.0, 0.0),
    flock(250.0, -1.4), moth(254.0, 0.0), drop(257.0, 2.6), flock(258.0, -0.6), moth(260.0, 1.2),
    moth(265.0, 0.4),
];

pub(super) fn of(course: &Course) -> &'static [Place] {
    if course.name == course::SHORT.name { SHORT } else { FULL }
}

const fn moth(along: f64, across: f64) -> Place {
    Place { kind: Kind::Moth, along, across }
}

const fn drop(along: f64, across: f64) -> Place {
    Place { kind: Kind::Drop, along, across }
}

const fn flock(along: f64, across: f64) -> Place {
    Place { kind: Kind::Flock, along, across }
}
