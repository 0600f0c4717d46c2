//! Building a pack again keeps the work that was done on it.

mod tables_and_stories;
mod tabulated;
