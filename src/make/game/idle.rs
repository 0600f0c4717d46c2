//! The idle control, which a pack numbers first.

/// The name of the control that is held when nothing is pressed.
pub(crate) const IDLE_CONTROL: &str = "none";

/// Moves the control named "none" to the front. The others keep their order.
pub(crate) fn move_idle_first<T>(controls: &mut [T], name: impl Fn(&T) -> &str) {
    let is_idle = |control: &T| name(control).eq_ignore_ascii_case(IDLE_CONTROL);
    if let Some(idle) = controls.iter().position(is_idle) {
        controls[..=idle].rotate_right(1);
    }
}
