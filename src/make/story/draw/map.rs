//! Draws a story's map: a box for each scene and group, in columns by distance from the start.

use std::cmp::Ordering;
use std::collections::VecDeque;

use anyhow::{Result, bail};
use image::RgbImage;

use super::drawing::{
    AMBER, BACKGROUND, Colour, Drawing, FAINT, FOREGROUND, GREEN, PANEL, Point, RED, Shape,
};
use crate::make::story::script::{Action, Ending, Queue, Scope, StoryScript};
use crate::pack::Outcome;
use crate::support::canvas::png;
use crate::support::typeset::Fonts;

const BOX_WIDTH: f32 = 270.0;
const GAP: [f32; 2] = [70.0, 26.0];
const PADDING: f32 = 12.0;
const TEXT_WIDTH: f32 = BOX_WIDTH - 2.0 * PADDING;
const HEADING: f32 = 38.0;
const LINE: f32 = 21.0;
const TEXT: f32 = 15.0;
const BLUE: Colour = [130, 190, 255, 255];
/// The most columns side by side. Further columns wrap into a new band below.
const COLUMNS_ACROSS: usize = 8;
const LARGEST_PNG: f32 = 64e6;
const LONGEST_SIDE: f32 = 32_000.0;

/// A box on the map. In the list of nodes, the scenes come first and then the groups.
#[derive(Default)]
struct Node {
    title: String,
    colour: Colour,
    lines: Vec<Line>,
    /// The nodes of the groups whose choices apply in this scene.
    groups: Vec<usize>,
    column: Option<usize>,
    top: f32,
}

struct Line {
    text: String,
    colour: Colour,
    targets: Vec<usize>,
}

pub(crate) fn draw(script: &StoryScript, fonts: &Fonts, is_svg: bool) -> Result<Vec<u8>> {
    let mut nodes = nodes(script, fonts);
    let columns = arrange(&mut nodes, script);
    let height = nodes.iter().map(|node| node.top + node.height()).fold(0.0, f32::max) + GAP[1];
    let mut drawing =
        Drawing::new([columns.min(COLUMNS_ACROSS) as f32 * (BOX_WIDTH + GAP[0]), height], fonts);
    drawing.panel([0.0; 2], drawing.size, 0.0, BACKGROUND);
    nodes.iter().for_each(|node| node.draw_links(&nodes, &mut drawing));
    nodes.iter().for_each(|node| node.draw(&mut drawing));
    if is_svg {
        return Ok(drawing.to_svg().into_bytes());
    }
    let [width, height] = drawing.size;
    if width * height > LARGEST_PNG || width.max(height) > LONGEST_SIDE {
        bail!(
            "the map is {width:.0}x{height:.0}, which is too large for PNG; end its name in .svg"
        );
    }
    let mut picture = RgbImage::new(width as u32, height as u32);
    drawing.paint_on(&mut picture);
    Ok(png(&picture)?)
}

fn nodes(script: &StoryScript, fonts: &Fonts) -> Vec<Node> {
    let add = |node: &mut Node, text: &str, colour: Colour, queue: Option<&Queue>| {
        let mut targets = queue.map_or(Vec::new(), |queue| script.queued[queue.clone()].to_vec());
        for text in fonts.wrap(&text.replace(char::is_control, " "), TEXT, TEXT_WIDTH) {
            node.lines.push(Line { text, colour, targets: std::mem::take(&mut targets) });
        }
    };
    let add_choices = |node: &mut Node, scope: &Scope| {
        for choice in &script.choices[scope.choices.clone()] {
            let text =
                format!("{} {}", script.control_label(choice.control), script.describe(choice));
            match &choice.action {
                Action::Goto(queue) => add(node, &text, AMBER, Some(queue)),
                Action::Call(queue) => add(node, &text, BLUE, Some(queue)),
                Action::Return => add(node, &text, BLUE, None),
                Action::Stay => add(node, &text, AMBER, None),
            }
        }
    };
    let mut nodes = Vec::new();
    for (number, scene) in script.scenes.iter().enumerate() {
        let title = scene.name.clone() + if number == script.start { "  (start)" } else { "" };
        let groups = scene.groups.iter().map(|group| script.scenes.len() + group).collect();
        let mut node = Node { title, colour: FOREGROUND, groups, ..Node::default() };
        let shown = scene.clip.as_ref().map_or(&scene.text, |clip| &clip.file.name);
        add(&mut node, &fonts.shorten(shown, TEXT, BOX_WIDTH * 1.6), FAINT, None);
        let groups = Vec::from_iter(scene.groups.iter().map(|&group| &*script.groups[group].name));
        if !groups.is_empty() {
            add(&mut node, &format!("in {}", groups.join(" › ")), BLUE, None);
        }
        add(&mut node, &scene.effects.describe(&script.variables), GREEN, None);
        add_choices(&mut node, &scene.scope);
        let seconds = scene.seconds.filter(|_| scene.clip.is_none());
        let then = seconds.map_or("then".to_owned(), |seconds| format!("after {seconds} s"));
        for (condition, queue) in &scene.branches {
            let text =
                format!("{then} {} → {}", condition.describe(), script.describe_queue(queue));
            add(&mut node, &text, FOREGROUND, Some(queue));
        }
        let (ending, colour, queue) = match &scene.ending {
            Ending::Next(queue) => {
                (format!("→ {}", script.describe_queue(queue)), FOREGROUND, Some(queue))
            }
            Ending::Loop => ("again".to_owned(), FOREGROUND, None),
            Ending::Return => ("→ back, or on in its queue".to_owned(), FOREGROUND, None),
            Ending::Outcome(Outcome::Win) => ("win".to_owned(), GREEN, None),
            Ending::Outcome(Outcome::Lose) => ("lose".to_owned(), RED, None),
        };
        add(&mut node, &format!("{then} {ending}"), colour, queue);
        nodes.push(Node { colour, ..node });
    }
    for group in &script.groups {
        let mut node =
            Node { title: format!("group {}", group.name), colour: BLUE, ..Node::default() };
        add_choices(&mut node, &group.scope);
        nodes.push(node);
    }
    nodes
}

/// Places the nodes breadth first, so that no link skips a column. Returns the number of columns.
fn arrange(nodes: &mut [Node], script: &StoryScript) -> usize {
    let mut bottoms: Vec<f32> = Vec::new();
    for root in [script.start].into_iter().chain(0..nodes.len()) {
        if root != script.start && root < script.scenes.len() && nodes[root].column.is_none() {
            let line = Line { text: "unreachable".to_owned(), colour: RED, targets: Vec::new() };
            nodes[root].lines.insert(0, line);
        }
        // Each waiting item is a node, its column, and the least `top` that it may have.
        let mut waiting = VecDeque::from([(root, 0, 0.0)]);
        while let Some((number, column, least_top)) = waiting.pop_front() {
            let node = &mut nodes[number];
            if node.column.is_some() {
                continue;
            }
            bottoms.resize(bottoms.len().max(column + 1), 0.0);
            node.column = Some(column);
            node.top = (bottoms[column] + GAP[1]).max(least_top);
            bottoms[column] = node.top + node.height();
            node.groups.iter().for_each(|&group| waiting.push_front((group, column, 0.0)));
            let least_top = if root == script.start { 0.0 } else { node.top };
            let targets = node.lines.iter().flat_map(|line| &line.targets);
            waiting.extend(targets.map(|&target| (target, column + 1, least_top)));
        }
    }
    let band_height =
        |band: &[f32]| band.iter().fold(0.0, |most: f32, bottom| most.max(*bottom)) + GAP[0];
    let heights = bottoms.chunks(COLUMNS_ACROSS).map(band_height);
    let tops = Vec::from_iter(
        heights.scan(0.0, |top, height| Some(std::mem::replace(top, *top + height))),
    );
    nodes.iter_mut().for_each(|node| node.top += tops[node.column.unwrap_or(0) / COLUMNS_ACROSS]);
    bottoms.len()
}

impl Node {
    fn height(&self) -> f32 {
        HEADING + self.lines.len() as f32 * LINE + PADDING / 2.0
    }

    fn left(&self) -> f32 {
        GAP[0] / 2.0 + (self.column.unwrap_or(0) % COLUMNS_ACROSS) as f32 * (BOX_WIDTH + GAP[0])
    }

    fn middle_of(&self, line: usize) -> f32 {
        self.top + HEADING + (line as f32 + 0.5) * LINE - PADDING / 3.0
    }

    fn draw(&self, drawing: &mut Drawing) {
        let left = self.left();
        let title = drawing.fonts.shorten(&self.title, 19.0, TEXT_WIDTH);
        drawing.panel([left, self.top], [BOX_WIDTH, self.height()], 10.0, PANEL);
        drawing.text([left + PADDING, self.top + HEADING / 2.0], 0.0, 19.0, self.colour, &title);
        for (at, line) in self.lines.iter().enumerate() {
            drawing.text([left + PADDING, self.middle_of(at)], 0.0, TEXT, line.colour, &line.text);
        }
    }

    /// Draws the node's arrows. A link that would cross a box is cut to stubs, and its text names its end.
    fn draw_links(&self, nodes: &[Self], drawing: &mut Drawing) {
        let column = self.column.unwrap_or(0);
        let stub = GAP[0] * 0.35;
        for (at, Line { colour, targets, .. }) in self.lines.iter().enumerate() {
            for target in targets.iter().map(|&target| &nodes[target]) {
                let other = target.column.unwrap_or(0);
                let y = self.middle_of(at);
                let heading = target.top + HEADING / 2.0;
                let [left, right] = [self.left(), self.left() + BOX_WIDTH];
                let [near, far] = [target.left(), target.left() + BOX_WIDTH];
                let is_beside = column.abs_diff(other) <= 1
                    && column / COLUMNS_ACROSS == other / COLUMNS_ACROSS;
                let mut link = |from, to, sides| arrow(drawing, from, to, sides, *colour);
                match other.cmp(&column) {
                    Ordering::Greater if is_beside => {
                        link([right, y], [near, heading], [1.0, -1.0])
                    }
                    Ordering::Less if is_beside => link([left, y], [far, heading], [-1.0, 1.0]),
                    Ordering::Equal => link([right, y], [far, heading], [1.0, 1.0]),
                    Ordering::Greater => {
                        link([right, y], [right + stub, y], [0.0, -1.0]);
                        link([near - stub, heading], [near, heading], [0.0, -1.0]);
                    }
                    Ordering::Less => link([left, y], [left - stub, y], [0.0, 1.0]),
                }
            }
        }
    }
}

/// Draws an arrow that leaves `from` on the side `out`, and reaches `to` from `side`. A side is -1 for left
/// or 1 for right. An `out` of 0 makes the arrow straight.
fn arrow(drawing: &mut Drawing, from: Point, to: Point, [out, side]: [f32; 2], colour: Colour) {
    let reach = GAP[0] * 0.6 * out.abs();
    let mut line = |points| drawing.shapes.push((Shape::Curve { points, width: 1.6 }, colour));
    line([from, [from[0] + out * reach, from[1]], [to[0] + side * reach, to[1]], to]);
    for wing in [-4.5, 4.5] {
        let tail = [to[0] + side * 9.0, to[1] + wing];
        line([tail, tail, to, to]);
    }
}
