//! Parses numbers as spreadsheets write them, with a decimal point or a decimal comma.

use crate::support::text::quoted;

/// The decimal marks that a table is seen to use. They settle what "1,234" and "1.234" mean.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    point: bool,
    comma: bool,
    /// True if semicolons separate the cells, as is usual where the decimal mark is a comma.
    semicolons: bool,
}

impl Style {
    pub(crate) fn new(separator: char) -> Self {
        Self { semicolons: separator == ';', ..Self::default() }
    }

    /// Takes note of a cell's decimal mark. Returns whether it holds a number at all.
    pub(crate) fn learn(&mut self, cell: &str) -> bool {
        match (read(cell, '.'), read(cell, ',')) {
            (Some(_), None) => self.point = true,
            (None, Some(_)) => self.comma = true,
            (None, None) => return false,
            (Some(_), Some(_)) => {}
        }
        true
    }

    pub(crate) fn parse(self, cell: &str) -> Result<f64, String> {
        let (with_point, with_comma) = match (read(cell, '.'), read(cell, ',')) {
            (None, None) => return Err(format!("{} is not a number", quoted(cell))),
            (Some(with_point), Some(with_comma)) if with_point != with_comma => {
                (with_point, with_comma)
            }
            (Some(value), _) | (_, Some(value)) => return Ok(value),
        };
        match (self.point, self.comma, cell.contains(',')) {
            (_, false, false) => Ok(with_point),
            (true, false, true) if !self.semicolons => Ok(with_point),
            (false, true, true) => Ok(with_comma),
            (false, false, true) if self.semicolons => Ok(with_comma),
            _ => Err(format!(
                "{} may mean {with_point} or {with_comma}; use one decimal mark throughout, and no thousands separator",
                quoted(cell)
            )),
        }
    }
}

/// True for a cell with no value. NumPy writes NaN where a spreadsheet leaves the cell empty.
pub(crate) fn is_missing(cell: &str) -> bool {
    cell.is_empty() || cell.eq_ignore_ascii_case("nan")
}

/// Returns the cell's value if `mark` is the decimal mark. The other marks and spaces may group thousands.
pub(super) fn read(cell: &str, mark: char) -> Option<f64> {
    if let Ok(value) = cell.parse::<f64>() {
        if mark == '.' || !cell.contains('.') {
            return value.is_finite().then_some(value);
        }
    } else if !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (cell, exponent) =
        cell.strip_suffix('%').map_or((cell, ""), |number| (number.trim_end(), "e-2"));
    let (sign, digits) = match cell.strip_prefix(['-', '\u{2212}']) {
        Some(digits) => ("-", digits),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (whole, fraction) =
        digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> =
        whole.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']).collect();
    let leads = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    let three_digits =
        |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    if groups.len() > 1 && !(leads && groups[1..].iter().all(three_digits)) {
        return None;
    }
    let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
    let plain = format!("{sign}{}{fraction}{exponent}", groups.concat());
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(separator: char, others: &[&str], cell: &str) -> Result<f64, String> {
        let mut style = Style::new(separator);
        others.iter().for_each(|other| assert!(style.learn(other)));
        style.parse(cell)
    }

    #[test]
    fn spellings_with_one_meaning() {
        for (cell, value) in [
            ("0.5", 0.5),
            ("0,5", 0.5),
            ("0,125", 0.125),
            ("\u{2212}1,5E-03", -0.0015),
            ("1.234,5", 1234.5),
            ("1,234.5", 1234.5),
            ("1 234", 1234.0),
            ("1,234,567", 1_234_567.0),
            ("12.3 %", 0.123),
            ("+7", 7.0),
        ] {
            assert_eq!(parse(',', &[], cell), Ok(value), "{cell}");
        }
        for cell in
            ["", "-", "%", "nan", "inf", "1e999", "1,2,3", "1.2.3", "12 34", "0x10", "--1", "3 m"]
        {
            assert!(parse(',', &[], cell).is_err(), "{cell}");
        }
    }

    #[test]
    fn the_rest_of_the_table_settles_three_digits_after_a_mark() {
        assert_eq!(parse(',', &[], "1.234"), Ok(1.234));
        assert_eq!(parse(';', &[], "1.234"), Ok(1.234));
        assert_eq!(parse(';', &[], "1,234"), Ok(1.234));
        assert_eq!(parse('\t', &["0,5"], "1,234"), Ok(1.234));
        assert_eq!(parse(',', &["0.5"], "1,234"), Ok(1234.0));
        assert!(parse(',', &[], "1,234").unwrap_err().contains("may mean 1234 or 1.234"));
        assert!(parse(';', &["0,5"], "1.234").is_err());
        assert!(parse(';', &["1.5"], "1,234").is_err());
    }

    #[test]
    fn any_float_reads_back_exactly_with_either_mark() {
        let mut random = fastrand::Rng::with_seed(2);
        for value in
            (0..5000).map(|_| f64::from_bits(random.u64(..))).filter(|value| value.is_finite())
        {
            let text = format!("{value:?}");
            assert_eq!(parse(',', &[], &text), Ok(value));
            assert_eq!(parse(';', &[], &text.replace('.', ",")), Ok(value));
        }
    }
}
