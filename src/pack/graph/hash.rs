//! The two digests of a graph: its hash, which recordings and saved runs hold, and its fingerprint.

use super::reader::{Graph, Rows};
use crate::pack::Outcome;

/// The graph's hash, from the digests of its edges and of its outcomes.
pub(in crate::pack) fn hash(edges: blake3::Hash, outcomes: blake3::Hash) -> String {
    blake3::hash(&[*edges.as_bytes(), *outcomes.as_bytes()].concat()).to_hex()[..16].to_owned()
}

impl Graph {
    /// Returns a digest that changes with any section of the file. The hash covers only the edges and outcomes.
    pub(crate) fn fingerprint(&self) -> String {
        self.container().digest().to_hex()[..16].to_owned()
    }

    /// Computes the hash from the stored rows. Returns None if a packed row cannot be read.
    pub(in crate::pack) fn compute_hash(&self) -> Option<String> {
        let of = |edges: &[u32], outcomes: &[u8]| {
            hash(blake3::hash(bytemuck::cast_slice(edges)), blake3::hash(outcomes))
        };
        if let Rows::Plain { edges, outcomes, .. } = &self.rows {
            return Some(of(self.file.items(edges), self.file.items(outcomes)));
        }
        let codes = self.states().map(|state| self.outcome(state).map(Outcome::code).ok());
        Some(of(&self.checked_edges().ok()?, &codes.collect::<Option<Vec<_>>>()?))
    }
}
