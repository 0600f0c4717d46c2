//! Frame rates as exact ratios, and their spellings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serializer};

/// States shown per second, as an exact ratio such as 30000/1001.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameRate {
    numerator: u32,
    denominator: u32,
}

impl FrameRate {
    pub(crate) const DEFAULT: Self = Self { numerator: 30, denominator: 1 };

    /// The ratio in lowest terms: ticks, and the seconds that they take.
    pub fn ratio(self) -> (u32, u32) {
        (self.numerator, self.denominator)
    }

    /// Ticks per second, rounded to the nearest float.
    pub fn per_second(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }

    pub(crate) fn tick_seconds(self) -> f64 {
        f64::from(self.denominator) / f64::from(self.numerator)
    }

    /// Counts the whole units of a faster clock that pass in `ticks`, exactly, so that sound never drifts.
    pub(crate) fn units_in(self, ticks: u64, units_per_second: u32) -> u64 {
        let units = u128::from(ticks) * u128::from(units_per_second) * u128::from(self.denominator);
        (units / u128::from(self.numerator)) as u64
    }

    /// The fewest ticks that cover `time`.
    pub(crate) fn ticks_covering(self, time: Duration) -> u32 {
        let scaled = time.as_nanos() * u128::from(self.numerator);
        let ticks = scaled.div_ceil(u128::from(self.denominator) * 1_000_000_000);
        ticks.try_into().unwrap_or(u32::MAX)
    }

    fn new(numerator: u32, denominator: u32) -> Option<Self> {
        let mut divisor = numerator;
        let mut rest = denominator;
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let rate =
            Self { numerator: numerator.checked_div(divisor)?, denominator: denominator / divisor };
        (0.1..=1000.0).contains(&rate.per_second()).then_some(rate)
    }

    /// Converts a decimal rate. One such as 29.97 or 23.98 stands for the exact television rate.
    fn from_decimal(rate: f64) -> Option<Self> {
        let is_meant = |&whole: &u32| (f64::from(whole) / 1.001 - rate).abs() < 0.005;
        match [24, 30, 48, 60, 120].into_iter().find(is_meant) {
            Some(whole) => Self::new(whole * 1000, 1001),
            None => Self::new((rate * 1000.0).round() as u32, 1000),
        }
    }
}

impl FromStr for FrameRate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || match text.split_once('/') {
            Some((ticks, seconds)) => {
                Self::new(ticks.trim().parse().ok()?, seconds.trim().parse().ok()?)
            }
            None => Self::from_decimal(text.trim().replace(',', ".").parse().ok()?),
        };
        parse().ok_or_else(|| {
            "a frame rate is a number from 0.1 to 1000, or a ratio such as 30000/1001".to_owned()
        })
    }
}

impl fmt::Display for FrameRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.denominator {
            1 => write!(f, "{}", self.numerator),
            _ => write!(f, "{}/{}", self.numerator, self.denominator),
        }
    }
}

/// How the manifest spells a rate: a whole number where it is one, and otherwise a string.
pub(super) mod in_manifest {
    use super::*;

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a frame rate is a number, or a ratio such as \"30000/1001\"")]
    enum Spelling {
        Whole(u32),
        Decimal(f64),
        Text(String),
    }

    pub(crate) fn serialize<S: Serializer>(
        rate: &FrameRate,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match rate.ratio() {
            (whole, 1) => serializer.serialize_u32(whole),
            _ => serializer.serialize_str(&rate.to_string()),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<FrameRate, D::Error> {
        let text = match Spelling::deserialize(input)? {
            Spelling::Whole(rate) => rate.to_string(),
            Spelling::Decimal(rate) => rate.to_string(),
            Spelling::Text(text) => text,
        };
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        for (text, ratio) in [
            ("30", (30, 1)),
            ("60/2", (30, 1)),
            ("12,5", (25, 2)),
            ("29.97", (30000, 1001)),
            ("23.98", (24000, 1001)),
            ("30000/1001", (30000, 1001)),
        ] {
            assert_eq!(text.parse::<FrameRate>().unwrap().ratio(), ratio, "{text}");
        }
        for text in ["", "0", "-30", "1/0", "0/0", "nan", "inf", "1e9", "fast"] {
            assert!(text.parse::<FrameRate>().is_err(), "{text}");
        }
    }

    #[test]
    fn television_rates_keep_exact_time() {
        let rate: FrameRate = "30000/1001".parse().unwrap();
        assert_eq!(rate.units_in(30_000_000, 48_000), 1_001_000 * 48_000);
        assert_eq!(rate.ticks_covering(Duration::from_millis(500)), 15);
    }
}
