//! `tabulate` and `evaluate`.

mod changed_game;
mod child_process;
mod lattice;
mod using_parts;
