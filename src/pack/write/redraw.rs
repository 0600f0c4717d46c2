//! Changes which state each frame of a new pack's graph is a picture of.

use std::fs;

use super::container::write_versioned;
use crate::pack::error::{At, Result};
use crate::pack::graph::MAGIC;
use crate::pack::storage::GRAPH;
use crate::pack::{Pack, tag};

/// Writes the graph of a pack that is not yet published again, with these drawn states. The pack is closed first,
/// since Windows cannot replace a file that is mapped.
pub(crate) fn set_drawn_states(draft: Pack, drawn: &[u32]) -> Result<()> {
    let path = draft.path().join(GRAPH);
    let new_path = path.with_extension("new");
    let file = draft.graph().container();
    let old = Vec::from_iter(file.sections());
    let sections = old.iter().map(|(name, bytes)| match name.as_str() {
        tag::DRAWN => (tag::DRAWN, bytemuck::cast_slice(drawn)),
        name => (name, *bytes),
    });
    write_versioned(&new_path, MAGIC, file.version(), sections.collect()).at(&new_path)?;
    drop(draft);
    fs::rename(&new_path, &path).at(&path)
}
