//! Lets a long job tell its caller what it is doing, and learn that it should stop.

pub(crate) trait Progress: Sync {
    /// Starts a stage of `total` steps, if their number is known.
    fn stage(&self, name: &str, total: Option<u64>);

    /// Counts finished steps. Fails once the user has asked to stop.
    fn advance(&self, steps: u64) -> Result<(), Interrupted>;

    /// Tells the user something that needs no action.
    fn notice(&self, message: &str);

    /// Tells the user of a problem that does not stop the job.
    fn warning(&self, message: &str);
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

/// Reports nothing and never stops a job.
pub(crate) struct Unwatched;

impl Progress for Unwatched {
    fn stage(&self, _: &str, _: Option<u64>) {}

    fn advance(&self, _: u64) -> Result<(), Interrupted> {
        Ok(())
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, _: &str) {}
}
