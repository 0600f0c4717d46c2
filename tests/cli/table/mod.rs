//! `import` and `export`.

mod import;
mod round_trip;
