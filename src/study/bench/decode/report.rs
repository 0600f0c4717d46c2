//! The decode benchmark's figures and verdict: as JSON, text, CSV and a plot.

use serde::Serialize;

use super::samples::{Pass, Sample, Visit};
use crate::study::bench::spread::Spread;
use crate::study::plot::{Axis, Figure, colour};
use crate::support::text::{counted, one_line};

const MOST_POINTS: usize = 600;

#[derive(Serialize)]
pub(crate) struct Report {
    frames: usize,
    /// The figures of the warm pass on all threads.
    #[serde(flatten)]
    first: Figures,
    passes: Vec<Figures>,
    /// The time to decode the frames of all of a state's successors, on all threads. `None` if no state has any.
    tick_ms: Option<Spread>,
    /// The name of the graphics adapter that took the uploads.
    adapter: Option<String>,
    /// False if the evicted frames still came from memory.
    eviction_confirmed: Option<bool>,
    /// The number of large frames that only one thread can decode, for lack of restart markers.
    frames_without_markers: usize,
    verdict: Verdict,
    #[serde(skip)]
    walk: Vec<Visit>,
    #[serde(skip)]
    timed: Vec<Pass>,
}

#[derive(Clone, Serialize)]
struct Figures {
    cache: &'static str,
    threads: usize,
    read_ms: Spread,
    decode_ms: Spread,
    upload_ms: Option<Spread>,
}

#[derive(Serialize)]
struct Verdict {
    /// The highest frame rate that the device holds with nothing cached.
    fps: f64,
    warm_fps: f64,
    pack_fps: f64,
    holds: bool,
}

impl Report {
    /// Each pass on all threads must come before the same pass on one. Returns `None` if there are no samples.
    pub(super) fn new(
        walk: Vec<Visit>,
        timed: Vec<Pass>,
        ticks: &[f64],
        pack_fps: f64,
        adapter: Option<String>,
    ) -> Option<Self> {
        let passes: Vec<_> = timed.iter().map(Pass::figures).collect::<Option<_>>()?;
        let [warm, evicted] =
            [false, true].map(|is_evicted| timed.iter().find(|pass| pass.is_evicted == is_evicted));
        let warm_fps = warm?.highest_rate(&walk)?;
        let fps = evicted?.highest_rate(&walk)?.min(warm_fps);
        let frames_without_markers = warm?.samples.iter().filter(|one| one.lacks_markers).count();
        Some(Self {
            frames: walk.len(),
            first: passes.first()?.clone(),
            passes,
            tick_ms: Spread::of(ticks.iter().copied()),
            adapter,
            eviction_confirmed: evicted?.reached_disk,
            frames_without_markers,
            verdict: Verdict { fps, warm_fps, pack_fps, holds: fps >= pack_fps },
            walk,
            timed,
        })
    }

    pub(crate) fn text(&self) -> String {
        let heading = format!("{}, in milliseconds", counted(self.frames, "frame"));
        let mut lines =
            vec![format!("{heading:30}{:>8}{:>8}{:>8}{:>8}", "p50", "p95", "p99", "max")];
        for (figures, pass) in self.passes.iter().zip(&self.timed) {
            let mut name = pass.name();
            for (stage, spread) in [
                ("read", Some(figures.read_ms)),
                ("decode", Some(figures.decode_ms)),
                ("upload", figures.upload_ms),
            ] {
                lines.extend(spread.map(Spread::figures).map(|[p50, p95, p99, max]| {
                    let name = std::mem::take(&mut name);
                    format!("{name:22}{stage:8}{p50:8.2}{p95:8.2}{p99:8.2}{max:8.2}")
                }));
            }
        }
        lines.extend(self.tick_ms.map(Spread::figures).map(|[p50, p95, p99, max]| {
            format!(
                "{:22}{:8}{p50:8.2}{p95:8.2}{p99:8.2}{max:8.2}",
                "a tick's successors", "decode"
            )
        }));
        lines.push(match &self.adapter {
            Some(adapter) => format!("\nUploads went to {}.", one_line(adapter)),
            None => "\nNo graphics adapter was used, so uploads are not counted.".to_owned(),
        });
        let caveat = match self.eviction_confirmed {
            Some(true) => None,
            Some(false) => {
                Some("The evicted frames still came from memory, so a real disk may be slower.")
            }
            None => Some("This system does not say whether the evicted frames came from the disk."),
        };
        lines.extend(caveat.map(str::to_owned));
        if self.frames_without_markers > 0 {
            let count = self.frames_without_markers;
            lines.push(format!("One thread decoded {count} of the frames, for lack of restart markers. Exporting and importing the pack adds them."));
        }
        let Verdict { fps, warm_fps, pack_fps, holds } = self.verdict;
        let rate = |fps: f64| if fps < 10.0 { (fps * 10.0).floor() / 10.0 } else { fps.floor() };
        lines.push(format!(
            "Verdict: this device holds up to {} fps with this pack ({} once it is cached), which is {} for its {} fps.",
            rate(fps),
            rate(warm_fps),
            if holds { "enough" } else { "not enough" },
            (pack_fps * 100.0).round() / 100.0,
        ));
        lines.join("\n")
    }

    pub(crate) fn csv(&self) -> String {
        let mut text =
            "cache,threads,step,frame,bytes,branches,read_ms,decode_ms,upload_ms\n".to_owned();
        for pass in &self.timed {
            let cache = pass.cache();
            let threads = pass.threads;
            for (step, (visit, sample)) in self.walk.iter().zip(&pass.samples).enumerate() {
                let Visit { frame, branches, .. } = visit;
                let Sample { bytes, read, decode, upload, .. } = sample;
                let upload = upload.map(|time| format!("{time:.4}")).unwrap_or_default();
                text += &format!(
                    "{cache},{threads},{step},{frame},{bytes},{branches},{read:.4},{decode:.4},{upload}\n"
                );
            }
        }
        text
    }

    /// Returns a plot of the latencies, as SVG.
    pub(crate) fn plot(&self) -> String {
        let totals_of = |pass: &Pass| pass.samples.iter().map(Sample::total).collect();
        let totals: Vec<Vec<f64>> = self.timed.iter().map(totals_of).collect();
        let time = Axis::covering("Milliseconds", totals.iter().flatten().copied().chain([0.0]));
        let names: Vec<_> = self.timed.iter().map(Pass::name).collect();
        let group = self.frames.div_ceil(MOST_POINTS);
        let worst = |times: &[f64]| times.iter().copied().fold(0.0, f64::max);
        let mut figure = Figure::new(900.0);
        figure.legend(names.iter().enumerate().map(|(at, name)| (colour(at + 1), name.as_str())));
        let steps = Axis::covering("Step", [0.0, self.frames as f64]);
        let mut panel =
            figure.panel("Read, decode and upload, along the walk", &steps, &time, 260.0);
        for (at, times) in totals.iter().enumerate() {
            let groups = times.chunks(group).enumerate();
            let points = groups.map(|(step, times)| [(step * group) as f64, worst(times)]);
            panel.dots(points, 1.8, colour(at + 1));
        }
        let share = Axis::covering("Percentile", [0.0, 100.0]);
        let mut panel = figure.panel("The same, from fastest to slowest", &share, &time, 260.0);
        for (at, mut times) in totals.into_iter().enumerate() {
            times.sort_by(f64::total_cmp);
            let percentile = |rank: usize| {
                100.0 * ((rank + 1) * group).min(self.frames) as f64 / self.frames as f64
            };
            let groups = times.chunks(group).enumerate();
            let points = groups.map(|(rank, times)| [percentile(rank), worst(times)]);
            panel.line(points, 2.0, colour(at + 1));
        }
        figure.finish()
    }
}

impl Pass {
    fn cache(&self) -> &'static str {
        if self.is_evicted { "evicted" } else { "warm" }
    }

    fn name(&self) -> String {
        format!("{}, {}", self.cache(), counted(self.threads, "thread"))
    }

    fn figures(&self) -> Option<Figures> {
        Some(Figures {
            cache: self.cache(),
            threads: self.threads,
            read_ms: Spread::of(self.samples.iter().map(|sample| sample.read))?,
            decode_ms: Spread::of(self.samples.iter().map(|sample| sample.decode))?,
            upload_ms: Spread::of(self.samples.iter().filter_map(|sample| sample.upload)),
        })
    }

    /// Returns the frame rate that 99% of ticks could hold. A tick reads and decodes all of a state's
    /// successors, and uploads one. Reads overlap decodes, and frames that share a plate pay for it once.
    fn highest_rate(&self, walk: &[Visit]) -> Option<f64> {
        let work = |(stop, Sample { read, decode, upload, patch_alone, .. }): (&Visit, &Sample)| {
            (stop.branches.max(1) - stop.sharing) as f64 * read.max(*decode)
                + stop.sharing as f64 * patch_alone.unwrap_or(read.max(*decode))
                + read.min(*decode)
                + upload.unwrap_or(0.0)
        };
        Some(1000.0 / Spread::of(walk.iter().zip(&self.samples).map(work))?.p99)
    }
}

impl Sample {
    fn total(&self) -> f64 {
        self.read + self.decode + self.upload.unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_allows_for_branching_and_for_the_slower_of_disk_and_decoder() {
        let pass = |is_evicted, read| {
            let samples = vec![Sample {
                bytes: 1,
                lacks_markers: false,
                read,
                decode: 5.0,
                upload: Some(4.0),
                patch_alone: Some(1.0),
            }];
            Pass { is_evicted, threads: 2, samples, reached_disk: Some(true) }
        };
        let report = |sharing| {
            let walk =
                vec![Visit { state: crate::pack::State::START, frame: 0, branches: 3, sharing }];
            Report::new(walk, vec![pass(false, 1.0), pass(true, 12.0)], &[], 30.0, None)
                .unwrap()
                .text()
        };
        assert!(report(2).contains("up to 43 fps with this pack (83 once it is cached)"));
        assert!(report(0).ends_with("up to 22 fps with this pack (50 once it is cached), which is not enough for its 30 fps."));
    }
}
