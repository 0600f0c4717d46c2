//! The two digests of a graph: its hash, which recordings and saved runs hold, and its fingerprint.

use bytemuck::cast_slice;

use super::reader::{Graph, Rows};
use crate::pack::Outcome;
use crate::pack::parts::Parts;

/// The graph's hash, from the digests of its edges and of its outcomes.
pub(in crate::pack) fn hash(edges: blake3::Hash, outcomes: blake3::Hash) -> String {
    blake3::hash(&[*edges.as_bytes(), *outcomes.as_bytes()].concat()).to_hex()[..16].to_owned()
}

/// Returns the hash of a graph by parts, from the sections that decide its edges and its outcomes.
pub(in crate::pack) fn hash_of_parts(parts: &Parts) -> String {
    let digest = |sections: &[&[u8]]| {
        let mut hasher = blake3::Hasher::new();
        sections.iter().for_each(|section| _ = hasher.update(section));
        hasher.finalize()
    };
    let controls = Vec::from_iter(parts.about.parts.iter().flat_map(|part| part.controls.clone()));
    let stages =
        parts.stages.iter().map(|stage| [stage.cells, stage.first_cell, stage.first_moves]);
    let stages = Vec::from_iter(stages);
    let Parts { moves, outcomes, .. } = parts;
    hash(
        digest(&[&controls, cast_slice(&stages), cast_slice(moves.ends), cast_slice(moves.items)]),
        digest(&[cast_slice(parts.ranks), cast_slice(outcomes.ends), cast_slice(outcomes.items)]),
    )
}

impl Graph {
    /// Returns a digest that changes with any section of the file. The hash covers only the edges and outcomes.
    pub(crate) fn fingerprint(&self) -> String {
        self.container().digest().to_hex()[..16].to_owned()
    }

    /// Computes the hash from the stored rows. Returns None if a packed row cannot be read.
    pub(in crate::pack) fn compute_hash(&self) -> Option<String> {
        let of = |edges: &[u32], outcomes: &[u8]| {
            hash(blake3::hash(cast_slice(edges)), blake3::hash(outcomes))
        };
        if let Some(parts) = self.parts() {
            return Some(hash_of_parts(&parts));
        }
        if let Rows::Plain { edges, outcomes, .. } = &self.rows {
            return Some(of(self.file.items(edges), self.file.items(outcomes)));
        }
        let codes = self.states().map(|state| self.outcome(state).map(Outcome::code).ok());
        Some(of(&self.checked_edges().ok()?, &codes.collect::<Option<Vec<_>>>()?))
    }
}
