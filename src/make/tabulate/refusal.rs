//! The error by which a trial tells a budget that does not suit an algorithm from a game that fails.

/// The game works, but no graph of it suits the options.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Refusal(pub String);
