//! Chooses the frame rate of a story that states none, from the rates of its clips.

use crate::pack::FrameRate;

/// The lowest rate that is chosen. A slower story would see presses late, so slow clips repeat their pictures.
const SLOWEST_STORY: f64 = 23.9;
/// The highest rate to which clips of different rates may raise a story. An ordinary display shows no more.
const FASTEST_SHARED: f64 = 60.1;
/// Rates that differ by this share count as one, as 29.97 and 30 do.
const SAME_RATE: f64 = 0.0011;
/// A story's rate may be this share below the mean rate of a clip with uneven pictures.
const UNEVEN_SLACK: f64 = 0.02;

/// How fast a clip's pictures come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pace {
    /// The pictures come at this rate, and would stutter at any but a multiple of it.
    Even(FrameRate),
    /// The pictures keep no exact rate. The value is their mean number in a second.
    Uneven(f64),
}

impl Pace {
    /// Judges a clip's pace from the time of each picture and the rates that its file states, the likeliest
    /// first. A lone picture has no pace.
    pub(super) fn of(starts: &[f64], stated: &[FrameRate]) -> Option<Self> {
        let gaps = Vec::from_iter(starts.windows(2).map(|pair| pair[1] - pair[0]));
        let span = Some(gaps.iter().sum::<f64>()).filter(|span| *span > 0.0)?;
        // A phone's times jitter and a screen capture holds some pictures, yet both have a rate.
        let fits = |rate: &FrameRate| {
            let ticks = gaps.iter().map(|gap| gap * rate.per_second());
            let single = Vec::from_iter(ticks.filter(|ticks| (0.5..1.5).contains(ticks)));
            let mean = single.iter().sum::<f64>() / single.len() as f64;
            4 * single.len() >= 3 * gaps.len() && (mean - 1.0).abs() < 0.03
        };
        let mean_rate = gaps.len() as f64 / span;
        Some(stated.iter().copied().find(fits).map_or(Self::Uneven(mean_rate), Self::Even))
    }
}

/// Returns the rate at which every even clip plays evenly and no clip has to leave pictures out, or `None` if
/// the clips have no such rate.
pub(super) fn shared_rate(paces: &[Pace]) -> Option<FrameRate> {
    let mut even = Vec::new();
    let mut least = SLOWEST_STORY;
    for pace in paces {
        match *pace {
            Pace::Even(rate) => even.push(rate),
            Pace::Uneven(mean) => {
                least = least.max(mean.min(FASTEST_SHARED) * (1.0 - UNEVEN_SLACK))
            }
        }
    }
    let fastest = even.iter().copied().max_by(|a, b| a.per_second().total_cmp(&b.per_second()));
    let suits_all = |shared: &FrameRate| {
        even.iter().all(|rate| {
            let ticks = shared.per_second() / rate.per_second();
            (ticks / ticks.round() - 1.0).abs() < SAME_RATE
        })
    };
    let fastest = fastest.unwrap_or(FrameRate::DEFAULT);
    let most = fastest.per_second().max(FASTEST_SHARED);
    let common = multiples(fastest).take_while(|rate| rate.per_second() <= most).find(suits_all)?;
    let distance = |rate: &FrameRate| (rate.per_second() - FrameRate::DEFAULT.per_second()).abs();
    multiples(common)
        .filter(|rate| rate.per_second() >= least)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// Returns the rate, twice the rate, and so on, up to the highest that a pack can have.
fn multiples(rate: FrameRate) -> impl Iterator<Item = FrameRate> {
    let (ticks, seconds) = rate.ratio();
    (1_u64..).map_while(move |times| format!("{}/{seconds}", times * u64::from(ticks)).parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(text: &str) -> FrameRate {
        text.parse().unwrap()
    }

    #[test]
    fn clips_share_the_lowest_rate_that_plays_them_all_evenly() {
        for (clips, wanted) in [
            ("", Some("30")),
            ("25", Some("25")),
            ("23.976 23.976", Some("24000/1001")),
            ("120", Some("120")),
            ("25 50", Some("50")),
            ("29.97 30", Some("30")),
            ("12 30", Some("60")),
            ("12", Some("24")),
            ("1 15", Some("30")),
            ("24 25", None),
            ("24 30", None),
        ] {
            let paces = Vec::from_iter(clips.split_whitespace().map(rate).map(Pace::Even));
            assert_eq!(shared_rate(&paces), wanted.map(rate), "{clips}");
        }
        assert_eq!(shared_rate(&[Pace::Uneven(9.0)]), Some(rate("30")));
        assert_eq!(shared_rate(&[Pace::Uneven(47.0)]), Some(rate("60")));
        assert_eq!(shared_rate(&[Pace::Uneven(33.0), Pace::Even(rate("25"))]), Some(rate("50")));
    }

    #[test]
    fn a_stated_rate_is_believed_only_if_the_pictures_keep_it() {
        let mut random = fastrand::Rng::with_seed(3);
        let jittery = Vec::from_iter((0..99).map(|at| (f64::from(at) + 0.3 * random.f64()) / 25.0));
        let pace = Pace::of(&jittery, &["50", "30", "25"].map(rate));
        assert_eq!(pace, Some(Pace::Even(rate("25"))));
        assert_eq!(Pace::of(&[0.0, 0.1, 1.0], &[rate("10")]), Some(Pace::Uneven(2.0)));
        assert_eq!(Pace::of(&[0.0], &[rate("10")]), None);
    }
}
