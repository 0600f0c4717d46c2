//! Fuzzes `rules` with rules files. A file that is accepted must give a valid pack, and one that is refused
//! must change nothing.

use std::path::Path;

use fastrand::Rng;

use super::driver::{Files, Target, fixture};
use super::pack::assert_sound;
use super::{mutate, tree};
use crate::make::rules::store;
use crate::support::progress::Unwatched;

const FILE: &str = "rules.toml";
const PACK: &str = "game.muto";

#[test]
fn fuzz() {
    let pack =
        fixture("rules-4.muto").into_iter().map(|(name, bytes)| (format!("{PACK}/{name}"), bytes));
    let corpus = vec![fixture("sources-4").into_iter().chain(pack).collect()];
    Target { name: "rules", corpus, mutate, check, accepted: "stored", cases: 100 }.run();
}

fn check(case: &Path) -> &'static str {
    let pack = case.join(PACK);
    let rules = || std::fs::read(case.join(PACK).join("rules.bin")).ok();
    let before = rules();
    let is_stored = store(&pack, &case.join(FILE), None, true, &Unwatched).is_ok();
    assert!(is_stored || rules() == before, "refused rules change the pack");
    assert_sound(&pack);
    if is_stored { "stored" } else { "refused" }
}

fn mutate(files: &mut Files, random: &mut Rng) {
    match random.u8(..8) {
        0 => mutate::bytes(files.get_mut("gem_1.png").unwrap(), random),
        1 => mutate::text(files.get_mut(FILE).unwrap(), random),
        _ => tree::toml(files.get_mut(FILE).unwrap(), random),
    }
}
