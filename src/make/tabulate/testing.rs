//! Helps tests to make small games, and packs of them.

use super::{Algorithm, Options, tabulate};
use crate::make::game::{Description, Error, Game};
use crate::pack::{Outcome, Pack};

pub(crate) struct Toy {
    pub description: Description,
    pub step: fn(&mut [f64], usize) -> Option<Outcome>,
}

impl Game for Toy {
    fn description(&self) -> Description {
        self.description.clone()
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        Ok((self.step)(state, control))
    }
}

pub(crate) fn options(algorithm: Algorithm, budget: usize) -> Options {
    Options { algorithm: Some(algorithm), ..Options::new(budget) }
}

pub(crate) fn packed(game: &dyn Game, options: &Options) -> (Pack, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    tabulate(game, folder.path().join("pack"), options).unwrap();
    (Pack::open(folder.path().join("pack")).unwrap(), folder)
}
