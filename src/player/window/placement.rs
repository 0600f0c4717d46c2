//! Decides how large the window opens, and whether it fills the screen.

pub(super) const SMALLEST: [u32; 2] = [640, 360];
/// The size for menus and live drawing on a GPU. A software renderer could not fill it in time.
pub(super) const LARGE: [u32; 2] = [1280, 720];

#[derive(Clone, Copy)]
pub(super) struct Monitor {
    pub pixels: [u32; 2],
    /// The system's scale factor for this monitor.
    pub scale: f64,
}

impl Monitor {
    /// The monitor to assume when the system describes none.
    pub const USUAL: Self = Self { pixels: [1920, 1080], scale: 1.0 };

    /// Returns `size` in pixels at the monitor's scale, enlarged to be playable and shrunk to fit.
    pub fn fit(self, size: [u32; 2]) -> [u32; 2] {
        let scaled = |size: [u32; 2]| {
            let most =
                [0, 1].map(|axis| 0.9 * f64::from(self.pixels[axis]) / f64::from(size[axis]));
            size.map(|side| (f64::from(side) * self.scale.min(most[0]).min(most[1])) as u32)
        };
        [0, 1].map(|axis| scaled(size)[axis].max(scaled(SMALLEST)[axis]))
    }
}

/// The facts that decide whether the window opens in fullscreen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Launch {
    pub asks_for_fullscreen: bool,
    pub has_size: bool,
    pub setting: Option<bool>,
    /// True if the window opens on the title screen, or on the first start's demo.
    pub names_no_pack: bool,
}

impl Launch {
    /// On Windows a plain launch fills the screen by default. A tablet has no keyboard to ask for fullscreen
    /// with, and its edge gestures can be turned off only in fullscreen.
    pub fn is_fullscreen(self, is_windows: bool) -> bool {
        let by_default = is_windows && self.names_no_pack;
        self.asks_for_fullscreen || (!self.has_size && self.setting.unwrap_or(by_default))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_grows_with_the_monitors_scale_and_always_fits_on_it() {
        for (pixels, scale, size, wanted) in [
            ([1920, 1080], 1.0, [1280, 720], [1280, 720]),
            ([1920, 1080], 1.0, [64, 36], [640, 360]),
            ([1920, 1080], 1.0, [3840, 2160], [1728, 972]),
            ([2880, 1920], 2.0, [1280, 720], [2560, 1440]),
            ([2880, 1920], 2.0, [64, 36], [1280, 720]),
            ([1920, 1280], 1.5, [1280, 720], [1728, 972]),
            ([1280, 1920], 2.0, [64, 36], [1152, 648]),
        ] {
            assert_eq!(Monitor { pixels, scale }.fit(size), wanted);
        }
    }

    #[test]
    fn only_windows_fills_the_screen_unasked_and_not_against_a_size_or_the_setting() {
        let tapped = Launch { names_no_pack: true, ..Launch::default() };
        for (launch, wanted) in [
            (tapped, [true, false]),
            (Launch::default(), [false, false]),
            (Launch { has_size: true, ..tapped }, [false, false]),
            (Launch { setting: Some(false), ..tapped }, [false, false]),
            (Launch { setting: Some(true), ..Launch::default() }, [true, true]),
            (Launch { asks_for_fullscreen: true, setting: Some(false), ..tapped }, [true, true]),
        ] {
            assert_eq!([true, false].map(|is_windows| launch.is_fullscreen(is_windows)), wanted);
        }
    }
}
