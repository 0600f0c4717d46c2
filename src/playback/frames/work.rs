//! What a worker thread's step function reports.

/// The result of one step of the read-ahead, fetch or decode thread.
#[derive(Debug, PartialEq)]
pub(super) enum Work {
    Done,
    Idle,
    Stopped,
}
