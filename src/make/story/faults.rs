//! Gathers every fault of a script, so that one run reports them all.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::support::text::{counted, nearest, quoted};

/// Further faults are only counted.
const LISTED: usize = 200;
/// So many names are listed where none is near.
const MOST_ALTERNATIVES: usize = 24;

pub(super) struct Faults {
    path: PathBuf,
    listed: RefCell<Vec<(usize, String)>>,
    count: Cell<usize>,
}

impl Faults {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), listed: RefCell::default(), count: Cell::new(0) }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// A message with its place.
    pub(super) fn at(&self, line: usize, text: impl Display) -> String {
        format!("{}: line {line}: {text}", self.path.display())
    }

    pub(super) fn add(&self, line: usize, cause: impl Display) {
        if self.count.replace(self.count.get() + 1) < LISTED {
            self.listed.borrow_mut().push((line, cause.to_string()));
        }
    }

    pub(super) fn unknown<'a>(
        &self,
        line: usize,
        kind: &str,
        typed: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) {
        let hint = match (self.count.get() < LISTED)
            .then(|| nearest(typed, known.clone()))
            .flatten()
        {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => match Vec::from_iter(known.take(MOST_ALTERNATIVES + 1)) {
                names if names.is_empty() => "the script declares none".to_owned(),
                names if names.len() > MOST_ALTERNATIVES => "add it, or name another".to_owned(),
                names => format!("use one of {}", names.join(", ")),
            },
        };
        self.add(line, format!("unknown {kind} {}; {hint}", quoted(typed)));
    }

    pub(super) fn count(&self) -> usize {
        self.count.get()
    }

    /// Fails with the whole list, in the script's order, unless it is empty.
    pub(super) fn check(&self) -> Result<()> {
        let (mut listed, count) = (self.listed.borrow_mut(), self.count.get());
        if count == 0 {
            return Ok(());
        }
        listed.sort_by_key(|(line, _)| *line);
        let mut lines = vec![format!("{} has {}", self.path.display(), counted(count, "fault"))];
        lines.extend(listed.iter().map(|(line, cause)| self.at(*line, cause)));
        lines.extend((count > LISTED).then(|| format!("and {} more", count - LISTED)));
        bail!(lines.join("\n"))
    }
}
