//! The result of `evaluate`: as JSON, as a table, and as the plots of the paper's figures 3, 4 and 5.

use anyhow::Result;
use serde::Serialize;

use super::dynamics::Path;
use super::measures::Measures;
use crate::pack::Pack;
use crate::study::plot::{Axis, Figure, colour};

const WIDTH: f64 = 960.0;
const STRIP_HEIGHT: f64 = 170.0;

#[derive(Serialize)]
pub(crate) struct Evaluation {
    pub traces: usize,
    pub live: Measures,
    pub packs: Vec<Measures>,
    /// The traces, and then their reconstructions in each pack.
    #[serde(skip)]
    pub(super) paths: Vec<Vec<Path>>,
    #[serde(skip)]
    pub(super) view: Projection,
}

impl Evaluation {
    pub(crate) fn table(&self) -> String {
        let heading = [
            "",
            "states",
            "approx.",
            "jerk",
            "x live",
            "lag",
            "lag 95th",
            "lost taps",
            "latched",
            "drift",
        ]
        .map(str::to_owned);
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain([&self.live].into_iter().chain(&self.packs).map(cells))
            .collect();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let line = |row: &[String; 10]| {
            let figures: String = (1..row.len())
                .map(|column| format!("  {:>1$}", row[column], width(column)))
                .collect();
            format!("{:1$}{figures}", row[0], width(0))
        };
        Vec::from_iter(rows.iter().map(line)).join("\n")
    }

    /// It is apart from the table, whose columns scripts rely on.
    pub(crate) fn lost_taps_at_60(&self) -> String {
        let line = |measures: &Measures| {
            let [lost, latched] = [measures.lost_taps_60, measures.lost_taps_60_with_latch]
                .map(|share| cell(share, percent));
            format!("\n  {}: {lost}, latched {latched}", measures.name)
        };
        let lines: String = [&self.live].into_iter().chain(&self.packs).map(line).collect();
        format!("the table follows each tap for 30 ticks. Lost taps when followed for 60:{lines}")
    }

    /// Each figure's file name and SVG.
    pub(crate) fn plots(&self, packs: &[Pack]) -> Result<[(&'static str, String); 3]> {
        Ok([
            ("tradeoff.svg", self.tradeoff()),
            ("traces.svg", self.traces()),
            ("states.svg", self.states(packs)?),
        ])
    }

    fn tradeoff(&self) -> String {
        let all = || [&self.live].into_iter().chain(&self.packs).enumerate();
        let jerks = all().flat_map(|(_, measures)| &measures.each).map(|point| point[1]);
        let jerk = Axis::covering("RMS jerk (lower is smoother)", jerks.chain([0.0]));
        let lags = all().filter_map(|(_, measures)| measures.lag_p95);
        let mut figure = Figure::new(WIDTH);
        figure.legend(all().map(|(at, measures)| (colour(at), measures.name.as_str())));
        let share =
            Axis::covering("share of approximate edges (lower is more responsive)", [0.0, 1.0]);
        let mut panel =
            figure.panel("Smoothness against responsiveness, for each trace", &share, &jerk, 330.0);
        all().for_each(|(at, measures)| panel.dots(measures.each.iter().copied(), 3.5, colour(at)));
        let lag = Axis::covering(
            "lag in ticks, from the median to the 95th percentile",
            lags.chain([0.0]),
        );
        let mut panel = figure.panel("Smoothness against lag, over all traces", &lag, &jerk, 330.0);
        for (at, measures) in all() {
            if let (Some(median), Some(slowest), Some(jerk)) =
                (measures.lag_median, measures.lag_p95, measures.jerk)
            {
                panel.line([[median, jerk], [slowest, jerk]], 2.0, colour(at));
                panel.dots([[median, jerk]], 6.0, colour(at));
            }
        }
        figure.finish()
    }

    fn traces(&self) -> String {
        let from_above = |path: &Path| {
            Vec::from_iter(path.points.iter().map(|point| self.view.point(&point.values)))
        };
        let [along, across] = self.view.axes(self.paths.iter().flatten().flat_map(from_above));
        let mut figure = Figure::new(WIDTH);
        for (at, (measures, paths)) in
            [&self.live].into_iter().chain(&self.packs).zip(&self.paths).enumerate()
        {
            let mut panel = figure.panel(
                &format!("{}: the traces from above", measures.name),
                &along,
                &across,
                STRIP_HEIGHT,
            );
            paths.iter().for_each(|path| panel.line(from_above(path), 0.7, colour(at)));
        }
        figure.finish()
    }

    fn states(&self, packs: &[Pack]) -> Result<String> {
        let points = |pack: &Pack| {
            pack.states()
                .map(|state| Ok(self.view.point(pack.graph().values(state)?)))
                .collect::<Result<Vec<_>>>()
        };
        let points: Vec<_> = packs.iter().map(points).collect::<Result<_>>()?;
        let [along, across] = self.view.axes(points.iter().flatten().copied());
        let mut figure = Figure::new(WIDTH);
        for (at, (measures, points)) in self.packs.iter().zip(&points).enumerate() {
            let title = format!("{}: all {} states from above", measures.name, points.len());
            figure.panel(&title, &along, &across, STRIP_HEIGHT).density(points, colour(at + 1));
        }
        Ok(figure.finish())
    }
}

fn cell(value: Option<f64>, write: fn(f64) -> String) -> String {
    value.map_or("-".to_owned(), write)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// To three significant digits at least.
fn figure(value: f64) -> String {
    if value == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e7).contains(&value) {
        format!("{value:.0$}", (2.0 - value.log10().floor()).max(0.0) as usize)
    } else {
        format!("{value:.2e}")
    }
}

fn cells(measures: &Measures) -> [String; 10] {
    let lag = |ticks: f64| {
        if ticks > Measures::LONGEST_LAG as f64 {
            format!(">{}", Measures::LONGEST_LAG)
        } else {
            ticks.to_string()
        }
    };
    [
        measures.name.clone(),
        measures.states.map_or("-".to_owned(), |states| states.to_string()),
        cell(measures.approximate_edges, percent),
        cell(measures.jerk, figure),
        cell(measures.jerk_ratio, figure),
        cell(measures.lag_median, lag),
        cell(measures.lag_p95, lag),
        cell(measures.lost_taps, percent),
        cell(measures.lost_taps_with_latch, percent),
        cell(measures.drift, figure),
    ]
}

/// The two variables that make a view from above, with their names.
pub(super) struct Projection([(usize, String); 2]);

impl Projection {
    /// Along the level and across it. A game of one dimension gets another variable as its second.
    pub(super) fn new(game: &crate::make::game::Description) -> Self {
        let position = game.places(&game.position);
        let along = game
            .progress
            .as_ref()
            .and_then(|progress| game.find(&progress.variable).ok())
            .unwrap_or(position[0]);
        let across = position
            .into_iter()
            .chain(0..game.variables.len())
            .find(|&at| at != along)
            .unwrap_or(along);
        Self([along, across].map(|at| (at, game.variables[at].name.clone())))
    }

    fn point(&self, values: &[f64]) -> [f64; 2] {
        [values[self.0[0].0], values[self.0[1].0]]
    }

    fn axes(&self, points: impl Iterator<Item = [f64; 2]> + Clone) -> [Axis; 2] {
        [0, 1].map(|axis| Axis::covering(&self.0[axis].1, points.clone().map(|point| point[axis])))
    }
}
