//! The player alone. `mutoscope publish --native` copies it beside a game, under the game's name.

#![windows_subsystem = "windows"]

/// `publish` finds them in this program's bytes, whatever system it was built for.
static LICENCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/licences.bin"));

fn main() -> std::process::ExitCode {
    std::hint::black_box(LICENCES);
    mutoscope::run_published_game()
}
