//! Runs the chosen algorithm, and then smooths and retimes its graph.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::budget::Attempt;
use super::context::Context;
use super::draft::Draft;
use super::edge_errors::EdgeErrors;
use super::laplacian::Laplacian;
use super::options::{Algorithm, Options};
use super::room::Footprint;
use super::{bfs, budget, lattice, pq, retime, sections};
use crate::make::game::Kind;
use crate::pack::limits;

const LONGEST_CHAIN: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub algorithm: Algorithm,
    pub chain: usize,
    /// Chains get shorter if that is the only way to fill the budget, unless the user chose their length.
    pub shortest_chain: usize,
    pub smooth: bool,
    /// Whether to search for a budget that would do, if this one does not.
    pub seeks_advice: bool,
}

impl Plan {
    pub(super) fn new(context: &Context, options: &Options) -> Result<Self> {
        let algorithm = options.algorithm.unwrap_or(Algorithm::Lattice);
        if algorithm == Algorithm::Sections && context.space.progress.is_none() {
            bail!("sections needs a game with a progress variable; use lattice, bfs+ or pq");
        } else if algorithm == Algorithm::Lattice && options.chain.is_some_and(|chain| chain != 1) {
            bail!("the lattice branches on every tick, so it has no --chain");
        }
        let chain = options.chain.unwrap_or(if algorithm == Algorithm::Sections { 7 } else { 8 });
        if !(1..=LONGEST_CHAIN).contains(&chain) {
            bail!("a chain is from 1 to {LONGEST_CHAIN} ticks long");
        }
        if !(1..=limits::STATES).contains(&options.budget) {
            bail!("a budget is from 1 to {} states", limits::STATES);
        }
        Ok(Self {
            algorithm,
            chain,
            shortest_chain: options.chain.unwrap_or(1),
            smooth: options.smooth,
            seeks_advice: true,
        })
    }

    /// None if the budget is too small for every path to end.
    pub(super) fn grow(&mut self, context: &Context, budget: usize) -> Result<Option<Draft>> {
        if self.algorithm == Algorithm::Pq {
            return pq::grow(context, budget);
        } else if self.algorithm == Algorithm::Lattice {
            return lattice::fit(context, budget);
        }
        let mut exhausted = None;
        loop {
            let fitted = budget::fit(context, budget, |attempt| self.try_once(context, attempt))?;
            // Long chains skip states, so the game itself is exhausted only when the shortest are.
            match fitted {
                Some(fitted) if fitted.exhausted && self.chain > self.shortest_chain => {
                    exhausted = Some((self.chain, fitted.draft));
                    self.chain = if self.algorithm == Algorithm::Sections {
                        self.chain - 1
                    } else {
                        self.chain / 2
                    };
                }
                None if exhausted.is_some() => {
                    return Ok(exhausted.map(|(chain, draft)| {
                        self.chain = chain;
                        draft
                    }));
                }
                fitted => return Ok(fitted.map(|fitted| fitted.draft)),
            }
        }
    }

    fn try_once(&self, context: &Context, attempt: &Attempt) -> Result<Option<Draft>> {
        match self.algorithm {
            Algorithm::Sections => sections::grow(context, self.chain, self.smooth, attempt),
            _ => bfs::grow(context, self.chain, attempt),
        }
    }

    /// Whether any run ends when all states merge. If none does, no budget up to `cap` is worth trying.
    pub(super) fn may_end(&self, context: &Context, cap: usize) -> Result<bool> {
        context.simulator.progress.stage("Looking for the end", Some(cap as u64));
        let attempt = Attempt { epsilon: f64::MAX, cap, seed: context.seed };
        let has_chains = matches!(self.algorithm, Algorithm::BfsPlus | Algorithm::Sections);
        Ok(!has_chains || self.try_once(context, &attempt)?.is_some())
    }

    pub(super) fn footprint(&self, context: &Context) -> Footprint {
        let solved = self.smoothed(context).len() + context.space.clocks.len();
        Footprint { algorithm: self.algorithm, chain: self.chain, solved }
    }

    fn smoothed(&self, context: &Context) -> Vec<usize> {
        let game = &context.simulator.description;
        let mut smoothed = game.of_kind(Kind::Continuous);
        // Sections has bent its chains already, and least squares would put kinks back into them.
        // A lattice's states stay ones that the game can be in.
        let is_smoothed =
            self.smooth && matches!(self.algorithm, Algorithm::BfsPlus | Algorithm::Pq);
        smoothed.retain(|&at| game.variables[at].smooth && is_smoothed);
        smoothed
    }

    /// Smooths and retimes. Returns which edges were exact before that.
    pub(super) fn polish(&self, context: &Context, draft: &mut Draft) -> Result<Vec<bool>> {
        let (progress, clocks) = (context.simulator.progress, &context.space.clocks);
        let smoothed = self.smoothed(context);
        let EdgeErrors { exact, mut pulls } =
            EdgeErrors::new(context, self.algorithm, draft, &[&smoothed[..], clocks].concat())?;
        if self.algorithm == Algorithm::BfsPlus {
            bfs::check_guarantee(draft, &exact, self.chain)?;
        }
        if pulls.is_empty() {
            return Ok(exact);
        }
        progress.stage("Smoothing", Some(pulls.len() as u64));
        let clock_pulls = pulls.split_off(smoothed.len());
        let laplacian = Laplacian::new(draft);
        let moves: Result<Vec<_>, _> = pulls
            .into_par_iter()
            .with_max_len(1)
            .map(|pulls| laplacian.solve(pulls, progress))
            .collect();
        for (&variable, moves) in smoothed.iter().zip(moves?) {
            draft.column_mut(variable).zip(moves).for_each(|(value, moved)| *value += moved);
        }
        for (&clock, pulls) in clocks.iter().zip(&clock_pulls) {
            retime::retime(
                &context.space,
                draft,
                clock,
                pulls,
                self.smooth.then_some(&laplacian),
                progress,
            )?;
        }
        Ok(exact)
    }
}
