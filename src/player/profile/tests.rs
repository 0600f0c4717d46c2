use super::*;
use crate::pack::testing::TestPack;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn profile() -> (Profile, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Profile { folder: Some(folder.path().to_owned()) }, folder)
}

fn run(spans: &[(usize, u64)]) -> Script {
    let mut run = Script::default();
    spans.iter().for_each(|&(control, ticks)| run.push(control, ticks));
    run
}

#[test]
fn the_frozen_profile_is_read_whole_and_saving_keeps_what_is_not_understood() {
    let (profile, folder) = profile();
    let frozen = Path::new(FIXTURES).join("profile-1");
    let text = fs::read_to_string(frozen.join(SETTINGS)).unwrap();
    let pack = Arc::new(Pack::open(Path::new(FIXTURES).join("format-1.muto")).unwrap());
    save_file(
        &folder.path().join(best_file(&pack)),
        &fs::read(frozen.join(best_file(&pack))).unwrap(),
    )
    .unwrap();
    assert!(profile.best(&pack).unwrap().is_some());
    for text in [text.clone(), format!("\u{feff}later = 1\n{text}").replace('\n', "\r\n")] {
        fs::write(folder.path().join(SETTINGS), &text).unwrap();
        let settings = profile.settings().unwrap();
        assert_eq!(
            (settings.volume, settings.fullscreen, settings.tier.as_deref()),
            (70, Some(true), Some("preview"))
        );
        assert_eq!(
            (&*settings.keys["left"], &*settings.packs),
            ("KeyJ", &[PathBuf::from("D:\\Игры\\a.muto")][..])
        );
        profile.save_settings(&settings).unwrap();
        assert_eq!(profile.settings().unwrap(), settings);
        assert_eq!(
            fs::read_to_string(folder.path().join(SETTINGS)).unwrap().contains("later = 1"),
            text.contains("later")
        );
    }
}

#[test]
fn each_damaged_file_is_set_aside_under_a_name_of_its_own() {
    let (profile, folder) = profile();
    let damaged = ["volume = \"loud\"", "volume = 101", "volum\0\0\0", "[keys\n"];
    for (number, text) in (1..).zip(damaged) {
        fs::write(folder.path().join(SETTINGS), text).unwrap();
        if number % 2 == 1 {
            let message = profile.settings().unwrap_err().to_string();
            assert!(
                message.contains("settings.toml: ")
                    && message.ends_with(&format!("settings.toml.{number}.damaged")),
                "{message}"
            );
        }
        profile.save_settings(&Settings::default()).unwrap();
        assert_eq!(
            fs::read_to_string(folder.path().join(format!("settings.toml.{number}.damaged")))
                .unwrap(),
            text
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5);
}

#[test]
fn only_a_quicker_win_replaces_the_best() {
    let (profile, folder) = profile();
    let stored =
        TestPack::new(&[[0, 1, 2], [1; 3], [2; 3]], &[(1, Outcome::Win), (2, Outcome::Lose)]);
    let pack = Arc::new(stored.reopen());
    assert_eq!(profile.best(&pack).unwrap(), None);
    for (wait, is_best, best) in [(9, true, 10), (9, false, 10), (20, false, 10), (3, true, 4)] {
        assert_eq!(profile.offer_best(&pack, &run(&[(0, wait), (1, 1)])).unwrap(), is_best);
        assert_eq!(profile.best(&pack).unwrap(), Some(best));
    }
    let copy =
        TestPack::new(&[[0, 1, 2], [1; 3], [2; 3]], &[(1, Outcome::Win), (2, Outcome::Lose)]);
    let mut graph = fs::read(copy.path().join("graph.bin")).unwrap();
    let edge =
        graph.windows(12).position(|bytes| bytes == [0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]).unwrap();
    graph[edge + 4] = 2;
    let damaged = tempfile::tempdir().unwrap();
    fs::write(damaged.path().join("graph.bin"), graph).unwrap();
    fs::copy(copy.manifest_path(), damaged.path().join("manifest.toml")).unwrap();
    assert_eq!(profile.best(&Arc::new(Pack::open(damaged.path()).unwrap())).unwrap(), None);
    assert_eq!(
        profile.best(&pack).unwrap(),
        Some(4),
        "a damaged copy of the pack takes nothing away"
    );
    fs::write(folder.path().join(best_file(&pack)), "right 1").unwrap();
    assert!(
        profile
            .best(&pack)
            .unwrap_err()
            .to_string()
            .contains("the run does not win; it has been set aside")
    );
    assert_eq!(profile.best(&pack).unwrap(), None);
}
