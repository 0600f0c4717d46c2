//! The error by which a trial tells a budget that does not suit an algorithm from a game that fails.

/// An error that means that the game works, but no graph of it suits the options.
#[derive(Debug, thiserror::Error)]
pub(in crate::make::tabulate) enum Refusal {
    /// A larger budget of states may do.
    #[error("{0}")]
    TooFewStates(String),
    #[error("{0}")]
    Unsuitable(String),
}
