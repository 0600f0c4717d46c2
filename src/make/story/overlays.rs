//! Gives each state of a story its subtitle, caption and ending, and the places that can be tapped.

use indexmap::{IndexMap, IndexSet};

use super::draw::card::Button;
use super::footage::Footage;
use super::frames::Frames;
use super::graph::StoryGraph;
use super::machine::Node;
use crate::pack::{Overlay, Target, TargetKind};

pub(super) struct Overlays {
    /// The index in `all` of each state's overlay.
    pub numbers: Vec<u32>,
    pub all: Vec<Overlay>,
    /// The names of the endings that a run can reach.
    pub endings: Vec<String>,
}

pub(super) fn of(graph: &StoryGraph, footage: &Footage, frames: &Frames) -> Overlays {
    let script = graph.machine.script;
    let mut all = IndexMap::from([(("", "", None, Vec::new(), false), Overlay::default())]);
    let mut numbers = Vec::new();
    let mut endings = IndexSet::new();
    for (state, (node, &frame)) in graph.nodes.iter().zip(&frames.numbers).enumerate() {
        let number = node.position.scene as usize;
        let scene = &script.scenes[number];
        let tick = footage.first_tick(number, script.manifest.fps) + node.position.tick;
        let subtitle = footage.subtitles[number].as_ref().map_or("", |file| file.at(tick));
        let caption = if scene.clip.is_some() { scene.text.as_str() } else { "" };
        let ending = graph.machine.outcome(node).and(scene.ending_name.as_deref());
        endings.extend(ending.filter(|_| state < graph.reachable));
        let targets = targets(graph, node, &frames.buttons[frame as usize]);
        let bits = |target: &Target| (target.area.map(f32::to_bits), target.control, target.kind);
        let hides_buttons = offer_every_choice(&targets, graph, node);
        let places = targets.iter().map(bits).collect();
        let entry = all.entry((subtitle, caption, ending, places, hides_buttons));
        numbers.push(entry.index() as u32);
        entry.or_insert_with(|| Overlay {
            subtitle: subtitle.to_owned(),
            caption: caption.to_owned(),
            ending: ending.map(str::to_owned),
            targets,
            hides_buttons,
        });
    }
    let endings = endings.into_iter().map(str::to_owned).collect();
    Overlays { numbers, all: all.into_values().collect(), endings }
}

/// True if every possible choice has a place to tap. The idle control never counts as having one, since its
/// choice is put off by holding another control, which no tap can do.
fn offer_every_choice(targets: &[Target], graph: &StoryGraph, node: &Node) -> bool {
    let script = graph.machine.script;
    let position = node.position;
    let is_offered = |control| control != 0 && targets.iter().any(|t| t.control == Some(control));
    let open = script.open_choices(position.scene as usize, position.tick);
    let mut controls = open.iter().map(|&number| script.choices[number].control);
    !targets.is_empty()
        && controls.all(|c| is_offered(c) || graph.machine.taken_by_press(node, c).is_none())
}

/// Returns a state's places to tap. A place whose choice cannot be taken presses nothing, since its control
/// might take another choice.
fn targets(graph: &StoryGraph, node: &Node, buttons: &[Button]) -> Vec<Target> {
    let machine = &graph.machine;
    let script = graph.machine.script;
    let control_of = |&choice: &usize| {
        let control = script.choices[choice].control;
        (machine.taken_by_press(node, control) == Some(choice)).then_some(control)
    };
    let has_clip = script.scenes[node.position.scene as usize].clip.is_some();
    let kind = if has_clip { TargetKind::Prompt } else { TargetKind::Row };
    let drawn = buttons.iter().map(|Button { choices, area, .. }| Target {
        area: *area,
        control: choices.iter().find_map(control_of),
        kind,
    });
    let open = script.open_choices(node.position.scene as usize, node.position.tick);
    let mut areas = Vec::from_iter(open.iter().filter_map(|number| {
        let area = script.choices[*number].area?;
        Some(Target { area, control: control_of(number), kind: TargetKind::Area })
    }));
    // The first of several overlapping areas takes a tap, so those that press nothing go last.
    areas.sort_by_key(|target| target.control.is_none());
    drawn.chain(areas).collect()
}
