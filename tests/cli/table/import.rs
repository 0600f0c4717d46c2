//! State tables: clean, as people save them, and wrong.

use crate::support::*;

const CLEAN: &str = "\
state,frame,on_none,on_left,on_right,outcome,sound,loop_wind,track,pos_x
café,img/a.jpg,b,café,goal,,,0.25,sfx/tune.wav@0.5,1.125
b,img/b.jpg,goal,,,,sfx/tune.wav|wind.wav,1,,-0.5
goal,,,,,win,,,,
";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("img/a.jpg", flat_jpeg([200, 0, 0]));
    workspace.write("img/b.jpg", flat_jpeg([0, 200, 0]));
    workspace.write("sfx/tune.wav", "");
    for name in ["sfx/tune.wav", "wind.wav"] {
        workspace.write_wav(name, 48_000, &[tone(500.0, 0.5, 48_000, 480)]);
    }
    workspace
}

fn each_line(change: impl Fn(&str) -> String) -> String {
    CLEAN.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn a_table_as_people_save_it_gives_the_same_bytes() {
    let workspace = workspace();
    workspace.import(CLEAN);
    let clean = workspace.files("game.muto");
    let with_commas =
        |separator| CLEAN.replace(',', separator).replace("0.", "0,").replace("1.", "1,");
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";"),
        with_commas(";"),
        with_commas("\t"),
        format!("sep=;\r\n{}", with_commas(";")),
        format!("\"sep=^\"\n{}", CLEAN.replace(',', "^")),
        format!("State\nMy \"game, version 2\n,,,\n{CLEAN}"),
        CLEAN.replace('\n', "\n\n , ,,\n"),
        CLEAN.replace(',', " , "),
        each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(|line| format!("{line},,")),
        each_line(|line| format!(",{}", line.trim_end_matches(','))),
        format!("{}\n{}", header.to_uppercase(), rows.replace("win,", "Win,")),
        format!("{}\n{rows}", header.replace("on_", "On ").replace("pos_x", "Pos X")),
        format!("{CLEAN}{header}\n"),
        CLEAN.replace('/', "\\"),
    ];
    let marked = format!("\u{feff}{}", CLEAN.replace(',', "\t").replace('\n', "\r\n"));
    let encodings = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CLEAN.chars().map(|c| c as u8).collect(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encodings) {
        workspace.write("other.csv", &bytes);
        workspace.run("import other.csv -o other.muto --force");
        assert!(workspace.files("other.muto") == clean, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn files_are_found_beside_the_table_in_any_letter_case() {
    let workspace = Workspace::new();
    workspace.write("art/Img/A.JPG", flat_jpeg([200, 0, 0]));
    workspace.write_wav("art/Wind.WAV", 8000, &[vec![0.1; 80]]);
    workspace.write("art/t.csv", "state,frame,on_none,loop_Wind\na,img\\a.jpg,a,1\n");
    let info = workspace.run("import art/t.csv -o game.muto --json").json();
    assert_eq!(
        (&info["states_without_frame"], &info["sounds"][0]["name"]),
        (&0.into(), &"wind".into())
    );
}

#[test]
fn every_fault_is_reported_in_one_run_and_nothing_is_written() {
    let workspace = workspace();
    let before = workspace.files("").len();
    workspace.write(
        "bad.csv",
        "My game\n\nstate,frame,on_none,on_left,outcome,sound,loop_rain,track,x\n\
         a,img/a.jpg,nowhere,,,,1,,1\n\
         \"two\nlines\",img/none.jpg,a,,,,,,2\n\
         a,,a,,,boom.wav,,,3\n\
         stuck,,,,,,-1,,4o\n\
         ,,a,,draw,,,wind.wav,5,extra\n",
    );
    let messages = workspace.fail("import bad.csv -o game.muto");
    let expected = [
        "error: bad.csv has 12 faults, so no pack was written",
        "line 3, column 7 (loop_rain): there is no file \"rain.wav\"",
        "line 4, column 3 (on_none): unknown target \"nowhere\"",
        "line 5, column 2 (frame): there is no file \"img/none.jpg\"",
        "line 7, column 1 (state): duplicate state \"a\", first on line 4",
        "line 7, column 6 (sound): there is no file \"boom.wav\"",
        "line 8, column 3 (on_none): state \"stuck\" is a dead end with no outcome",
        "line 8, column 7 (loop_rain): a gain is from 0 to 16",
        "line 8, column 9 (x): \"4o\" is not a number",
        "line 9, column 1 (state): the row has no state",
        "line 9, column 5 (outcome): \"draw\" is not an outcome",
        "line 9, column 8 (track): \"wind.wav\" is not FILE@SECONDS",
        "line 9, column 10: \"extra\" lies past the last heading",
    ];
    assert_eq!(messages.lines().count(), expected.len(), "{messages}");
    messages.lines().zip(expected).for_each(|(line, part)| assert_has(line, part));
    assert_eq!(workspace.files("").len(), before + 1);
    assert!(!workspace.path("game.muto").exists() && !workspace.path("game.muto.partial").exists());
}

#[test]
fn a_file_that_is_no_table_or_is_past_a_limit_says_so() {
    let workspace = Workspace::new();
    let controls: String = (0..257).map(|n| format!(",on_{n}")).collect();
    for (content, cause) in [
        (String::new(), "has no header"),
        ("state,frame\na,b\n".into(), "line 1: the header has no control column"),
        ("name,on_none\na,a\n".into(), "line 1: the header has no state column"),
        ("state,on_none\n".into(), "no states below it"),
        (
            "state,on_none,ON_NONE\na,a,a\n".into(),
            "column 3 (on_none): an earlier column has the same heading",
        ),
        ("state,on_a#b\na,a\n".into(), "cannot name a control"),
        (
            "state,on_none\na,\"a\nb,b\n".into(),
            "line 2, column 2: a quote opens here and is not closed",
        ),
        ("PK\x03\x04\0\0 and the rest of a workbook".into(), "save it as CSV"),
        (format!("state{controls}\n"), "257 controls are past the limit of 256"),
        (
            format!("state,on_none\na,{}", "a".repeat(2 << 20)),
            "line 2 is longer than the limit of 1 MiB",
        ),
    ] {
        workspace.write("t.csv", content);
        let message = workspace.fail("import t.csv -o game.muto");
        assert_has(&message, "t.csv");
        assert_has(&message, cause);
    }
}

#[test]
fn an_exported_folder_imports_as_the_same_game() {
    let workspace = workspace();
    workspace.import(CLEAN);
    workspace.run("export game.muto --folder out");
    workspace.run("import out/states.csv -o again.muto");
    let media = |pack| {
        workspace.files(pack).into_iter().filter(|(name, _)| name.contains('/')).collect::<Vec<_>>()
    };
    assert!(media("game.muto") == media("again.muto"));
    let hash = |pack| workspace.run(&format!("info {pack} --json")).json()["graph_hash"].clone();
    assert_eq!(hash("game.muto"), hash("again.muto"));
}

#[test]
fn random_tables_round_trip_and_replay_as_written() {
    const PIECES: [&str; 12] = ["a", "B", "é", "日本", ",", "\"", ";", "=", "'", "-", "x y", "1"];
    let workspace = Workspace::new();
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (states, controls) = (random.usize(1..30), random.usize(1..5));
        let mut name = |state| {
            (0..3).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>()
                + &format!("_{state}")
        };
        let names: Vec<String> = (0..states).map(&mut name).collect();
        let edges: Vec<Vec<usize>> =
            (0..states).map(|_| (0..controls).map(|_| random.usize(..states)).collect()).collect();
        let values: Vec<f64> =
            (0..states).map(|_| (random.f64() - 0.5) * 10f64.powi(random.i32(-30..30))).collect();
        let cell =
            |state: usize| match names[state].trim_start_matches('\'').starts_with(['=', '-']) {
                true => format!("'{}", names[state]),
                false => names[state].clone(),
            };
        let mut table = csv::Writer::from_writer(Vec::new());
        let headings = (0..controls).map(|control| format!("on_c{control}"));
        table
            .write_record(
                ["state".into(), "frame".into()]
                    .into_iter()
                    .chain(headings)
                    .chain(["outcome".into(), "v".into()]),
            )
            .unwrap();
        for state in 0..states {
            let value = format!("{:?}", values[state]).trim_end_matches(".0").to_owned();
            let targets = edges[state].iter().map(|&target| cell(target));
            table
                .write_record(
                    [cell(state), String::new()]
                        .into_iter()
                        .chain(targets)
                        .chain([String::new(), value]),
                )
                .unwrap();
        }
        let table = String::from_utf8(table.into_inner().unwrap()).unwrap();
        workspace.import(&table);
        assert_eq!(workspace.run("export game.muto").stdout, table, "seed {seed}");

        let (mut state, mut controls_file, mut expected) =
            (0, String::new(), format!("{}\n", names[0]));
        for control in (0..50).map(|_| random.usize(..controls)) {
            state = edges[state][control];
            controls_file += &format!("c{control}\n");
            expected += &format!("{}\n", names[state]);
        }
        assert_eq!(workspace.replay(&controls_file, "").stdout, expected, "seed {seed}");
    }
}

#[test]
fn a_table_from_pandas_reads_as_meant() {
    let workspace = Workspace::new();
    workspace.import("state,on_none,outcome,x\n1,2.0,,NaN\n2,,win,0.5\n");
    assert_eq!(
        workspace.run("export game.muto").stdout,
        "state,frame,on_none,outcome,x\n1,,2,,\n2,,,win,0.5\n"
    );
}

#[test]
fn on_none_is_idle_wherever_it_stands() {
    let workspace = Workspace::new();
    workspace
        .import("state,on_left,On None,on_right,outcome\na,pit,goal,,\ngoal,,,,win\npit,,,,lose\n");
    assert_eq!(
        workspace.run("export game.muto").stdout,
        "state,frame,on_none,on_left,on_right,outcome\na,,goal,pit,goal,\ngoal,,,,,win\npit,,,,,lose\n"
    );
}

#[test]
fn a_near_miss_of_a_heading_is_a_fault() {
    let workspace = workspace();
    for (meant, typed) in [
        ("frame", "frames fame frmae image frame_file"),
        ("sound", "sounds suond Sound: audio"),
        ("outcome", "outcom outcomes out_come result"),
        ("track", "tracks trak"),
        ("on_left", "onleft onLeft on-left om_left no_left"),
        ("loop_wind", "loops_wind lop_wind loopwind loop-wind"),
    ] {
        for typed in typed.split(' ') {
            workspace.write("t.csv", CLEAN.replacen(meant, typed, 1));
            let message = workspace.fail("import t.csv -o game.muto");
            assert_has(&message, &format!("({}): did you mean \"{meant}\"?", typed.to_lowercase()));
        }
    }
    for (header, cause) in [
        ("state,on_left,on_noen", "did you mean on_none"),
        ("state,on_none,onjump", "did you mean \"on_jump\""),
        ("state,on_none,(fsp 12)", "is not a setting"),
        ("state,on_none,(fps 0)", "a frame rate is"),
    ] {
        workspace.write("t.csv", format!("{header}\n1,1,1\n"));
        assert_has(&workspace.fail("import t.csv -o game.muto"), cause);
    }
}

#[test]
fn honest_variables_and_notes_may_resemble_a_heading() {
    let workspace = workspace();
    let table = "state,frame,on_none,outcome,score,rate,round,frames,onground,in_air,look_x,loops_done,stage,flame,frame_source\n\
                 0,img/a.jpg,1,,0,1,1,3,1,0,0,0,cave,hot,shot.blend\n\
                 1,,,win,1,1,0,4,0,1,1,1,lake,cold,shot.blend\n";
    workspace.import(table);
    assert_eq!(workspace.run("export game.muto").stdout, table);
}
