//! Plain charts, stacked one above another. They are SVG, written directly, so need no font or drawing library.

use std::collections::BTreeMap;

const LEFT: f64 = 70.0;
const RIGHT: f64 = 20.0;
const TITLE_HEIGHT: f64 = 34.0;
const AXIS_HEIGHT: f64 = 42.0;

/// Returns one of Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) fn colour(series: usize) -> &'static str {
    ["#333333", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"][series % 7]
}

pub(super) struct Axis {
    label: String,
    least: f64,
    most: f64,
    /// Names that label the values 0, 1, 2 and so on, in place of numbers.
    rows: Option<Vec<String>>,
}

impl Axis {
    pub(super) fn covering(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let range =
            values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value));
        let (least, most) = range.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let margin = if most > least { 0.03 * (most - least) } else { 1.0 };
        Self { label: label.to_owned(), least: least - margin, most: most + margin, rows: None }
    }

    pub(super) fn of_rows(names: Vec<String>) -> Self {
        Self { label: String::new(), least: -1.0, most: names.len() as f64, rows: Some(names) }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.least) / (self.most - self.least)
    }

    /// Returns up to about `count` round numbers on the axis, each with its label.
    fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        if let Some(rows) = &self.rows {
            return (0..).map(f64::from).zip(rows.iter().cloned()).collect();
        }
        let rough = (self.most - self.least) / count;
        let unit = 10f64.powf(rough.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|times| times * unit);
        let step = steps.find(|&step| step >= rough).unwrap_or(10.0 * unit);
        let first = (self.least / step).ceil();
        let decimals = -step.log10().floor() as usize;
        let values = (0..=count as u32).map(move |at| (first + f64::from(at)) * step + 0.0);
        let label = |value: f64| {
            let digits = (value.abs().log10().floor() - step.log10().floor()) as usize;
            let plain = format!("{value:.decimals$}");
            let scientific = format!("{value:.digits$e}");
            let scientific = if value == 0.0 { "0".to_owned() } else { scientific };
            if plain.len() > 7 && scientific.len() < plain.len() { scientific } else { plain }
        };
        values.take_while(|&value| value <= self.most).map(|value| (value, label(value))).collect()
    }
}

pub(super) struct Figure {
    left: f64,
    width: f64,
    height: f64,
    body: String,
}

pub(super) struct Panel<'a> {
    body: &'a mut String,
    axes: [&'a Axis; 2],
    left: f64,
    bottom: f64,
    size: [f64; 2],
}

impl Figure {
    pub(super) fn new(width: f64) -> Self {
        Self { left: LEFT, width, height: 0.0, body: String::new() }
    }

    /// Sets the width of the left margin, which holds the names of rows.
    pub(super) fn with_margin(self, left: f64) -> Self {
        Self { left, ..self }
    }

    pub(super) fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let mut x = self.width;
        for (colour, name) in entries {
            let width = 36.0 + 7.5 * name.chars().count() as f64;
            if x + width > self.width {
                x = self.left;
                self.height += 22.0;
            }
            let [cx, cy] = [x + 5.0, self.height - 4.0];
            self.body += &format!(r#"<circle cx="{cx}" cy="{cy}" r="5" fill="{colour}"/>"#);
            self.body += &text([x + 15.0, self.height], "", name);
            x += width;
        }
    }

    pub(super) fn panel<'a>(
        &'a mut self,
        title: &str,
        across: &'a Axis,
        up: &'a Axis,
        height: f64,
    ) -> Panel<'a> {
        let left = self.left;
        let top = self.height + TITLE_HEIGHT;
        let width = self.width - left - RIGHT;
        let bottom = top + height;
        self.height = bottom + AXIS_HEIGHT;
        let body = &mut self.body;
        *body += &text([left, top - 8.0], r#"font-weight="bold""#, title);
        for (value, label) in across.ticks(12.0) {
            let x = left + width * across.share(value);
            *body += &format!(r##"<path d="M{x:.1} {top}V{bottom}" stroke="#e4e4e4"/>"##);
            *body += &text([x, bottom + 16.0], r#"text-anchor="middle""#, &label);
        }
        for (value, label) in up.ticks(height / 28.0) {
            let y = bottom - height * up.share(value);
            *body += &format!(r##"<path d="M{left} {y:.1}h{width}" stroke="#e4e4e4"/>"##);
            *body += &text([left - 6.0, y + 4.0], r#"text-anchor="end""#, &label);
        }
        *body +=
            &text([left + width / 2.0, bottom + 34.0], r#"text-anchor="middle""#, &across.label);
        *body += &text(
            [-(top + height / 2.0), 18.0],
            r#"text-anchor="middle" transform="rotate(-90)""#,
            &up.label,
        );
        *body += &format!(
            r##"<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="none" stroke="#999"/>"##
        );
        Panel { body, axes: [across, up], left, bottom, size: [width, height] }
    }

    pub(super) fn finish(self) -> String {
        let Self { width, height, body, .. } = self;
        let size = format!(r#"width="{width}" height="{height}""#);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13"><rect {size} fill="white"/>{body}</svg>"#
        ) + "\n"
    }
}

impl Panel<'_> {
    pub(super) fn dots(
        &mut self,
        points: impl IntoIterator<Item = [f64; 2]>,
        radius: f64,
        colour: &str,
    ) {
        for point in points {
            let [x, y] = self.place(point);
            *self.body += &format!(
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{colour}" opacity="0.75"/>"#
            );
        }
    }

    pub(super) fn line(
        &mut self,
        points: impl IntoIterator<Item = [f64; 2]>,
        width: f64,
        colour: &str,
    ) {
        let points = points.into_iter().map(|point| self.place(point));
        let points: String = points.map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
        *self.body += &format!(
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" opacity="0.75"/>"#
        );
    }

    /// Shades each pixel by the number of points in it, so that even a million points make a small file.
    pub(super) fn density(&mut self, points: &[[f64; 2]], colour: &str) {
        const SHADES: u32 = 5;
        let mut counts = BTreeMap::<(i32, i32), u32>::new();
        for [x, y] in points.iter().map(|&point| self.place(point)) {
            *counts.entry((y as i32, x as i32)).or_default() += 1;
        }
        let most = f64::from(counts.values().copied().max().unwrap_or(1));
        let shade = |count: u32| {
            (f64::from(SHADES) * f64::from(count).ln_1p() / most.ln_1p()).ceil() as u32
        };
        for darkness in 1..=SHADES {
            let pixels: Vec<_> = counts
                .iter()
                .filter(|(_, count)| shade(**count).min(SHADES) == darkness)
                .map(|(pixel, _)| *pixel)
                .collect();
            let runs = pixels.chunk_by(|a, b| (a.0, a.1 + 1) == *b);
            let path: String =
                runs.map(|run| format!("M{} {}.5h{}", run[0].1, run[0].0, run.len())).collect();
            *self.body += &format!(
                r#"<path d="{path}" stroke="{colour}" opacity="{:.2}"/>"#,
                0.2 + 0.8 * f64::from(darkness) / f64::from(SHADES)
            );
        }
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [
            self.left + self.size[0] * self.axes[0].share(x),
            self.bottom - self.size[1] * self.axes[1].share(y),
        ]
    }
}

fn text([x, y]: [f64; 2], attributes: &str, content: &str) -> String {
    let content = crate::support::text::in_xml(content);
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{content}</text>\n")
}
