//! What is known of a lattice from its growth.

pub(in crate::make::tabulate) struct Record {
    /// For each edge.
    pub exact: Vec<bool>,
    /// How many edges lead to a state whose clock is not the game's.
    pub mistimed: usize,
    /// Whether no two states were merged that differ.
    pub is_exact: bool,
    pub shares_pace: bool,
    /// How far each variable moves in a brisk tick, or zero if it was not seen to.
    pub steps: Vec<f64>,
}
