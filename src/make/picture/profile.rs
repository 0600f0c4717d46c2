//! Recognises an sRGB colour profile by converting sample colours with it, since its name may say anything.

use std::cell::RefCell;

use anyhow::Result;
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

use crate::support::panics::guarded;

/// Of 255. The many sRGB profiles in use differ by less.
const TOLERANCE: u8 = 4;

pub(super) fn is_srgb(profile: &[u8]) -> bool {
    thread_local! {
        /// The frames of a film all carry the same profile.
        static LAST: RefCell<(Vec<u8>, bool)> = const { RefCell::new((Vec::new(), false)) };
    }
    LAST.with_borrow_mut(|last| {
        if last.0 != profile {
            *last = (profile.to_vec(), guarded(|| leaves_colours_alone(profile)).unwrap_or(false));
        }
        last.1
    })
}

fn leaves_colours_alone(profile: &[u8]) -> Result<bool> {
    let profile = ColorProfile::new_from_slice(profile)?;
    let greys = [64, 128, 192];
    let (layout, input, expected) = match profile.color_space {
        DataColorSpace::Gray => {
            (Layout::Gray, greys.to_vec(), greys.map(|grey| [grey; 3]).concat())
        }
        DataColorSpace::Rgb => {
            let colours = [[200, 60, 60], [60, 200, 60], [60, 60, 200], [64; 3], [128; 3]].concat();
            (Layout::Rgb, colours.clone(), colours)
        }
        _ => return Ok(false),
    };
    let mut output = vec![0; expected.len()];
    let to_srgb = profile.create_transform_8bit(
        layout,
        &ColorProfile::new_srgb(),
        Layout::Rgb,
        TransformOptions::default(),
    )?;
    to_srgb.transform(&input, &mut output)?;
    Ok(output.iter().zip(&expected).all(|(found, wanted)| found.abs_diff(*wanted) <= TOLERANCE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_srgb_passes() {
        assert!(is_srgb(&ColorProfile::new_srgb().encode().unwrap()));
        assert!(is_srgb(&ColorProfile::new_gray_with_gamma(2.2).encode().unwrap()));
        assert!(!is_srgb(&ColorProfile::new_gray_with_gamma(1.0).encode().unwrap()));
        assert!(!is_srgb(&ColorProfile::new_display_p3().encode().unwrap()));
        assert!(!is_srgb(&ColorProfile::new_adobe_rgb().encode().unwrap()));
        assert!(!is_srgb(b"not a profile"));
    }
}
