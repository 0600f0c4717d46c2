//! One game with its arms: the live game, and the graphs that it is compared with.

use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::arm::{self, Arm};
use crate::make::game::change::ChangedGame;
use crate::make::game::soundtrack::Soundtrack;
use crate::make::game::{Description, Game};
use crate::make::tabulate::simulator::Simulator;
use crate::make::tabulate::space::Space;
use crate::make::tabulate::{Algorithm, Options, store_sounds, tabulate_watched};
use crate::pack::{Outcome, Pack, State, StoredSound};
use crate::playback::rules::{JumpTest, Rulebook, Tallies};
use crate::support::progress::{Interrupted, Progress};

/// The coarse graph is tabulated with the first of these budgets that succeeds.
const COARSE_BUDGETS: [usize; 4] = [1_000, 3_000, 10_000, 30_000];
const COARSE_CHAIN: usize = 16;

/// The numbers of states in the graphs that are tabulated on the spot.
#[derive(Clone, Copy)]
pub(crate) struct Budgets {
    pub lattice: usize,
    pub others: usize,
    /// True to put the lattice first. The first graph is arm B until the user chooses another.
    pub is_lattice_first: bool,
}

/// The rules of one pack, which apply to every arm.
pub(crate) struct SharedRules {
    pub pack: Arc<Pack>,
    pub at_start: Tallies,
}

pub(crate) struct Comparison {
    pub(super) game: Box<dyn Game + Send>,
    pub description: Description,
    pub(super) space: Space,
    /// Every arm plays the game's soundtrack and sounds, and none plays its own pack's.
    pub(super) soundtrack: Soundtrack,
    pub sounds: Arc<[StoredSound]>,
    /// The first arm is the live game.
    pub arms: Vec<Arm>,
    /// The arm that anyone should be able to tell from the game.
    pub coarse: Option<usize>,
    pub rules: Option<SharedRules>,
    /// Each variable's test for a jump, which is taken from the motion of the first graph.
    pub(super) jumps: Vec<JumpTest>,
    pub changed_game: ChangedGame,
    /// A warning for each pack whose game has changed, if `changed_game` allows such packs.
    pub warnings: Vec<String>,
    /// The folder of the sounds and the graphs made on the spot. It is the last field, to be dropped last.
    scratch: TempDir,
}

impl Comparison {
    pub(crate) const LIVE: usize = 0;

    pub(crate) fn new(game: Box<dyn Game + Send>, progress: &dyn Progress) -> Result<Self> {
        let description = Simulator::new(&*game, progress)?.description;
        let scratch = tempfile::Builder::new().prefix("mutoscope-").tempdir();
        let scratch = scratch.context("a temporary folder could not be made")?;
        let count = store_sounds(&description, scratch.path(), progress)?.len();
        Ok(Self {
            game,
            space: Space::new(&description),
            soundtrack: Soundtrack::new(&description),
            sounds: StoredSound::open_all(scratch.path(), count)?.into(),
            arms: vec![Arm { name: "Live game".to_owned(), graph: None }],
            coarse: None,
            rules: None,
            jumps: description.variables.iter().map(|v| JumpTest::of_kind(v.kind)).collect(),
            changed_game: ChangedGame::Refuse,
            warnings: Vec::new(),
            scratch,
            description,
        })
    }

    /// Adds an arm, and returns its index. A pack whose game has changed is refused, unless that is allowed.
    pub(crate) fn add(&mut self, name: String, pack: Pack) -> Result<usize> {
        self.check(&pack)?;
        Ok(self.add_checked(name, pack))
    }

    pub(super) fn check(&mut self, pack: &Pack) -> Result<()> {
        self.warnings.extend(arm::check(pack, &*self.game, self.changed_game)?);
        Ok(())
    }

    /// Adds an arm whose pack has passed `check`, and returns its index.
    pub(super) fn add_checked(&mut self, name: String, pack: Pack) -> usize {
        if self.arms.len() == 1 {
            self.jumps = (0..self.jumps.len()).map(|at| JumpTest::of(pack.graph(), at)).collect();
        }
        self.arms.push(Arm { name, graph: Some(Arc::new(pack)) });
        self.arms.len() - 1
    }

    /// Gives every arm, the live one too, the rules of the first pack so far that has any.
    pub(crate) fn adopt_rules(&mut self) -> Result<()> {
        let mut packs = self.arms.iter().filter_map(|arm| arm.graph.as_ref());
        let Some(pack) = packs.find(|pack| pack.manifest().rules) else { return Ok(()) };
        let mut book = Rulebook::of(pack)?;
        let count = self.sounds.len();
        let own = std::mem::replace(&mut book.first_sound, count as u32) as usize;
        let of_game = StoredSound::open_all(self.scratch.path(), count)?;
        self.sounds = of_game.into_iter().chain(pack.sounds()?.into_iter().skip(own)).collect();
        let at_start = Tallies::new(Arc::new(book), pack.graph(), State::START)?;
        self.rules = Some(SharedRules { pack: Arc::clone(pack), at_start });
        Ok(())
    }

    /// Adds an arm for each algorithm that suits the game. Only the first algorithm with chains must succeed.
    pub(crate) fn tabulate_all(&mut self, budgets: Budgets, progress: &dyn Progress) -> Result<()> {
        let all = [
            (Algorithm::Sections, "Sections"),
            (Algorithm::BfsPlus, "BFS+"),
            (Algorithm::Pq, "PQ"),
        ];
        let mut suitable = all[usize::from(self.description.progress.is_none())..].to_vec();
        let needed = suitable[0].0;
        suitable.insert(
            if budgets.is_lattice_first { 0 } else { suitable.len() },
            (Algorithm::Lattice, "Lattice"),
        );
        for (algorithm, name) in suitable {
            let budget =
                if algorithm == Algorithm::Lattice { budgets.lattice } else { budgets.others };
            let options = Options { algorithm: Some(algorithm), ..Options::new(budget) };
            match self.tabulate(&options, &ArmProgress { name, progress, is_quiet: false }) {
                Err(error) if algorithm != needed && progress.advance(0).is_ok() => {
                    progress.warning(&format!("there is no {name} arm: {error:#}"))
                }
                made => drop(made?),
            }
        }
        Ok(())
    }

    /// Adds a graph with few states, long chains and no smoothing, so that it both lags and jumps.
    pub(crate) fn tabulate_coarse(&mut self, progress: &dyn Progress) -> Result<()> {
        let mut made = Ok(Self::LIVE);
        for budget in COARSE_BUDGETS {
            let algorithm = Some(Algorithm::BfsPlus);
            let chain = Some(COARSE_CHAIN);
            let options = Options { algorithm, chain, smooth: false, ..Options::new(budget) };
            progress.advance(0)?;
            made =
                self.tabulate(&options, &ArmProgress { name: "Coarse", progress, is_quiet: true });
            if made.is_ok() {
                break;
            }
        }
        self.coarse =
            Some(made.context("no coarse graph could be made; give one with --coarse-pack")?);
        Ok(())
    }

    fn tabulate(&mut self, options: &Options, progress: &ArmProgress) -> Result<usize> {
        let path = self.scratch.path().join(format!("{}.muto", self.arms.len()));
        tabulate_watched(&*self.game, &path, options, progress)?;
        self.add(format!("{} at {}", progress.name, options.budget), Pack::open(path)?)
    }

    /// Returns an arm's latch. A graph that branches on every tick keeps its own. All other arms share the
    /// latch of the first graph with chains.
    pub(super) fn latch_ticks(&self, arm: usize) -> u32 {
        let has_no_chains = |pack: &&Arc<Pack>| {
            pack.graph()
                .about()
                .tabulation
                .as_ref()
                .is_some_and(|made| made.branches_on_every_tick())
        };
        let mut graphs = self.arms.iter().filter_map(|arm| arm.graph.as_ref());
        let own = self.arms[arm].graph.as_ref().filter(has_no_chains);
        let pack = own.or(graphs.find(|pack| !has_no_chains(pack)));
        pack.map_or(0, |pack| pack.manifest().latch_ticks())
    }

    /// Returns the first pack, whose key bindings and map serve for every arm.
    pub(crate) fn reference(&self) -> Result<&Arc<Pack>> {
        self.arms.iter().find_map(|arm| arm.graph.as_ref()).context("there is no pack to compare")
    }

    /// Returns the position variables that run across the screen and up it, in a view from above.
    pub(crate) fn plane(&self) -> [Option<usize>; 2] {
        let axes = self.description.places(&self.description.position);
        let progress = self.progress_axis().filter(|axis| axes[1..].contains(axis));
        [axes.first().copied(), progress.or(axes.get(1).copied())]
    }

    /// Returns the position variable in which steering shows best.
    pub(crate) fn steered_axis(&self) -> usize {
        let axes = self.description.places(&self.description.position);
        axes.iter().copied().find(|&axis| Some(axis) != self.progress_axis()).unwrap_or(axes[0])
    }

    pub(super) fn progress_axis(&self) -> Option<usize> {
        self.description.find(&self.description.progress.as_ref()?.variable).ok()
    }

    /// Returns the live game's next values and outcome from this state, for each of the controls.
    pub(super) fn try_controls(
        &self,
        state: &[f64],
        controls: &[usize],
    ) -> Result<Vec<(Vec<f64>, Option<Outcome>)>> {
        let mut states = state.repeat(controls.len());
        let outcomes =
            Simulator::step_batch(&*self.game, &self.description, &mut states, controls)?;
        Ok(states.chunks_exact(state.len()).map(<[f64]>::to_vec).zip(outcomes).collect())
    }
}

/// A `Progress` that adds the arm's name to each stage of tabulation.
struct ArmProgress<'a> {
    name: &'a str,
    progress: &'a dyn Progress,
    /// True to leave out notices and warnings, for a graph that is meant to be poor.
    is_quiet: bool,
}

impl Progress for ArmProgress<'_> {
    fn stage(&self, name: &str, total: Option<u64>) {
        self.progress.stage(&format!("{name} ({} arm)", self.name), total);
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        self.progress.advance(steps)
    }

    fn notice(&self, message: &str) {
        if !self.is_quiet {
            self.progress.notice(message);
        }
    }

    fn warning(&self, message: &str) {
        if !self.is_quiet {
            self.progress.warning(message);
        }
    }
}
