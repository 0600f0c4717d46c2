//! The paper's figures 3, 4 and 5.

use anyhow::Result;

use super::Evaluation;
use super::world::Path;
use crate::pack::Pack;
use crate::study::plot::{Axis, Figure, colour};

const WIDTH: f64 = 960.0;
const STRIP_HEIGHT: f64 = 170.0;

impl Evaluation {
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
            Vec::from_iter(path.spots.iter().map(|spot| self.view.point(&spot.values)))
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

/// The two variables that make a view from above, with their names.
pub(super) struct View([(usize, String); 2]);

impl View {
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
