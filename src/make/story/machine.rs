//! A story's state machine: which state follows each state, for each control.

use std::cell::Cell;
use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::script::{Action, Choice, Ending, Queue, StoryScript};
use super::variables::Values;
use crate::pack::{Outcome, limits};

/// Where a story stands, apart from its variables. A call returns to one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub scene: u32,
    pub tick: u32,
    /// A deferred choice that has been taken.
    pub pending: Option<u32>,
    /// What is left of a queue, as a range of `StoryScript::queued`.
    pub queue: Option<(u32, u32)>,
    /// In `Machine::callers`.
    pub caller: Option<u32>,
    pub depth: u8,
    /// An outcome scene's last frame again, because a choice could still be taken at the first.
    pub is_over: bool,
}

/// One state of the graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub position: Position,
    pub values: Values,
    /// The control that led here, only where a choice needs a fresh press of it.
    pub held: Option<u8>,
    /// In `Machine::shots`: the sounds that start here. 0 is none.
    pub shots: u32,
}

pub(super) struct Machine<'a> {
    pub script: &'a StoryScript,
    /// The length of each scene.
    pub ticks: &'a [u32],
    callers: IndexSet<Position>,
    pub shots: IndexSet<Vec<u32>>,
    /// Scenes that ran out with nowhere to go.
    pub stranded: BTreeSet<usize>,
    /// Scenes in which more sounds start at once than a pack can hold.
    pub too_loud: BTreeSet<usize>,
    /// The line of a call that was not offered because calls were too deep.
    pub too_deep: Cell<Option<usize>>,
}

/// A step under way.
struct Transition {
    position: Position,
    values: Values,
    shots: Vec<u32>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(script: &'a StoryScript, ticks: &'a [u32]) -> Self {
        Self {
            script,
            ticks,
            callers: IndexSet::new(),
            shots: IndexSet::from([Vec::new()]),
            stranded: BTreeSet::new(),
            too_loud: BTreeSet::new(),
            too_deep: Cell::new(None),
        }
    }

    /// As if the story began with this scene.
    pub(super) fn begin(&mut self, scene: usize) -> Node {
        let values = self
            .script
            .variables
            .iter()
            .fold(0, |values, variable| variable.put(values, variable.start));
        let mut step = Transition { position: Position::default(), values, shots: Vec::new() };
        self.enter(&mut step, scene, &[]);
        self.settle(step, None)
    }

    /// An outcome is reached at its scene's last frame.
    pub(super) fn outcome(&self, Node { position, values, .. }: &Node) -> Option<Outcome> {
        let scene = &self.script.scenes[position.scene as usize];
        let Ending::Outcome(outcome) = scene.ending else { return None };
        let is_settled = self.is_last(position)
            && position.pending.is_none()
            && self.branch(position, *values).is_none()
            && self.controls_heard(position).next().is_none();
        (is_settled || position.is_over).then_some(outcome)
    }

    /// The scene that is playing, and then those that wait for a call to return, the latest first.
    pub(super) fn scenes_under_way(&self, position: Position) -> impl Iterator<Item = usize> {
        let caller = |position: &Position| Some(self.callers[position.caller? as usize]);
        std::iter::successors(Some(position), caller).map(|position| position.scene as usize)
    }

    /// The controls that may do more than let time pass. No other needs a step of its own.
    pub(super) fn controls_heard(
        &self,
        Position { scene, tick, .. }: &Position,
    ) -> impl Iterator<Item = usize> {
        let open = self
            .script
            .choices_in(*scene as usize)
            .filter(|(_, choice)| choice.window.contains(tick));
        open.map(|(_, choice)| choice.control)
    }

    /// The controls whose being held at the step into this position has to be remembered.
    pub(super) fn controls_watched(
        &self,
        position: &Position,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let tick = position.tick;
        let watches = move |(_, choice): &(usize, &Choice)| {
            choice.needs_fresh_press && choice.window.contains(&tick)
        };
        self.script
            .choices_in(position.scene as usize)
            .filter(watches)
            .map(|(_, choice)| choice.control)
    }

    /// With no control, time passes.
    pub(super) fn step(&mut self, node: &Node, control: Option<usize>) -> Node {
        let mut step =
            Transition { position: node.position, values: node.values, shots: Vec::new() };
        match control.and_then(|control| self.chosen(node, control)) {
            Some((number, choice)) if choice.is_deferred => {
                step.shots.extend(&choice.sounds);
                step.position.pending = Some(number as u32);
                self.advance(&mut step);
            }
            Some((_, choice)) => {
                step.shots.extend(&choice.sounds);
                self.act(&mut step, choice);
            }
            None => self.advance(&mut step),
        }
        self.settle(step, control)
    }

    /// The choice that a fresh press of the control would take.
    pub(super) fn taken_by_press(&self, node: &Node, control: usize) -> Option<usize> {
        let chosen = self.chosen(&Node { held: None, ..*node }, control);
        chosen.filter(|_| self.outcome(node).is_none()).map(|(number, _)| number)
    }

    fn chosen(
        &self,
        Node { position, values, held, .. }: &Node,
        control: usize,
    ) -> Option<(usize, &'a Choice)> {
        let script = self.script;
        for (number, choice) in script.choices_in(position.scene as usize) {
            if choice.control != control
                || !choice.window.contains(&position.tick)
                || !choice.condition.holds(&script.variables, *values)
            {
                continue;
            }
            match choice.action {
                Action::Call(_) if position.depth >= script.call_depth => {
                    self.too_deep.set(Some(choice.line))
                }
                Action::Return if position.caller.is_none() => {}
                // These keep the control from an inner choice all the same.
                _ if choice.needs_fresh_press && *held == Some(control as u8) => return None,
                _ if choice.is_deferred && position.pending.is_some() => return None,
                _ => return Some((number, choice)),
            }
        }
        None
    }

    fn settle(
        &mut self,
        Transition { position, values, mut shots }: Transition,
        control: Option<usize>,
    ) -> Node {
        let held = control
            .filter(|&control| self.controls_watched(&position).any(|watched| watched == control));
        let mut node = Node { position, values, held: held.map(|control| control as u8), shots: 0 };
        if self.outcome(&node).is_some() {
            shots.extend(&self.script.scenes[position.scene as usize].scope.exit_sounds);
            node.held = None;
        }
        if !shots.is_empty() {
            shots.sort_unstable();
            shots.dedup();
            if shots.len() > limits::SHOTS_PER_STATE {
                self.too_loud.insert(position.scene as usize);
            }
            node.shots = self.shots.insert_full(shots).0 as u32;
        }
        node
    }

    fn act(&mut self, step: &mut Transition, choice: &Choice) {
        step.values = choice.effects.apply(&self.script.variables, step.values);
        match &choice.action {
            Action::Goto(queue) => self.go(step, queue.clone()),
            Action::Call(queue) => {
                let from = step.position;
                (step.position.caller, step.position.depth) =
                    (Some(self.callers.insert_full(from).0 as u32), from.depth + 1);
                // The caller is interrupted, and has not been left.
                self.start(step, queue.clone());
            }
            Action::Return => self.resume(step),
            Action::Stay => self.advance(step),
        }
    }

    /// One tick on, which after a scene's last is its ending.
    fn advance(&mut self, step: &mut Transition) {
        let (script, position) = (self.script, step.position);
        if !self.is_last(&position) {
            step.position.tick += 1;
        } else if let Some(choice) = step.position.pending.take() {
            self.act(step, &script.choices[choice as usize]);
        } else if let Some(queue) = self.branch(&position, step.values) {
            self.go(step, queue);
        } else {
            match (&script.scenes[position.scene as usize].ending, position.queue) {
                (Ending::Outcome(_), _) => step.position.is_over = true,
                (_, Some((first, end))) => self.go(step, first as usize..end as usize),
                (Ending::Next(queue), _) => self.go(step, queue.clone()),
                (Ending::Loop, _) => step.position.tick = 0,
                (Ending::Return, _) => self.resume(step),
            }
        }
    }

    fn go(&mut self, step: &mut Transition, queue: Queue) {
        self.leave(step, self.script.queued[queue.start]);
        self.start(step, queue);
    }

    fn start(&mut self, step: &mut Transition, queue: Queue) {
        step.position.queue =
            (queue.len() > 1).then_some((queue.start as u32 + 1, queue.end as u32));
        let inside = self.groups_of(self.scenes_under_way(step.position));
        self.enter(step, self.script.queued[queue.start], &inside);
    }

    fn enter(&self, step: &mut Transition, number: usize, inside: &[usize]) {
        let (script, scene) = (self.script, &self.script.scenes[number]);
        let entered = scene.groups.iter().filter(|group| !inside.contains(group));
        step.shots.extend(entered.flat_map(|&group| &script.groups[group].scope.enter_sounds));
        step.shots.extend(&scene.scope.enter_sounds);
        step.values = scene.effects.apply(&script.variables, step.values);
        step.position = Position { scene: number as u32, tick: 0, pending: None, ..step.position };
        if scene.forgets_calls {
            (step.position.caller, step.position.depth) = (None, 0);
        }
    }

    fn leave(&self, step: &mut Transition, toward: usize) {
        let (script, scene) = (self.script, &self.script.scenes[step.position.scene as usize]);
        let callers = self.scenes_under_way(step.position).skip(1);
        let waiting = callers.filter(|_| !script.scenes[toward].forgets_calls);
        let still_inside = self.groups_of(waiting.chain([toward]));
        let left = scene.groups.iter().filter(|group| !still_inside.contains(group));
        step.shots.extend(left.flat_map(|&group| &script.groups[group].scope.exit_sounds));
        step.shots.extend(&scene.scope.exit_sounds);
    }

    fn groups_of(&self, scenes: impl Iterator<Item = usize>) -> Vec<usize> {
        scenes.flat_map(|scene| &self.script.scenes[scene].groups).copied().collect()
    }

    /// With no call to return from, the scene is noted, and goes round.
    fn resume(&mut self, step: &mut Transition) {
        let Some(caller) = step.position.caller.map(|caller| self.callers[caller as usize]) else {
            self.stranded.insert(step.position.scene as usize);
            step.position.tick = 0;
            return;
        };
        self.leave(step, caller.scene as usize);
        step.position = caller;
        self.advance(step);
    }

    fn is_last(&self, position: &Position) -> bool {
        position.tick + 1 == self.ticks[position.scene as usize]
    }

    fn branch(&self, position: &Position, values: Values) -> Option<Queue> {
        let mut branches = self.script.scenes[position.scene as usize].branches.iter();
        branches
            .find(|(condition, _)| condition.holds(&self.script.variables, values))
            .map(|(_, queue)| queue.clone())
    }
}
