//! Sets the environment for the graphics drivers before they start.

/// Turns off Mesa's device picker if there is no runtime folder, since it would then print "error:" lines
/// about a Wayland display that nobody asked for. Call this before any thread is started.
pub(crate) fn quieten_drivers() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: the process has one thread, so nothing reads the environment meanwhile.
        #[expect(unsafe_code)]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
}
