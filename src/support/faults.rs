//! Gathers every fault of an input file, so that one command reports them all.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::support::text::{counted, nearest, one_line, quoted};

/// The most names that are offered when none is near a mistyped one.
const MOST_ALTERNATIVES: usize = 24;

#[derive(Default)]
pub(crate) struct Faults {
    path: PathBuf,
    /// The most faults that the report lists. Further faults are only counted.
    most_listed: usize,
    /// The words that end the first line of the report.
    consequence: &'static str,
    headings: OnceCell<Vec<String>>,
    listed: RefCell<Vec<Fault>>,
    count: Cell<usize>,
}

struct Fault {
    line: u64,
    column: Option<usize>,
    cause: String,
}

impl Faults {
    pub(crate) fn of_table(path: &Path) -> Self {
        Self { most_listed: 10_000, consequence: ", so no pack was written", ..Self::of_toml(path) }
    }

    pub(crate) fn of_toml(path: &Path) -> Self {
        Self { path: path.to_owned(), most_listed: 200, ..Self::default() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn name_columns(&self, headings: &[String]) {
        self.headings.get_or_init(|| headings.to_vec());
    }

    pub(crate) fn add(&self, line: usize, cause: impl Display) {
        self.push(line as u64, None, cause);
    }

    /// Adds a fault at a table's cell. Lines count from 1, and columns from 0.
    pub(crate) fn add_at_cell(&self, line: u64, column: usize, cause: impl Display) {
        self.push(line, Some(column), cause);
    }

    /// Adds a fault for a name that is none of the `known` ones, with a hint at what was meant.
    pub(crate) fn unknown<'a>(
        &self,
        line: usize,
        kind: &str,
        typed: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) {
        let near = (self.count() < self.most_listed).then(|| nearest(typed, known.clone()));
        let hint = match near.flatten() {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => match Vec::from_iter(known.take(MOST_ALTERNATIVES + 1)) {
                names if names.is_empty() => "the file declares none".to_owned(),
                names if names.len() > MOST_ALTERNATIVES => "add it, or name another".to_owned(),
                names => format!("use one of {}", names.join(", ")),
            },
        };
        self.add(line, format!("unknown {kind} {}; {hint}", quoted(typed)));
    }

    /// Puts the file and the line before a message, and adds no fault.
    pub(crate) fn at(&self, line: usize, text: impl Display) -> String {
        self.describe(&Fault { line: line as u64, column: None, cause: text.to_string() })
    }

    pub(crate) fn count(&self) -> usize {
        self.count.get()
    }

    pub(crate) fn any(&self) -> bool {
        self.count() > 0
    }

    /// Fails with a list of all faults in the file's order, if there are any.
    pub(crate) fn check(&self) -> Result<()> {
        if !self.any() {
            return Ok(());
        }
        let mut listed = self.listed.borrow_mut();
        let count = self.count();
        // The faults of one cell are sorted by their text. Those of one line keep their order.
        listed.sort_by_cached_key(|fault| {
            (fault.line, fault.column.map(|at| (at, fault.cause.clone())))
        });
        let faults = counted(count, "fault");
        let mut lines = vec![format!("{} has {faults}{}", self.path.display(), self.consequence)];
        lines.extend(listed.iter().map(|fault| self.describe(fault)));
        lines.extend((count > listed.len()).then(|| format!("and {} more", count - listed.len())));
        bail!(lines.join("\n"))
    }

    fn push(&self, line: u64, column: Option<usize>, cause: impl Display) {
        if self.count.replace(self.count() + 1) < self.most_listed {
            self.listed.borrow_mut().push(Fault { line, column, cause: cause.to_string() });
        }
    }

    fn describe(&self, Fault { line, column, cause }: &Fault) -> String {
        let column = column.map_or(String::new(), |at| {
            match self.headings.get().and_then(|headings| headings.get(at)) {
                Some(heading) if !heading.is_empty() => {
                    format!(", column {} ({})", at + 1, one_line(heading))
                }
                _ => format!(", column {}", at + 1),
            }
        });
        format!("{}: line {line}{column}: {cause}", self.path.display())
    }
}
