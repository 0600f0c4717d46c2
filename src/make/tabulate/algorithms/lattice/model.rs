//! What is known of a game before its lattice is grown.

use anyhow::Result;

use super::metric::Metric;
use super::sensitivity::Sensitivity;
use super::survey::Survey;
use crate::make::tabulate::context::Context;

pub(super) struct Model<'a> {
    pub context: &'a Context<'a>,
    pub survey: Survey<'a>,
    pub metric: Metric,
    pub sensitivity: Sensitivity,
    /// True if the states of a tick are given one progress.
    pub shares_pace: bool,
}

impl<'a> Model<'a> {
    pub(super) fn new(context: &'a Context) -> Result<Self> {
        let survey = Survey::take(context)?;
        let metric = Metric::new(context, &survey);
        Ok(Self {
            context,
            survey,
            metric,
            sensitivity: Sensitivity::default(),
            shares_pace: false,
        })
    }
}
