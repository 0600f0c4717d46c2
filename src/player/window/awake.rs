//! Keeps the display on during play, when a finger that rests on the glass may not count as activity.
//!
//! This takes one system call or a helper program. A crate would bring a D-Bus library into every build.

#[derive(Default)]
pub(super) struct Awake {
    is_on: bool,
    /// The helper program ends when its stdin closes, so it cannot outlive the player.
    #[cfg(not(windows))]
    helper: Option<std::process::Child>,
}

impl Awake {
    pub fn set(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.is_on, is_on) != is_on {
            self.tell_system();
        }
    }

    #[cfg(windows)]
    fn tell_system(&mut self) {
        crate::player::windows::keep_display_on(self.is_on);
    }

    #[cfg(not(windows))]
    fn tell_system(&mut self) {
        use std::process::{Command, Stdio};

        if let Some(mut helper) = self.helper.take() {
            // `wait` first closes the helper's stdin, which ends the helper.
            std::thread::spawn(move || helper.wait());
        } else if self.is_on {
            let (program, arguments): (_, &[_]) = match cfg!(target_os = "macos") {
                true => ("caffeinate", &["-d", "cat"]),
                false => {
                    ("systemd-inhibit", &["--what=idle", "--who=Mutoscope", "--why=Playing", "cat"])
                }
            };
            self.helper = Command::new(program)
                .args(arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok();
        }
    }
}
