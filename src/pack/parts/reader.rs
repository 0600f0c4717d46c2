//! Finds the sections of a graph by parts in its file.

use super::{Interval, Look, Move, Parts, Stage};
use crate::pack::container::{Array, Container, List};
use crate::pack::{Description, Result, tag};

pub(in crate::pack) struct PartSections {
    starts: Array<u32>,
    rail: Array<f64>,
    shots: Array<u32>,
    stages: Array<Stage>,
    ranks: Array<u16>,
    looks: Array<Look>,
    values: Array<f64>,
    moves: List<Move>,
    outcomes: List<Interval>,
    frames: List<Interval>,
}

impl PartSections {
    pub(in crate::pack) fn open(file: &Container, about: &Description) -> Result<Self> {
        let starts = file.require(tag::STARTS, None)?;
        let ticks = file.items(&starts).len();
        let ranks = file.require(tag::RANKS, None)?;
        Ok(Self {
            rail: file.require(tag::RAIL, Some(ticks.saturating_mul(about.rail().count())))?,
            shots: file.require(tag::TICK_SHOTS, Some(ticks))?,
            stages: file.require(tag::STAGES, Some(ticks.saturating_mul(about.parts.len())))?,
            looks: file.require(tag::LOOKS, Some(file.items(&ranks).len()))?,
            values: file.require(tag::VALUES, None)?,
            moves: file.require_list(tag::MOVES)?,
            outcomes: file.require_list(tag::JOINT_OUTCOMES)?,
            frames: file.require_list(tag::JOINT_FRAMES)?,
            starts,
            ranks,
        })
    }

    pub(in crate::pack) fn view<'a>(
        &self,
        file: &'a Container,
        about: &'a Description,
    ) -> Parts<'a> {
        Parts {
            about,
            starts: file.items(&self.starts),
            rail: file.items(&self.rail),
            shots: file.items(&self.shots),
            stages: file.items(&self.stages),
            ranks: file.items(&self.ranks),
            looks: file.items(&self.looks),
            values: file.items(&self.values),
            moves: file.rows(&self.moves),
            outcomes: file.rows(&self.outcomes),
            frames: file.rows(&self.frames),
        }
    }
}
