//! The plots of the paper's figures 3, 4 and 5, and a plot of where a graph diverges from its game.

use anyhow::Result;

use super::divergence::Divergence;
use super::evaluation::Evaluation;
use crate::pack::{Outcome, Pack};
use crate::study::plot::{Axis, Figure, colour};

const WIDTH: f64 = 960.0;
const STRIP_HEIGHT: f64 = 170.0;

impl Evaluation {
    /// Returns each figure's file name and SVG.
    pub(crate) fn plots(&self, packs: &[Pack]) -> Result<[(&'static str, String); 4]> {
        Ok([
            ("tradeoff.svg", self.tradeoff()),
            ("traces.svg", self.traces()),
            ("states.svg", self.states(packs)?),
            ("agreement.svg", self.divergences()),
        ])
    }

    fn tradeoff(&self) -> String {
        let all = || self.all().enumerate();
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
        let from_above = |path| self.view.path(path);
        let [along, across] = self.view.axes(self.paths.iter().flatten().flat_map(from_above));
        let mut figure = Figure::new(WIDTH);
        for (at, (measures, paths)) in self.all().zip(&self.paths).enumerate() {
            let title = format!("{}: the traces from above", measures.name);
            let mut panel = figure.panel(&title, &along, &across, STRIP_HEIGHT);
            paths.iter().for_each(|path| panel.line(from_above(path), 0.7, colour(at)));
        }
        figure.finish()
    }

    fn states(&self, packs: &[Pack]) -> Result<String> {
        let points = |pack: &Pack| {
            pack.graph()
                .all_or_sample()
                .map(|state| Ok(self.view.point(&pack.graph().values(state)?)))
                .collect::<Result<Vec<_>>>()
        };
        let points: Vec<_> = packs.iter().map(points).collect::<Result<_>>()?;
        let [along, across] = self.view.axes(points.iter().flatten().copied());
        let mut figure = Figure::new(WIDTH);
        for (at, (measures, points)) in self.packs.iter().zip(&points).enumerate() {
            let which = if packs[at].graph().parts().is_some() { "a sample of" } else { "all" };
            let title = format!("{}: {which} {} states from above", measures.name, points.len());
            figure.panel(&title, &along, &across, STRIP_HEIGHT).density(points, colour(at + 1));
        }
        Ok(figure.finish())
    }

    fn divergences(&self) -> String {
        let from_above = |path| self.view.path(path);
        let attempts = self.divergences.iter().flatten().flat_map(|each| [&each.live, &each.graph]);
        let [along, across] = self.view.axes(attempts.chain(&self.paths[0]).flat_map(from_above));
        let mut figure = Figure::new(WIDTH);
        let keys = ["live", "graph", "where they part", "a loss"];
        figure.legend(keys.into_iter().zip([0, 1, 3, 2]).map(|(key, at)| (colour(at), key)));
        for (measures, divergences) in self.packs.iter().zip(&self.divergences) {
            let title = match divergences.len() {
                0 => format!("{}: no attempt disagrees", measures.name),
                _ => format!("{}: the first attempts that disagree, from above", measures.name),
            };
            let mut panel = figure.panel(&title, &along, &across, 1.5 * STRIP_HEIGHT);
            for Divergence { live, graph, tick } in divergences {
                for (series, path) in [live, graph].into_iter().enumerate() {
                    let points = from_above(path);
                    let has_lost = path.end().outcome == Some(Outcome::Lose);
                    panel.line(points[*tick..].iter().copied(), 0.8, colour(series));
                    panel.dots(points.last().copied().filter(|_| has_lost), 4.0, colour(2));
                }
                panel.dots([self.view.point(&live.at(*tick).values)], 4.0, colour(3));
            }
        }
        figure.finish()
    }
}
