//! A comparison's screens, as a pure state machine that plugs into the player's.

mod flow;
mod model;
mod pages;
#[cfg(test)]
mod tests;

use flow::{CompareEvent, CompareScreen};
pub(super) use model::{Choices, CompareEffect};
use model::{CompareAction, CompareModel};

use super::abx::Score;
use super::design::TestProgress;
use crate::player::screens::machine::Machine;
use crate::player::screens::page::Page;
use crate::player::screens::{Action, Event, HostedScreens};

pub(super) struct CompareScreens {
    machine: Machine<CompareScreen>,
    model: CompareModel,
    /// Each action that a page has offered. The player refers to an action by its index here.
    offered: Vec<CompareAction>,
}

impl CompareScreens {
    /// Starts at the first menu if `opens_menu` is true, and otherwise in the mode that `choices` names.
    pub(super) fn new(choices: Choices, opens_menu: bool) -> Self {
        let mut model = CompareModel { choices, ..CompareModel::default() };
        let mut machine = Machine::new(CompareScreen::Modes, &mut model);
        if !opens_menu {
            let enter = CompareAction::Enter(model.choices.mode);
            machine.handle(&CompareEvent::Chosen(enter), &mut model);
            if !model.choices.participant.is_empty() {
                machine.handle(&CompareEvent::Chosen(CompareAction::Proceed), &mut model);
            }
        }
        Self { machine, model, offered: Vec::new() }
    }

    pub(super) fn choices(&self) -> &Choices {
        &self.model.choices
    }

    pub(super) fn has_effects(&self) -> bool {
        !self.model.effects.is_empty()
    }

    pub(super) fn take_effects(&mut self) -> Vec<CompareEffect> {
        std::mem::take(&mut self.model.effects)
    }

    /// Shows a test's progress. `is_answered` is true if the answer to a trial has just been saved.
    pub(super) fn show_test(
        &mut self,
        progress: TestProgress,
        score: Option<Score>,
        is_answered: bool,
    ) {
        self.model.choices.progress = progress;
        self.model.choices.score = score;
        if is_answered {
            self.machine.handle(&CompareEvent::Answered, &mut self.model);
        }
    }
}

impl HostedScreens for CompareScreens {
    fn page(&mut self, size: [f32; 2]) -> Page {
        pages::page(self.machine.top(), &self.model.choices, size, &mut self.offered)
    }

    fn handle(&mut self, event: &Event, notice: &mut String) -> bool {
        let event = match *event {
            Event::Act(Action::Hosted(at)) => CompareEvent::Chosen(self.offered[at]),
            _ => CompareEvent::Player(event.clone()),
        };
        let is_handled = self.machine.handle(&event, &mut self.model);
        self.model.notice.take().into_iter().for_each(|text| *notice = text.to_owned());
        is_handled
    }

    fn update(&mut self, seconds: f64) {
        self.machine.update(seconds, &mut self.model);
    }

    fn changes(&self) -> u64 {
        self.machine.changes()
    }
}
