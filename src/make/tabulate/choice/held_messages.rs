//! Holds back the messages about a graph until it is known whether that graph will be used.

use std::sync::{Mutex, PoisonError};

use crate::support::progress::{Interrupted, Progress};

pub(super) struct HeldMessages<'a> {
    progress: &'a dyn Progress,
    held: Mutex<Vec<Message>>,
}

enum Message {
    Notice(String),
    Warning(String),
}

impl<'a> HeldMessages<'a> {
    pub(super) fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, held: Mutex::default() }
    }

    /// Passes the messages on, now that their graph has been chosen.
    pub(super) fn release(self) {
        for message in self.held.into_inner().unwrap_or_else(PoisonError::into_inner) {
            match message {
                Message::Notice(text) => self.progress.notice(&text),
                Message::Warning(text) => self.progress.warning(&text),
            }
        }
    }

    fn hold(&self, message: Message) {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    }
}

impl Progress for HeldMessages<'_> {
    fn stage(&self, name: &str, total: Option<u64>) {
        self.progress.stage(name, total);
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        self.progress.advance(steps)
    }

    fn notice(&self, message: &str) {
        self.hold(Message::Notice(message.to_owned()));
    }

    fn warning(&self, message: &str) {
        self.hold(Message::Warning(message.to_owned()));
    }
}
