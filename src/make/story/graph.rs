//! Finds every state of a story, within a budget.

use std::collections::HashSet;
use std::hash::Hash;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::machine::{Machine, Node, Position};
use super::script::StoryScript;
use crate::pack::limits;
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};

const STATES_BETWEEN_REPORTS: usize = 1 << 14;

pub(super) struct StoryGraph<'a> {
    pub machine: Machine<'a>,
    /// The nearest to the start come first, so a scene's first state is a way into it.
    pub nodes: IndexSet<Node, hashbrown::DefaultHashBuilder>,
    /// For each state, the target of most controls, and the end of its range in `exceptions`.
    usual: Vec<(u32, usize)>,
    /// Controls that lead elsewhere, each with its target.
    exceptions: Vec<(u8, u32)>,
    /// States from this one on are only for `play --from`.
    pub reachable: usize,
}

impl<'a> StoryGraph<'a> {
    pub(super) fn explore(
        script: &'a StoryScript,
        ticks: &'a [u32],
        budget: usize,
        faults: &Faults,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut graph = Self {
            machine: Machine::new(script, ticks),
            nodes: IndexSet::default(),
            usual: Vec::new(),
            exceptions: Vec::new(),
            reachable: 0,
        };
        let is_too_long = ticks.iter().map(|&ticks| u64::from(ticks)).sum::<u64>() > budget as u64;
        let mut is_seen = vec![false; script.scenes.len()];
        progress.stage("Following every choice", None);
        for scene in [script.start].into_iter().chain(0..script.scenes.len()) {
            if is_seen[scene] {
                continue;
            }
            let first = graph.machine.begin(scene);
            graph.nodes.insert(first);
            while let Some(&node) = graph.nodes.get_index(graph.usual.len()) {
                if is_too_long || graph.nodes.len() > budget {
                    bail!("{}: {}", faults.path().display(), graph.explain_excess(budget));
                }
                is_seen[node.position.scene as usize] = true;
                graph.expand(&node);
                if graph.usual.len().is_multiple_of(STATES_BETWEEN_REPORTS) {
                    progress.advance(STATES_BETWEEN_REPORTS as u64)?;
                }
            }
            if scene == script.start {
                graph.reachable = graph.usual.len();
                graph.report_stranded(faults)?;
            }
        }
        for scene in graph.machine.too_loud.iter().map(|&scene| &script.scenes[scene]) {
            faults.add(scene.line, format!(
                "the sounds that start together in scene {} pass the limit of {} at once; mix some into one file",
                quoted(&scene.name),
                limits::SHOTS_PER_STATE
            ));
        }
        faults.check().map(|()| graph)
    }

    pub(super) fn edges(&self, state: usize) -> (u32, &[(u8, u32)]) {
        let start = state.checked_sub(1).map_or(0, |before| self.usual[before].1);
        (self.usual[state].0, &self.exceptions[start..self.usual[state].1])
    }

    /// The scene, a colon and the tick, and then whatever else sets the state apart.
    pub(super) fn name(&self, Node { position, values, held, shots }: &Node) -> String {
        let script = self.machine.script;
        let mut name = format!("{}:{}", script.scenes[position.scene as usize].name, position.tick);
        for variable in
            script.variables.iter().filter(|variable| variable.get(*values) != variable.start)
        {
            name += &format!(";{}={}", variable.name, variable.get(*values));
        }
        for (what, number) in [
            ("choice", position.pending),
            ("queue", position.queue.map(|(first, _)| first)),
            ("call", position.caller),
            ("held", held.map(u32::from)),
            ("sound", shots.checked_sub(1)),
        ] {
            name.extend(number.map(|number| format!(";{what}.{number}")));
        }
        name + if position.is_over { ";end" } else { "" }
    }

    fn expand(&mut self, node: &Node) {
        let mut usual = self.usual.len() as u32;
        if self.machine.outcome(node).is_none() {
            let next = self.machine.step(node, None);
            let heard = self.machine.controls_heard(&node.position);
            let mut controls =
                Vec::from_iter(heard.chain(self.machine.controls_watched(&next.position)));
            controls.sort_unstable();
            controls.dedup();
            // If every control is an exception, nothing leads to what would follow without one.
            if controls.len() < self.machine.script.manifest.controls.len() {
                usual = self.nodes.insert_full(next).0 as u32;
            }
            for control in controls {
                let (target, _) = self.nodes.insert_full(self.machine.step(node, Some(control)));
                self.exceptions.push((control as u8, target as u32));
            }
        }
        self.usual.push((usual, self.exceptions.len()));
    }

    fn report_stranded(&self, faults: &Faults) -> Result<()> {
        for scene in self.machine.stranded.iter().map(|&scene| &self.machine.script.scenes[scene]) {
            faults.add(scene.line, format!(
                "scene {} can run out with no call to return from and no queue to go on with; add next, outcome or loop = true",
                quoted(&scene.name)
            ));
        }
        faults.check()
    }

    /// Names what has taken several values so far, the largest first.
    fn explain_excess(&self, budget: usize) -> String {
        let (script, ticks) = (self.machine.script, self.machine.ticks);
        let mut factors = Vec::new();
        for variable in &script.variables {
            let mut is_seen = [false; 256];
            self.nodes
                .iter()
                .for_each(|node| is_seen[usize::from(variable.get(node.values))] = true);
            let kind = if variable.is_flag { "flag" } else { "counter" };
            factors.push((
                is_seen.iter().filter(|seen| **seen).count(),
                format!("{kind} {}", variable.name),
            ));
        }
        factors.extend([
            (self.distinct(|position| position.caller), "places that a call returns to".to_owned()),
            (self.distinct(|position| position.pending), "deferred choices".to_owned()),
            (self.distinct(|position| position.queue), "places in queues".to_owned()),
        ]);
        factors.retain(|(count, _)| *count > 1);
        factors.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let factors =
            Vec::from_iter(factors.iter().map(|(count, what)| format!("{what} (×{count})")));
        let longest = ticks.iter().zip(&script.scenes).max_by_key(|(ticks, _)| **ticks);
        let cause = match longest {
            Some((ticks, scene)) if factors.is_empty() => {
                format!(
                    "of which scene {} has {ticks}. Shorten scenes or lower fps",
                    quoted(&scene.name)
                )
            }
            _ => format!(
                "multiplied so far by {}. Use fewer or smaller ones, narrow the windows of calls",
                factors.join(", ")
            ),
        };
        let frames = counted(ticks.iter().map(|&ticks| u64::from(ticks)).sum::<u64>(), "tick");
        format!(
            "it is past the budget of {}. Its scenes last {frames}, {cause}, or raise --budget",
            counted(budget, "state")
        )
    }

    fn distinct<T: Hash + Eq>(&self, part: fn(&Position) -> T) -> usize {
        self.nodes.iter().map(|node| part(&node.position)).collect::<HashSet<_>>().len()
    }
}
