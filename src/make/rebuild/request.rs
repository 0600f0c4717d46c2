//! What a command asks of a rebuild.

/// The tier in which `import` and `story` store the pictures of their sources.
pub(crate) const BUILT_TIER: &str = "main";

/// What a pack is built from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Table,
    Story,
    Game,
}

/// The options by which the user allows a pack to be replaced. With neither, no pack is replaced.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consent {
    /// Replace the pack, unless it is damaged, or its rules or most of a rendered tier would be lost.
    pub keep_frames: bool,
    /// Replace the pack, whatever is lost.
    pub force: bool,
}
