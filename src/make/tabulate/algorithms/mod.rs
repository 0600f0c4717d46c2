//! The four algorithms that grow a game's graph whole, each a type in its own folder, and the code that several of them share.

pub(super) mod bfs;
pub(super) mod budget;
mod chains;
mod endings;
mod lattice;
pub(super) mod method;
pub(super) mod pq;
mod sections;

use super::options::Algorithm;

impl Algorithm {
    /// Returns the type that implements the algorithm. No other code maps one to the other.
    pub(super) fn method(self) -> &'static dyn method::Method {
        match self {
            Self::Sections => &sections::Sections,
            Self::BfsPlus => &bfs::BfsPlus,
            Self::Pq => &pq::Pq,
            Self::Lattice => &lattice::Lattice,
            Self::Parts => unreachable!("a graph by parts is not grown whole"),
        }
    }
}
