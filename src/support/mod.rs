//! General helpers that every other part may use: text, drawing, progress, and safe file writes.

pub(crate) mod atomic;
pub(crate) mod canvas;
pub(crate) mod faults;
pub(crate) mod finder;
pub(crate) mod linear;
pub(crate) mod output;
pub(crate) mod own_files;
pub(crate) mod panics;
pub(crate) mod paths;
pub(crate) mod progress;
pub(crate) mod text;
pub(crate) mod typed_toml;
pub(crate) mod typeset;
