//! Maps keys, gamepads and areas of the window to a pack's controls and to menu actions.

pub(super) mod controls;
pub(super) mod gamepad;
pub(super) mod keys;
