//! Fuzzes controls files, and the names of the controls in them. What is written must read back.

use std::path::Path;

use fastrand::Rng;

use super::driver::{Files, Target, fixture};
use super::mutate::{self, NUMBERS, pick};
use crate::pack::Pack;
use crate::playback::controls_file::ControlSequence;
use crate::playback::start::prepare;
use crate::support::progress::Unwatched;

const FILE: &str = "run.controls";
const RUNS: [&str; 2] = [
    "# graph b4326b7ab12f697c\n# starts at state number 1\nnone 3\nleft 1\nright 12\n",
    "left\n\n  RIGHT\t2 # go\nright 0\nnone",
];

#[test]
fn fuzz() {
    let in_pack = |run: &str| {
        let mut files = fixture("format-1.muto");
        files.retain(|name, _| !name.ends_with(".wav") && !name.ends_with(".shard"));
        files.insert(FILE.into(), run.into());
        files
    };
    let corpus = RUNS.map(in_pack).into();
    Target { name: "controls", corpus, mutate, check, accepted: "read", cases: 1000 }.run();
}

fn check(case: &Path) -> &'static str {
    let Ok(pack) = Pack::open(case) else { return "bad name" };
    for control in 0..pack.controls().len() {
        let mut sequence = ControlSequence::default();
        sequence.push(control, 2);
        assert_reads_back(&sequence, &pack);
    }
    let Ok((pack, sequence)) = prepare(pack, None, Some(&case.join(FILE)), &Unwatched) else {
        return "refused";
    };
    assert_reads_back(&sequence.unwrap(), &pack);
    "read"
}

fn assert_reads_back(sequence: &ControlSequence, pack: &Pack) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    sequence.write(&mut file, pack).unwrap();
    let again =
        ControlSequence::read(file.path(), pack.controls()).expect("what was written is refused");
    assert!(again.spans().eq(sequence.spans()), "other controls are read back");
    assert_eq!(again.start.unwrap_or(0), sequence.start.unwrap_or(0), "another start is read back");
}

fn mutate(files: &mut Files, random: &mut Rng) {
    let text = String::from_utf8_lossy(&files[FILE]).into_owned();
    let mut words = Vec::from_iter(text.split_inclusive([' ', '\n']).map(str::to_owned));
    match (random.u8(..8), random.choice(&mut words)) {
        (0..3, _) => return rename_control(files, random),
        (3..6, Some(word)) => {
            let old = word.trim();
            let new = match old.parse::<u64>() {
                Ok(_) => pick(NUMBERS, random).to_owned(),
                Err(_) => mutate::word(old, random),
            };
            *word = word.replacen(old, &new, 1);
        }
        _ => return mutate::text(files.get_mut(FILE).unwrap(), random),
    }
    files.insert(FILE.into(), words.concat().into());
}

/// Renames a control in the manifest and the controls file. The new name may begin with another control's.
fn rename_control(files: &mut Files, random: &mut Rng) {
    let (old, like) = (pick(&["none", "right"], random), pick(&["left", "left ", "fire"], random));
    let new = mutate::word(like, random);
    let in_toml = toml::Value::from(&*new).to_string();
    for (name, old, new) in [
        ("manifest.toml", format!("\"{old}\""), in_toml.clone()),
        ("manifest.toml", format!("\n{old} ="), format!("\n{in_toml} =")),
        (FILE, old.to_owned(), new),
    ] {
        let text = String::from_utf8_lossy(&files[name]).replace(&old, &new);
        files.insert(name.into(), text.into());
    }
}
