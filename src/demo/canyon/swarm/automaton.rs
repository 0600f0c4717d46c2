//! Nikiel's cellular automaton for flocks: grouping, infection and attack.
//!
//! The code follows the paper's remedies. A step goes through the list of live cells, not the grid, and moves
//! each at most once. The grid has walls, since a moth that wrapped round would be seen to jump.

use glam::{IVec2, ivec2};

/// The number of infected neighbours that it takes to infect a healthy cell.
const CONTAGION: usize = 2;
const MOORE: [IVec2; 8] = [
    ivec2(-1, -1),
    ivec2(0, -1),
    ivec2(1, -1),
    ivec2(-1, 0),
    ivec2(1, 0),
    ivec2(-1, 1),
    ivec2(0, 1),
    ivec2(1, 1),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub place: IVec2,
    pub is_infected: bool,
}

pub(super) struct Automaton {
    size: IVec2,
    /// The paper's S: a cell with this many neighbours of its kind stays put.
    content_with: usize,
    /// The live cells. Each keeps its place in the list, so that it can be followed.
    pub cells: Vec<Cell>,
    /// The index of the cell on each square of the grid.
    grid: Vec<Option<usize>>,
    has_moved: Vec<bool>,
    random: fastrand::Rng,
}

impl Automaton {
    pub fn new(
        size: IVec2,
        [healthy, infected]: [usize; 2],
        content_with: usize,
        seed: u64,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut places: Vec<IVec2> =
            (0..size.element_product()).map(|at| ivec2(at % size.x, at / size.x)).collect();
        let mut cells = Vec::new();
        for number in 0..healthy + infected {
            // The index is drawn as a `u32`, not a `usize`, so that every machine gets the same swarm.
            let place = places.swap_remove(random.u32(..places.len() as u32) as usize);
            cells.push(Cell { place, is_infected: number >= healthy });
        }
        let grid = vec![None; size.element_product() as usize];
        let has_moved = vec![false; cells.len()];
        let mut automaton = Self { size, content_with, cells, grid, has_moved, random };
        (0..automaton.cells.len())
            .for_each(|cell| automaton.put(cell, automaton.cells[cell].place));
        automaton
    }

    /// Infected flocks of `attacking` cells or more advance toward y = 0. All other cells seek their kind.
    pub fn step(&mut self, attacking: Option<usize>) {
        self.has_moved.fill(false);
        if let Some(least) = attacking {
            self.attack(least);
        }
        for cell in 0..self.cells.len() {
            if !self.has_moved[cell] {
                self.group(cell);
            }
        }
    }

    pub fn infect(&mut self) {
        let is_exposed = |cell: &Cell| self.count_around(cell.place, true) >= CONTAGION;
        let exposed: Vec<bool> = self.cells.iter().map(is_exposed).collect();
        for (cell, is_exposed) in self.cells.iter_mut().zip(exposed) {
            cell.is_infected |= is_exposed;
        }
    }

    /// Returns the cells of each flock. A flock is cells of one kind that touch, even at a corner.
    pub fn flocks(&self) -> Vec<Vec<usize>> {
        let mut flocks = Vec::new();
        let mut seen = vec![false; self.cells.len()];
        for first in 0..self.cells.len() {
            let mut flock = Vec::new();
            let mut open = vec![first];
            while let Some(cell) = open.pop() {
                if !std::mem::replace(&mut seen[cell], true) {
                    flock.push(cell);
                    let Cell { place, is_infected } = self.cells[cell];
                    let is_alike = |&other: &usize| self.cells[other].is_infected == is_infected;
                    open.extend(self.around(place).filter(is_alike));
                }
            }
            flocks.extend((!flock.is_empty()).then_some(flock));
        }
        flocks
    }

    pub fn large_infected_flocks(&self, least: usize) -> Vec<Vec<usize>> {
        let mut flocks = self.flocks();
        flocks.retain(|flock| flock.len() >= least && self.cells[flock[0]].is_infected);
        flocks
    }

    /// A flock moves as one, front first, and changes places with whatever is in its way.
    fn attack(&mut self, least: usize) {
        for mut flock in self.large_infected_flocks(least) {
            flock.sort_by_key(|&cell| self.cells[cell].place.y);
            let can_advance = self.cells[flock[0]].place.y > 0;
            for cell in flock {
                let ahead = self.cells[cell].place - IVec2::Y;
                if can_advance && self.at(ahead).is_none_or(|other| !self.has_moved[other]) {
                    self.swap(cell, ahead);
                }
                self.has_moved[cell] = true;
            }
        }
    }

    fn group(&mut self, cell: usize) {
        let Cell { place, is_infected } = self.cells[cell];
        let company = self.count_around(place, is_infected);
        let target = place + MOORE[self.random.u32(..8) as usize];
        if company >= self.content_with || self.square(target).is_none() {
            return;
        }
        // This is the paper's growth factor G, less the cell itself. Counting the cell lets flocks evaporate.
        let growth = self.count_around(target, is_infected) as i32 - 1 - company as i32;
        let is_wanted = match self.at(target) {
            None => growth >= 0,
            Some(other) => {
                self.cells[other].is_infected != is_infected && !self.has_moved[other] && growth > 0
            }
        };
        if is_wanted {
            self.swap(cell, target);
        }
    }

    fn swap(&mut self, cell: usize, target: IVec2) {
        let place = self.cells[cell].place;
        let other = self.at(target);
        self.square(place).into_iter().for_each(|square| self.grid[square] = None);
        other.into_iter().for_each(|other| self.put(other, place));
        self.put(cell, target);
    }

    fn put(&mut self, cell: usize, place: IVec2) {
        self.square(place).into_iter().for_each(|square| self.grid[square] = Some(cell));
        self.cells[cell].place = place;
        self.has_moved[cell] = true;
    }

    fn count_around(&self, place: IVec2, is_infected: bool) -> usize {
        self.around(place).filter(|&other| self.cells[other].is_infected == is_infected).count()
    }

    fn around(&self, place: IVec2) -> impl Iterator<Item = usize> {
        MOORE.iter().filter_map(move |&offset| self.at(place + offset))
    }

    fn at(&self, place: IVec2) -> Option<usize> {
        self.grid[self.square(place)?]
    }

    fn square(&self, place: IVec2) -> Option<usize> {
        (place.cmpge(IVec2::ZERO) & place.cmplt(self.size))
            .all()
            .then(|| (place.y * self.size.x + place.x) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The grid's size and the numbers of cells and of steps are the paper's.
    #[test]
    fn a_larger_s_gives_fewer_and_larger_flocks_up_to_three() {
        let mean_flocks = |content_with: usize| {
            let flocks = (0..20).map(|seed| {
                let mut automaton = Automaton::new(ivec2(30, 30), [50, 50], content_with, seed);
                (0..500).for_each(|_| automaton.step(None));
                automaton.flocks().len() as f64
            });
            flocks.sum::<f64>() / 20.0
        };
        let flocks: Vec<f64> = (1..=7).map(mean_flocks).collect();
        println!("flocks for S from 1 to 7: {flocks:.1?}");
        // There are always 100 cells, so fewer flocks are larger ones.
        assert!(flocks[..3].is_sorted_by(|a, b| *a > b + 1.0), "{flocks:?}");
        // A cell with three companions seldom finds a better square, so a still larger S changes little.
        assert!(flocks[3..].iter().all(|count| (count - flocks[2]).abs() < 1.0), "{flocks:?}");
    }

    #[test]
    fn a_cell_moves_one_square_at_most_and_shares_it_with_none() {
        for seed in 0..10 {
            let mut automaton = Automaton::new(ivec2(12, 14), [30, 30], 4, seed);
            for step in 0..60 {
                let before = automaton.cells.clone();
                automaton.step((step > 30).then_some(5));
                automaton.infect();
                for (number, (before, after)) in before.iter().zip(&automaton.cells).enumerate() {
                    assert!((after.place - before.place).abs().max_element() <= 1);
                    assert!(after.is_infected || !before.is_infected);
                    assert_eq!(automaton.at(after.place), Some(number));
                }
            }
        }
    }

    fn arranged(cells: &[([i32; 2], bool)]) -> Automaton {
        let mut automaton = Automaton::new(ivec2(9, 9), [cells.len(), 0], 0, 0);
        automaton.grid.fill(None);
        for (cell, &(place, is_infected)) in cells.iter().enumerate() {
            automaton.cells[cell].is_infected = is_infected;
            automaton.put(cell, place.into());
        }
        automaton
    }

    #[test]
    fn it_takes_two_to_infect() {
        let mut automaton =
            arranged(&[([0, 0], true), ([2, 0], true), ([1, 1], false), ([3, 1], false)]);
        automaton.infect();
        assert_eq!(
            Vec::from_iter(automaton.cells.iter().map(|cell| cell.is_infected)),
            [true, true, true, false]
        );
    }

    #[test]
    fn only_a_large_infected_flock_attacks() {
        let column =
            |x: i32, length: i32, is_infected| (0..length).map(move |y| ([x, 4 + y], is_infected));
        let mut automaton = arranged(&Vec::from_iter(
            column(0, 3, true).chain(column(3, 2, true)).chain(column(6, 3, false)),
        ));
        automaton.step(Some(3));
        assert_eq!(
            Vec::from_iter(automaton.cells.iter().map(|cell| cell.place.y)),
            [3, 4, 5, 4, 5, 4, 5, 6]
        );
    }
}
