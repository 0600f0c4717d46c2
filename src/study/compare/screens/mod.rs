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
    /// Each action that a page has offered. The player knows one by its place here.
    offered: Vec<CompareAction>,
}

impl CompareScreens {
    /// Unless it `opens_menu`, it goes straight to the mode of the choices.
    pub(super) fn new(choices: Choices, opens_menu: bool) -> Self {
        let actions = [
            (CompareAction::Enter(choices.mode), true),
            (CompareAction::Proceed, !choices.participant.is_empty()),
        ];
        let mut model = CompareModel { choices, ..CompareModel::default() };
        let mut machine = Machine::new(CompareScreen::Modes, &mut model);
        for (action, _) in actions.into_iter().filter(|&(_, is_taken)| is_taken && !opens_menu) {
            machine.handle(&CompareEvent::Chosen(action), &mut model);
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

    /// `is_answered` says that the answer to a trial has just been saved.
    pub(super) fn show_test(
        &mut self,
        progress: TestProgress,
        score: Option<Score>,
        is_answered: bool,
    ) {
        (self.model.choices.progress, self.model.choices.score) = (progress, score);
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
