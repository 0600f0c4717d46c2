//! Tells a jump, such as a wrap round the screen or a teleport, from a fast step.
//!
//! The graph's own motion is the evidence, so no game needs a key for this, and packs that are already stored
//! gain too. Real speed lasts from one tick into the next, and a jump does not.

use crate::pack::{Graph, Kind};

/// A step that is more than this many times a variable's top speed is a jump.
pub(crate) const TELEPORT: f64 = 4.0;
/// A step across the variable's whole range is a jump if it is more than this many times the top speed.
const WRAP: f64 = 2.0;
/// A wrap may fall short of the whole range by this many times the top speed.
const WRAP_SHORTFALL: f64 = 1.5;
/// The most states that are read, so that a large pack opens as quickly as a small one.
const SAMPLED_STATES: usize = 1024;
/// A sample with fewer steps than this may show no lasting speed, so its median step counts as a speed too.
const FEW_STEPS: usize = 16;

/// What counts as a jump in one variable.
#[derive(Clone, Copy)]
pub(crate) struct JumpTest {
    kind: Kind,
    /// The longest step of a continuous variable that is still motion.
    longest_step: f64,
}

/// What a sample of a graph shows of one variable's motion.
struct Motion {
    /// The length of each step in which the variable changes.
    steps: Vec<f64>,
    top_speed: f64,
    least: f64,
    most: f64,
}

impl JumpTest {
    /// Makes a test that goes by the variable's kind alone, so no finite continuous step is a jump.
    pub(crate) fn of_kind(kind: Kind) -> Self {
        Self { kind, longest_step: f64::MAX }
    }

    pub(crate) fn of(graph: &Graph, variable: usize) -> Self {
        match graph.about().variables[variable].kind {
            kind @ Kind::Continuous => {
                let stated = graph.about().longest_steps.get(variable).copied();
                let sampled = || Motion::sample(graph, variable).longest_step();
                Self { kind, longest_step: stated.unwrap_or_else(sampled) }
            }
            kind => Self::of_kind(kind),
        }
    }

    pub(crate) fn longest_step(self) -> f64 {
        self.longest_step
    }

    /// True if the variable takes no value between these two.
    pub(crate) fn is_jump(self, from: f64, to: f64) -> bool {
        match self.kind {
            _ if !(to - from).is_finite() => true,
            Kind::Continuous => (to - from).abs() > self.longest_step,
            Kind::Discrete => to != from,
            Kind::Timer | Kind::Clock => to < from,
        }
    }
}

/// Returns the speed that lasts through two steps in a row, which is zero if they go opposite ways.
pub(crate) fn lasting_speed([first, second, third]: [f64; 3]) -> f64 {
    let steps = [second - first, third - second];
    if steps[0] * steps[1] > 0.0 { steps[0].abs().min(steps[1].abs()) } else { 0.0 }
}

impl Motion {
    /// Holds each control for two ticks, from states that are spread over the graph. A damaged state
    /// is left out here, and is an error when a run reaches it.
    fn sample(graph: &Graph, variable: usize) -> Self {
        let mut motion =
            Self { steps: Vec::new(), top_speed: 0.0, least: f64::MAX, most: f64::MIN };
        let value = |state| graph.value(state, variable).ok().filter(|value| value.is_finite());
        let next = |state, control| match graph.outcome(state) {
            Ok(None) => graph.edge(state, control).ok(),
            _ => None,
        };
        for state in graph.sample(SAMPLED_STATES) {
            let Some(first) = value(state) else { continue };
            let mut last = None;
            for control in 0..graph.control_count() {
                let Some(after) = next(state, control) else { continue };
                let Some(second) = value(after) else { continue };
                motion.least = motion.least.min(first).min(second);
                motion.most = motion.most.max(first).max(second);
                if last.replace(after) != Some(after) && second != first {
                    motion.steps.push((second - first).abs());
                }
                if let Some(third) = next(after, control).and_then(value) {
                    motion.top_speed = motion.top_speed.max(lasting_speed([first, second, third]));
                }
            }
        }
        motion
    }

    fn longest_step(mut self) -> f64 {
        let range = self.most - self.least;
        if self.steps.len() < FEW_STEPS || self.top_speed == 0.0 {
            self.steps.sort_by(f64::total_cmp);
            let mut up_to_median = self.steps.iter().take(self.steps.len() / 2 + 1);
            // A step from end to end of the range is the very one that is in doubt.
            let usual = up_to_median.rfind(|&&step| step < range).copied();
            self.top_speed = self.top_speed.max(usual.unwrap_or(0.0));
        }
        match self.top_speed {
            0.0 => f64::MAX,
            speed => (range - WRAP_SHORTFALL * speed).max(WRAP * speed).min(TELEPORT * speed),
        }
    }
}
