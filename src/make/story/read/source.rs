//! The script's TOML values. Each knows its line, and notes a fault if it has the wrong type or range.

use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, bail};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::repair::repair;
use crate::make::faults::Faults;
use crate::make::story::script::NamedFile;
use crate::support::progress::Progress;
use crate::support::text::{Lines, composed, quoted};

/// For any time in a script.
pub(super) const SECONDS: RangeInclusive<f64> = 0.0..=86_400.0;
const LONGEST_TEXT: usize = 2000;
const LARGEST_SCRIPT: u64 = 16 << 20;

pub(super) struct Source<'a> {
    text: String,
    line_starts: Vec<usize>,
    pub faults: &'a Faults,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    source: &'a Source<'a>,
    /// The key of this value, or of the list that it is in.
    pub key: &'a str,
    pub line: usize,
    value: &'a DeValue<'a>,
}

/// Its entries are in the script's order.
#[derive(Default)]
pub(super) struct Table<'a>(pub Vec<Value<'a>>);

impl<'a> Source<'a> {
    pub(super) fn read(faults: &'a Faults, progress: &dyn Progress) -> Result<Self> {
        let read = || {
            let file = std::io::Read::take(std::fs::File::open(faults.path())?, LARGEST_SCRIPT + 1);
            if file.get_ref().metadata()?.len() > LARGEST_SCRIPT {
                bail!("it is past the limit of 16 MiB");
            }
            let mut lines = Lines::new(file)?;
            let text = repair(&lines.read_rest()?);
            if let Some(note) = lines.encoding_note() {
                progress.notice(&format!("{}: {note}", faults.path().display()));
            }
            crate::support::text::check_toml_depth(&text).map_err(anyhow::Error::msg)?;
            Ok(text)
        };
        let text = read().with_context(|| faults.path().display().to_string())?;
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Ok(Self { text, line_starts, faults })
    }

    pub(super) fn parse(&self) -> Result<DeValue<'_>> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let line = self.line(error.span().unwrap_or_default());
            let shown = quoted(self.text.lines().nth(line - 1).unwrap_or_default().trim());
            let cause = error.message().trim_end_matches('.');
            anyhow::Error::msg(self.faults.at(line, format!("{cause}, in {shown}")))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub(super) fn root(&'a self, value: &'a DeValue<'a>) -> Value<'a> {
        Value { source: self, key: "the script", line: 1, value }
    }

    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_starts.partition_point(|&start| start <= span.start)
    }
}

impl<'a> Value<'a> {
    pub(super) fn fault(self, cause: impl std::fmt::Display) {
        self.source.faults.add(self.line, cause);
    }

    fn expect<T>(self, found: Option<T>, wanted: &str) -> Option<T> {
        if found.is_none() {
            self.fault(format!("{} must be {wanted}", crate::support::text::one_line(self.key)));
        }
        found
    }

    pub(super) fn text(self) -> Option<&'a str> {
        self.expect(self.value.as_str(), "text in quotes")
    }

    /// As text, but `goto = 2` names the scene `[scenes.2]`.
    pub(super) fn name(self) -> Option<&'a str> {
        self.value.as_integer().map(|number| number.as_str()).or_else(|| self.text())
    }

    /// A number or text, for a parser of its own.
    pub(super) fn spelling(self) -> Option<&'a str> {
        self.value.as_float().map(|number| number.as_str()).or_else(|| self.name())
    }

    pub(super) fn is_table(self) -> bool {
        self.value.is_table()
    }

    pub(super) fn as_truth(self) -> Option<bool> {
        self.value.as_bool()
    }

    pub(super) fn truth(self) -> Option<bool> {
        self.expect(self.as_truth(), "true or false")
    }

    fn as_whole(self) -> Option<i64> {
        self.value
            .as_integer()
            .and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok())
    }

    pub(super) fn whole(self, range: RangeInclusive<i64>) -> Option<i64> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.expect(self.as_whole().filter(|number| range.contains(number)), &wanted)
    }

    pub(super) fn number(self, range: RangeInclusive<f64>) -> Option<f64> {
        let float = self.value.as_float().and_then(|number| number.as_str().parse().ok());
        let number = float.or(self.as_whole().map(|number| number as f64));
        let wanted = format!("a number from {} to {}, with no quotes", range.start(), range.end());
        self.expect(number.filter(|number| range.contains(number)), &wanted)
    }

    /// A lone value is a list of one.
    pub(super) fn items(self) -> Vec<Self> {
        let item = |item: &'a Spanned<DeValue<'a>>| Self {
            line: self.source.line(item.span()),
            value: item.get_ref(),
            ..self
        };
        self.value.as_array().map_or(vec![self], |items| items.iter().map(item).collect())
    }

    pub(super) fn table(self) -> Table<'a> {
        let table = self.expect(self.value.as_table(), "a table of keys and values");
        let mut entries = Vec::from_iter(table.into_iter().flat_map(|table| table.iter()));
        entries.sort_by_key(|(key, _)| key.span().start);
        let entry =
            |(key, value): (&'a Spanned<toml::de::DeString<'a>>, &'a Spanned<DeValue<'a>>)| Self {
                key: key.get_ref(),
                line: self.source.line(key.span()),
                value: value.get_ref(),
                ..self
            };
        Table(entries.into_iter().map(entry).collect())
    }

    /// A table that may have only these keys.
    pub(super) fn record(self, keys: &[&[&'static str]]) -> Table<'a> {
        let (mut table, known) = (self.table(), keys.iter().flat_map(|keys| keys.iter().copied()));
        table.0.retain(|entry| {
            let is_known = known.clone().any(|key| key == entry.key);
            if !is_known {
                self.source.faults.unknown(entry.line, "key", entry.key, known.clone());
            }
            is_known
        });
        table
    }
}

impl<'a> Table<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Value<'a>> {
        self.0.iter().copied().find(|entry| entry.key == key)
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key).and_then(Value::truth) == Some(true)
    }

    pub(super) fn items(&self, key: &str) -> Vec<Value<'a>> {
        self.get(key).map_or(Vec::new(), Value::items)
    }

    pub(super) fn entries(&self, key: &str) -> Vec<Value<'a>> {
        self.get(key).map_or(Vec::new(), |value| value.table().0)
    }
}

/// A path, with forward slashes.
pub(super) fn file(value: Value) -> Option<NamedFile> {
    Some(NamedFile {
        name: crate::support::text::trim(value.text()?).replace('\\', "/"),
        line: value.line,
    })
}

/// Notes a fault unless at most one of the keys is there. Gives the first.
pub(super) fn one_of<'a>(table: &Table<'a>, keys: &[&str]) -> Option<Value<'a>> {
    let is_given = |entry: &&Value| keys.contains(&entry.key) && entry.as_truth() != Some(false);
    let mut given = table.0.iter().filter(is_given).copied();
    let first = given.next()?;
    given.for_each(|other| {
        other.fault(format!("{} and {} cannot both be given; remove one", first.key, other.key))
    });
    Some(first)
}

/// Text that is drawn on a card or a prompt.
pub(super) fn shown_text(value: Value) -> Option<String> {
    let text = value.text()?;
    if text.chars().count() > LONGEST_TEXT {
        value.fault(format!(
            "{} is past the limit of {LONGEST_TEXT} letters; split the scene",
            value.key
        ));
        return None;
    }
    // A font has whole letters, and macOS may save an accent apart from its letter.
    Some(composed(text.trim()))
}
