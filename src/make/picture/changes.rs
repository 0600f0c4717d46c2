//! Tells the user what was done to their images.

use std::collections::BTreeMap;

use super::Change;
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};

/// One notice for each kind of change, however many files it touched.
#[derive(Default)]
pub(crate) struct Changes(BTreeMap<Change, (String, usize)>);

impl Changes {
    pub(crate) fn note(&mut self, file: &str, changes: &[Change]) {
        for &change in changes {
            self.0.entry(change).or_insert_with(|| (quoted(file), 0)).1 += 1;
        }
    }

    pub(crate) fn report(&self, progress: &dyn Progress) {
        for (change, (first, count)) in &self.0 {
            let others = if *count > 1 {
                format!(" and {}", counted(count - 1, "other frame"))
            } else {
                String::new()
            };
            match change {
                Change::Converted(reason) => progress.notice(&format!("{first}{others}: {reason}, converted to high-quality JPEG")),
                Change::ForeignProfile => progress.warning(&format!(
                    "{first}{others}: the colour profile is not sRGB, but the pixels are shown as sRGB; convert them to keep their colours"
                )),
            }
        }
    }
}
