//! The page at the end of a run. The middle of the picture stays free, to show how the run ended.

use super::flow::Screen;
use super::model::{Action, Model, RunResult};
use super::page::{Builder, Face, GAP, Icon, MARGIN, Style, area, seconds};

impl Builder {
    pub(super) fn result(&mut self, screen: Screen, model: &Model) {
        let (result, is_won) = (&model.result, screen == Screen::Won);
        let heading = result.ending.as_deref().unwrap_or(match screen {
            Screen::Won => "You win",
            Screen::Lost => "You lose",
            _ => "The end",
        });
        let [found, all] = result.endings;
        let notes = [
            Some(summary(result, is_won)),
            (all > 0).then(|| format!("Endings found: {found} of {all}")),
            result.has_won_all.then(|| "Every level is won".to_owned()),
        ];
        let mut notes = notes.into_iter().flatten();
        let note = [notes.next().unwrap_or_default(), Vec::from_iter(notes).join(". ")].join("\n");
        self.say(if is_won { Style::Victory } else { Style::Defeat }, heading, &note);

        let next = model.game.as_ref().map(|game| game.level + 1).filter(|_| is_won);
        let next = next.filter(|&next| next < model.cards.len());
        let buttons = [
            next.map(|level| (Action::Open(level), Icon::Play, "Next")),
            Some((Action::Retry, Icon::Retry, "Retry")),
            (!model.steers_itself).then_some((Action::Rewind, Icon::Rewind, "Rewind")),
            Some((Action::Watch, Icon::Watch, "Replay")),
            Some((Action::Library, Icon::Library, model.library_name())),
            Some((Action::Quit, Icon::Quit, "Quit")),
        ];
        self.side_buttons(&Vec::from_iter(buttons.into_iter().flatten()));
    }

    /// Adds buttons in rows of two, one at each side. The last button is at the bottom right.
    fn side_buttons(&mut self, buttons: &[(Action, Icon, &'static str)]) {
        let [width, height] = self.size;
        let size = [(0.24 * width - MARGIN).min(104.0), (0.13 * height).clamp(60.0, 76.0)];
        for (at, &(action, icon, word)) in buttons.iter().enumerate() {
            let is_right = at % 2 == 1 || at + 1 == buttons.len();
            let left = if is_right { width - MARGIN - size[0] } else { MARGIN };
            let rows_from_bottom = (buttons.len().div_ceil(2) - at / 2) as f32;
            let top = height - MARGIN + GAP - rows_from_bottom * (size[1] + GAP);
            self.add(action, Face::Button(icon, word), area(left, top, size[0], size[1]));
        }
        self.page.wraps = true;
    }
}

fn summary(result: &RunResult, is_won: bool) -> String {
    let time = seconds(result.seconds);
    let scores = result.scores.join(", ");
    let run = if scores.is_empty() { time.clone() } else { format!("{scores} in {time}") };
    match (result.best, &result.emptied) {
        (_, Some(tally)) => format!("{tally} ran out after {time}"),
        _ if !is_won && scores.is_empty() => format!("After {time}"),
        _ if !is_won => format!("{scores} after {time}"),
        _ if result.new_best.run => format!("{run}, your best"),
        _ if result.new_best.time => format!("{run}, your quickest"),
        _ if result.was_rewound => format!("{run} with a rewind, which sets no best"),
        (Some(best), _) => match best.score {
            Some(score) => format!("{run}. Your best score is {score}"),
            None => format!("{run}. Your best is {}", seconds(best.seconds)),
        },
        (None, _) => run,
    }
}
