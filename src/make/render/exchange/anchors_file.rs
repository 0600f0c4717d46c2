//! Reads the table of anchors that comes with the images of a layered import.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::make::render::PixelAnchors;
use crate::make::table::header;
use crate::make::table::numbers::{Style, is_missing};
use crate::support::faults::Faults;
use crate::support::text::quoted;
use crate::support::text::records::{HeaderMatch, Record, Records};

const HEADINGS: [&str; 6] = ["number", "figure_x", "figure_y", "depth", "light_x", "light_y"];

/// Adds a table's rows to `anchors`, by their numbers. Other columns, and rows with only a number, are ignored, so
/// the table may be the to-do list with five more columns. If it has faults, the error lists them all.
pub(super) fn read(path: &Path, anchors: &mut HashMap<u64, PixelAnchors>) -> Result<()> {
    let name = || path.display().to_string();
    let mut records = open(path).with_context(name)?;
    let headings = Vec::from_iter(records.header.cells().map(header::clean));
    let faults = Faults::of_toml(path);
    faults.name_columns(&headings);
    let columns = columns_of(&headings, records.header.line).with_context(name)?;
    let mut record = Record::default();
    let mut style = Style::new(records.separator);
    while records.read(&mut record).with_context(name)? {
        for &column in &columns {
            style.learn(record.cell(column));
        }
    }

    let mut records = open(path).with_context(name)?;
    while records.read(&mut record).with_context(name)? {
        if columns[1..].iter().all(|&column| is_missing(record.cell(column))) {
            continue;
        }
        let fault = |column: usize, cause: String| faults.add_at_cell(record.line, column, cause);
        let value = |column: usize| {
            let cell = record.cell(column);
            let is_in_range = |value: f64| match (value as f32).is_finite() {
                true => Ok(value),
                false => Err(format!("{} is too large", quoted(cell))),
            };
            style.parse(cell).and_then(is_in_range).map_err(|cause| fault(column, cause)).ok()
        };
        if let Some((column, _)) =
            (0..).zip(record.cells()).skip(headings.len()).find(|(_, cell)| !cell.is_empty())
        {
            fault(column, "it lies past the last heading; a decimal comma needs quotes".to_owned());
            continue;
        }
        let [Some(number), Some(x), Some(y), Some(depth), Some(light_x), Some(light_y)] =
            columns.map(value)
        else {
            continue;
        };
        let [figure, light] = [[x, y], [light_x, light_y]].map(|point| point.map(|at| at as f32));
        let row = PixelAnchors { figure, depth: depth as f32, light };
        if number < 0.0 || number.fract() != 0.0 {
            fault(columns[0], format!("{number} is no number of the to-do list"));
        } else if anchors.insert(number as u64, row).is_some_and(|earlier| earlier != row) {
            fault(columns[0], format!("an earlier row gives other anchors for {number}"));
        }
    }
    faults.check()?;
    ensure!(
        anchors.is_empty() || anchors.values().any(|row| row.depth >= 0.0),
        "{}: every depth is below zero, but a depth is a distance in front of the camera",
        name()
    );
    let is_share = |row: &PixelAnchors| row.figure.iter().all(|at| (0.0..=1.0).contains(at));
    ensure!(
        anchors.is_empty() || !anchors.values().all(is_share),
        "{}: every figure lies between 0 and 1, but places are in pixels from the top left",
        name()
    );
    Ok(())
}

fn open(path: &Path) -> Result<Records> {
    ensure!(path.metadata()?.is_file(), "is not a plain file");
    let wanted = format!("a line with the columns {}", HEADINGS.join(","));
    Records::open(path, &wanted, |line| {
        let known = line.cells().filter(|cell| HEADINGS.contains(&&*header::clean(cell)));
        if known.count() > HEADINGS.len() / 2 { HeaderMatch::Whole } else { HeaderMatch::Nothing }
    })
}

/// Returns the column of each of `HEADINGS`.
fn columns_of(headings: &[String], line: u64) -> Result<[usize; HEADINGS.len()]> {
    let mut columns = [0; HEADINGS.len()];
    for (column, wanted) in columns.iter_mut().zip(HEADINGS) {
        let mut found = (0..headings.len()).filter(|&at| headings[at] == wanted);
        *column = found
            .next()
            .with_context(|| format!("line {line}: the header has no column {wanted}"))?;
        ensure!(found.next().is_none(), "line {line}: the header has two columns {wanted}");
    }
    Ok(columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<HashMap<u64, PixelAnchors>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut anchors = HashMap::new();
        read(file.path(), &mut anchors).map(|()| anchors).map_err(|cause| format!("{cause:#}"))
    }

    #[test]
    fn a_spreadsheet_reads_as_a_plain_table_does_and_every_fault_is_placed() {
        let header = HEADINGS.join(",");
        let wanted = PixelAnchors { figure: [1.5, -2.0], depth: 3.125, light: [4.0, 5.0] };
        for text in [
            &format!("{header}\n1200,1.5,-2,3.125,4,5\n"),
            "Shot 4\r\nMake;Depth;Number;Figure X;Figure Y;Light X;Light Y\r\nplate;;12\r\n;3,125;1200;1,5;-2;4;5\r\n",
        ] {
            assert_eq!(read_text(text), Ok(HashMap::from([(1200, wanted)])));
        }
        for (rows, cause) in [
            ("7,1,2,,4,5", "line 2, column 4 (depth): \"\" is not a number"),
            ("7,1e99,2,3,4,5", "column 2 (figure_x): \"1e99\" is too large"),
            ("7.5,1,2,3,4,5", "7.5 is no number of the to-do list"),
            ("7,1,5,2,3,4,5", "column 7: it lies past the last heading"),
            ("7,1,2,3,4,5\n7,1,2,3,4,6", "line 3, column 1 (number): an earlier row"),
            ("7,0.5,0.25,3,0.5,0.75", "places are in pixels"),
            ("7,1,2,-3,4,5", "every depth is below zero"),
        ] {
            let message = read_text(&format!("{header}\n{rows}\n")).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
        assert!(
            read_text(&header.replace("light_y", "y")).unwrap_err().contains("no column light_y")
        );
    }
}
