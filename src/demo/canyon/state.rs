//! The canyon's state: the 17 variables of the paper's Table 1.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::ground::centre;
use crate::make::game::{Kind, Variable};

pub(super) const BRIDGE: usize = 0;
pub(super) const GUST: usize = 1;
pub(super) const SPLASH: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct State {
    pub position: DVec3,
    /// The velocity is zero only once the seed has crashed.
    pub velocity: DVec3,
    pub spin: DVec3,
    pub event_timers: [f64; 3],
    pub global_timer: f64,
    pub cameras: [f64; 2],
    pub speed_zone: f64,
    pub no_control: f64,
}

impl State {
    pub fn of(values: &[f64]) -> Result<Self, &'static str> {
        match bytemuck::try_cast_slice(values) {
            Ok(&[state]) if values.iter().all(|value| value.abs() < 1e6) => Ok(state),
            _ => Err("a state of the canyon is 17 numbers, each within a million of zero"),
        }
    }

    pub fn values(&self) -> &[f64] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    pub fn along(&self) -> f64 {
        -self.position.z
    }

    pub fn across(&self) -> f64 {
        self.position.x - centre(self.along())
    }
}

pub(super) fn variables() -> Vec<Variable> {
    let variable = |name: String, kind, weight, smooth, visible| Variable {
        kind,
        weight,
        smooth,
        visible,
        ..Variable::new(&name)
    };
    let axes = ["x", "y", "z"];
    let position = |axis| variable(format!("pos_{axis}"), Kind::Continuous, 1.0, true, true);
    let velocity = |axis| {
        let weight = if axis == "x" { 0.2 } else { 0.05 };
        let variable = variable(format!("vel_{axis}"), Kind::Continuous, weight, true, true);
        Variable { rate_of: Some(format!("pos_{axis}")), ..variable }
    };
    let spin = |axis| variable(format!("ang_vel_{axis}"), Kind::Continuous, 0.004, false, false);
    let timer = |event| variable(format!("event_timer_{event}"), Kind::Timer, 2.0, false, true);
    let camera = |rail| variable(format!("cam_{rail}"), Kind::Continuous, 0.5, false, true);
    let discrete = |name: &str| variable(name.into(), Kind::Discrete, 1.0, false, false);
    let mut all = [axes.map(position), axes.map(velocity), axes.map(spin)].concat();
    all.extend([0, 1, 2].map(timer));
    all.push(variable("global_timer".into(), Kind::Clock, 1.0, true, true));
    all.extend([0, 1].map(camera));
    all.extend(["speed_zone", "no_ctrl"].map(discrete));
    // `pos_z` is not local, because the swarm and the near grass follow it.
    let local = ["pos_x", "pos_y", "vel_x", "vel_y", "vel_z", "event_timer_2"];
    all.iter_mut().for_each(|variable| variable.local = local.contains(&&*variable.name));
    all
}
