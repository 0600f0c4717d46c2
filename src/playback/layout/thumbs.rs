//! Tells steering from swiping, where the screen's halves have buttons beside them. Lengths are in points
//! and times in seconds. assets/web/thumbs.js does the same.

use crate::playback::input::{InputEvent, Source};

/// A finger swipes if it goes this far up or down within `SWIPE_TIME`. A slower one only slides.
const SWIPE_LENGTH: f32 = 30.0;
const SWIPE_TIME: f64 = 0.2;
/// A swipe lasts until its finger lifts, or has not swiped for this long. So the way back is no new swipe.
const SWIPE_LINGER: f64 = 0.3;
/// A finger that goes this far up or down within `LANDING_TIME` of coming down is probably swiping.
const LANDING_LENGTH: f32 = 10.0;
const LANDING_TIME: f64 = 0.1;
/// How long a finger that may be swiping is kept from steering.
const DOUBT_TIME: f64 = 0.06;

/// Where a finger is, and the controls that it could press there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub point: [f32; 2],
    pub half: usize,
    pub button: Option<usize>,
    /// The controls that a swipe up and a swipe down press.
    pub swipes: [Option<usize>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The finger came down on a button. It holds the last button that it was on, and never steers.
    Button,
    Steering,
    /// The finger steers from this time on. If it lifts earlier, it has tapped its half.
    Landing(f64),
    /// The finger steers from this time on. If it lifts earlier, it has not steered.
    Swiping(f64),
}

struct Thumb {
    source: Source,
    role: Role,
    spot: Spot,
    landed_at: f64,
    /// The point from which a swipe is measured, and the time at which it was set.
    anchor: [f32; 2],
    anchored_at: f64,
    /// The time at which the finger's swipe ends, while it has one.
    swipe_ends_at: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Thumbs {
    down: Vec<Thumb>,
    /// True if the user has swiped, and has pressed no button since.
    prefers_swipes: bool,
}

impl Thumbs {
    /// Takes a finger that has come down or moved. A new finger steers at once, unless a swipe is likely:
    /// another finger is steering, or the user prefers swipes.
    pub(crate) fn touch(
        &mut self,
        source: Source,
        spot: Spot,
        now: f64,
        send: &mut impl FnMut(InputEvent),
    ) {
        if let Some(thumb) = self.down.iter_mut().find(|thumb| thumb.source == source) {
            self.prefers_swipes |= thumb.slide(spot, now, send);
            return;
        }
        let may_swipe = self.prefers_swipes || self.down.iter().any(|it| it.role == Role::Steering);
        let role = match spot.button {
            Some(_) => Role::Button,
            None if may_swipe => Role::Landing(now + DOUBT_TIME),
            None => Role::Steering,
        };
        self.prefers_swipes &= role != Role::Button;
        let half = (role == Role::Steering).then_some(spot.half);
        send(InputEvent::Press(source, spot.button.or(half)));
        self.down.push(Thumb {
            source,
            role,
            spot,
            landed_at: now,
            anchor: spot.point,
            anchored_at: now,
            swipe_ends_at: None,
        });
    }

    /// Releases all that a finger holds, even one that `touch` has not seen.
    pub(crate) fn lift(&mut self, source: Source, send: &mut impl FnMut(InputEvent)) {
        for thumb in self.down.extract_if(.., |thumb| thumb.source == source) {
            if matches!(thumb.role, Role::Landing(_)) {
                send(InputEvent::Press(source, Some(thumb.spot.half)));
            }
            if thumb.swipe_ends_at.is_some() {
                send(InputEvent::Release(Source::Swipe));
            }
        }
        send(InputEvent::Release(source));
    }

    /// Makes the changes that come with time. Call this before each tick.
    pub(crate) fn update(&mut self, now: f64, send: &mut impl FnMut(InputEvent)) {
        for thumb in &mut self.down {
            if thumb.swipe_ends_at.take_if(|end| *end <= now).is_some() {
                send(InputEvent::Release(Source::Swipe));
            }
            if matches!(thumb.role, Role::Landing(end) | Role::Swiping(end) if end <= now) {
                thumb.role = Role::Steering;
                send(InputEvent::Press(thumb.source, Some(thumb.spot.half)));
            }
        }
    }

    pub(crate) fn forget_all(&mut self) {
        self.down.clear();
    }
}

impl Thumb {
    /// Returns true if the move has pressed a control by a swipe.
    fn slide(&mut self, spot: Spot, now: f64, send: &mut impl FnMut(InputEvent)) -> bool {
        let before = std::mem::replace(&mut self.spot, spot);
        if self.role == Role::Button {
            if spot.button.is_some() {
                send(InputEvent::Press(self.source, spot.button));
            }
            return false;
        }
        if now - self.anchored_at > SWIPE_TIME {
            self.anchor = before.point;
            self.anchored_at = now;
        }
        let [across, down] = [0, 1].map(|axis| spot.point[axis] - self.anchor[axis]);
        let length = if down.abs() > across.abs() { down.abs() } else { 0.0 };
        let landing_time = if self.role == Role::Steering { LANDING_TIME } else { SWIPE_TIME };
        if length >= LANDING_LENGTH && now - self.landed_at < landing_time {
            if self.role == Role::Steering {
                send(InputEvent::Withdraw(self.source));
            }
            self.role = Role::Swiping(self.swipe_ends_at.unwrap_or(now + DOUBT_TIME));
        }
        if self.role == Role::Steering {
            send(InputEvent::Press(self.source, Some(spot.half)));
        }
        if length < SWIPE_LENGTH {
            return false;
        }
        self.anchor = spot.point;
        self.anchored_at = now;
        if self.role != Role::Steering {
            self.role = Role::Swiping(now + SWIPE_LINGER);
        }
        let is_new = self.swipe_ends_at.replace(now + SWIPE_LINGER).is_none();
        let control = spot.swipes[usize::from(down > 0.0)].filter(|_| is_new);
        if control.is_some() {
            send(InputEvent::Press(Source::Swipe, control));
        }
        control.is_some()
    }
}
