//! Makes cases from a target's corpus, and runs each in a folder whose name has its seed and number.
//! The folder outlives a failure, a hang or an abort, so that tools/fuzz can run it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::panics::caught;

/// A case takes milliseconds, so one that takes this long has hung, however busy the machine is.
const HANG: Duration = Duration::from_secs(120);
/// The stack that Windows gives a main thread, which is the smallest that the program meets.
const STACK_BYTES: usize = 1 << 20;

/// The bytes of each file of a case, by its path in the case's folder.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

pub(super) struct Target {
    pub name: &'static str,
    /// Valid inputs. Each case is a mutation of one of them.
    pub corpus: Vec<Files>,
    pub mutate: fn(&mut Files, &mut Rng),
    /// Runs a case. It panics if it finds a fault, and otherwise says how far the case got.
    pub check: fn(&Path) -> &'static str,
    /// The word that `check` returns for a case that met every assertion.
    pub accepted: &'static str,
    /// The number of cases that `cargo test` runs.
    pub cases: u64,
}

impl Target {
    /// Runs the fuzzer, as the `FUZZ_` environment variables say. tools/fuzz sets them.
    pub(super) fn run(&self) {
        if let Some(case) = std::env::var_os("FUZZ_CASE") {
            return println!("{}", (self.check)(Path::new(&case)));
        }
        let number = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect(name));
        let seed = number("FUZZ_SEED").unwrap_or(1);
        let seconds = number("FUZZ_SECONDS");
        let mut random = Rng::with_seed(seed);
        let started = Instant::now();
        let is_due = |case: &u64| match seconds {
            Some(seconds) => started.elapsed().as_secs() < seconds,
            None => *case < self.cases,
        };
        let mut counts = BTreeMap::new();
        let mut findings = BTreeMap::new();
        for case in (0..).take_while(is_due) {
            let folder = self.write_case(&format!("seed-{seed}-case-{case}"), &mut random);
            let verdict = run_case(self.check, &folder, HANG);
            *counts.entry(*verdict.as_ref().unwrap_or(&"failed")).or_insert(0u64) += 1;
            match verdict {
                Err(message) if !findings.contains_key(&kind_of(&message)) => {
                    println!("{}: {message}", folder.display());
                    findings.insert(kind_of(&message), folder);
                }
                _ => std::fs::remove_dir_all(folder).unwrap(),
            }
        }
        let name = self.name;
        let cases = counts.values().sum::<u64>();
        println!("{name}, seed {seed}: {cases} cases, {counts:?}");
        assert!(findings.is_empty(), "run each with `tools/fuzz {name} FOLDER`: {findings:#?}");
        // Mutations that all broke the input, or that changed nothing, would test little.
        let percent = 100 * counts.get(self.accepted).unwrap_or(&0) / cases.max(1);
        assert!(cases < self.cases || (10..90).contains(&percent), "{percent}% were accepted");
    }

    fn write_case(&self, label: &str, random: &mut Rng) -> PathBuf {
        let prefix = format!("mutoscope-fuzz-{}-{label}.", self.name);
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir().unwrap().keep();
        // Each case forks its own generator, so that a change to one mutation alters few other cases.
        let mut random = random.fork();
        let mut files = random.choice(&self.corpus).unwrap().clone();
        for _ in 0..random.choice([1, 1, 1, 2, 2, 3, 6]).unwrap() {
            (self.mutate)(&mut files, &mut random);
        }
        for (name, bytes) in files {
            let path = folder.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        folder
    }
}

/// Runs a case, and turns a panic into its message. A hang ends the whole run, as nothing can stop its thread.
fn run_case(
    check: fn(&Path) -> &'static str,
    folder: &Path,
    timeout: Duration,
) -> Result<&'static str, String> {
    let (sender, receiver) = mpsc::channel();
    let case = folder.to_owned();
    let thread = std::thread::Builder::new().name(folder.display().to_string());
    thread.stack_size(STACK_BYTES).spawn(move || sender.send(caught(|| check(&case)))).unwrap();
    receiver.recv_timeout(timeout).unwrap_or_else(|_| panic!("{} hangs", folder.display()))
}

/// Returns a message's start without its numbers. Messages that share it most likely have one cause.
fn kind_of(message: &str) -> String {
    message.chars().filter(|c| !c.is_ascii_digit()).take(40).collect()
}

/// Returns the files in a folder of tests/fixtures, which a release of this program wrote.
pub(super) fn fixture(name: &str) -> Files {
    files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name))
}

pub(super) fn files_under(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let path = entry.path();
        if path.is_dir() {
            let inner = files_under(&path).into_iter();
            files.extend(inner.map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else {
            files.insert(name, std::fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn a_failing_case_is_named_and_kept() {
    let target = Target {
        name: "driver",
        corpus: vec![[("byte".to_owned(), vec![0])].into()],
        mutate: |files, random| files.values_mut().for_each(|bytes| bytes[0] = random.u8(..4)),
        check: |case| {
            assert_ne!(std::fs::read(case.join("byte")).unwrap(), [3]);
            "fine"
        },
        accepted: "fine",
        cases: 50,
    };
    let message = caught(|| target.run()).unwrap_err();
    let kept = message.lines().find(|line| line.contains("-driver-seed-1-case-")).unwrap();
    let kept = Path::new(kept.rsplit('"').nth(1).unwrap());
    assert_eq!(files_under(kept)["byte"], [3]);
    std::fs::remove_dir_all(kept).unwrap();
}

#[test]
#[should_panic = "case hangs"]
fn a_hang_is_found() {
    let hang = |_: &Path| loop {
        std::thread::park();
    };
    let _ = run_case(hang, Path::new("case"), Duration::from_millis(1));
}
