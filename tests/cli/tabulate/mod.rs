//! `tabulate` and `evaluate`.

mod changed_game;
mod child_process;
mod frozen_parts;
mod lattice;
mod using_parts;
