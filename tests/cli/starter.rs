//! The starter project, and its Python adapter. These need Python.

use mutoscope::{Outcome, Pack};

use crate::support::*;

const NOISY: &str = r#"
print("no line break yet", end="", flush=True)
from mutoscope import Variable, serve

def step(state, control):
    print({"looks like": "a reply"})
    state["x"] += 1 if control == "right" else 0
    state["y"] += 1
    MISCHIEF
    return ("win" if state["x"] == 2 else "lose") if state["y"] == 3 else None

def render(state, size, path):
    open(path, "wb").write(open("red.jpg" if state["x"] else "blue.jpg", "rb").read())

serve(step, render, controls=["none", "right"], position=["x"], variables=[Variable("x", kind="discrete"), Variable("y", kind="discrete")])
"#;

#[test]
fn the_starter_is_all_of_tools_adapters_and_overwrites_nothing() {
    let workspace = Workspace::new();
    workspace.run("starter new/game");
    let mut sources = files_under(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/adapters").as_ref());
    sources.retain(|name, _| !name.contains("__pycache__"));
    let mut written = workspace.files("new/game");
    let zipped = written.remove("mutoscope_addon.zip").unwrap();
    let mut addon = zip::ZipArchive::new(std::io::Cursor::new(zipped)).unwrap();
    addon.extract(workspace.path("addon")).unwrap();
    written.extend(workspace.files("addon"));
    assert!(written == sources, "{:?}", written.keys());
    workspace.write("mine/game.py", "mine");
    assert_has(&workspace.fail("starter mine"), "game.py: already exists");
    assert_eq!(workspace.files("mine").len(), 1);
}

#[test]
fn the_starter_game_is_tabulated_by_parts_and_steers_in_a_jump() {
    let workspace = Workspace::new();
    workspace.run("starter .");
    let said = workspace.run("tabulate -o game.muto --budget 1500 -- python3 game.py").stderr;
    assert_has(&said, "tabulated by parts");
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let end = |controls: &str| {
        let id = workspace.replay(controls, "").stdout.lines().last().unwrap().parse().unwrap();
        pack.states().nth(id).unwrap()
    };
    let across_and_up = |controls: &str| {
        let values = pack.values(end(controls)).unwrap();
        [values[0], values[2]]
    };
    let [across, up] = across_and_up("right+jump 9");
    assert!(across > 0.4 && up > 0.8, "{across}, {up}");
    assert_eq!(across_and_up("right 9"), [across, 0.0]);
    assert_eq!(across_and_up("jump 9"), [0.0, up]);

    // This way round the posts crosses the log in its second turn.
    let outcome = |turn: &str| {
        let controls = format!("right 12\nnone 24\n{turn} 12\nnone 12\nleft 10\nnone 22");
        pack.outcome(end(&controls)).unwrap()
    };
    assert_eq!(outcome("left+jump"), Some(Outcome::Win));
    assert_eq!(outcome("left"), Some(Outcome::Lose));
}

#[test]
fn a_python_control_holds_itself_and_a_chords_members() {
    const CHECKS: &str = r#"
from mutoscope import holds

assert holds("jump", "jump") and holds("c++", "c++")
assert holds("left+jump", "left") and holds("Left + Jump", "jump")
assert not holds("left+jump", "right") and not holds("jump", "left+jump")
assert not holds("high jump", "jump") and not holds("c++", "c")
"#;
    let workspace = Workspace::new();
    workspace.run("starter .");
    workspace.write("checks.py", CHECKS);
    exits_with(0, &mut workspace.tool("python3", "checks.py"));
}

#[test]
fn a_python_game_may_print_and_is_tabulated_solved_and_rendered() {
    let workspace = Workspace::new();
    workspace.run("starter .");
    workspace.write("mine.py", NOISY.replace("MISCHIEF", ""));
    workspace.write("red.jpg", flat_jpeg([200, 0, 0]));
    workspace.write("blue.jpg", flat_jpeg([0, 0, 200]));
    for link in ["", "--tcp"] {
        workspace
            .run(&format!("tabulate -o game.muto --force --budget 99 {link} -- python3 mine.py"));
    }
    workspace.run("render game.muto --tier main --size 64x36 -- python3 mine.py");
    let run = workspace.run("solve game.muto").stdout;
    assert!(run.ends_with("\nnone 1\nright 2\n"), "{run}");
    workspace.replay(&run, "--frames out");
    assert!(is_near(workspace.image("out/000001.png").get_pixel(9, 9), [0, 0, 200]));
    assert!(is_near(workspace.image("out/000002.png").get_pixel(9, 9), [200, 0, 0]));

    for (mischief, message) in [
        ("1 / 0", "line 9, in step"),
        ("state['why'] = 1", "'why'] in the state"),
        ("return True", "not True"),
        ("state['x'] = float('nan')", "NaN"),
    ] {
        workspace.write("mine.py", NOISY.replace("MISCHIEF", mischief));
        assert_has(&workspace.fail("tabulate -o bad.muto --budget 99 -- python3 mine.py"), message);
    }
    workspace.import("state,on_none,outcome\na,b,\nb,,lose\n");
    assert_has(&workspace.fail("solve game.muto"), "no run wins");
}

#[test]
fn a_python_games_offers_follow_from_its_functions_and_a_wrong_depth_is_explained() {
    const GAME: &str = r#"
from mutoscope import Anchors, Variable, serve

def step(state, control):
    state["x"] += control == "right"
    state["y"] += 1
    return "win" if state["y"] == 6 else None

def draw(state, size, path):
    open(path, "wb").write(open("red.jpg", "rb").read())

def anchors(state, size):
    return Anchors(figure=(1, 2, 3), light=(4, 5))

variables = [Variable("x", kind="discrete", local=True), Variable("y", kind="discrete")]
serve(step, draw, controls=["none", "right"], position=["x"], variables=variables, LAYERS)
"#;
    let workspace = Workspace::new();
    workspace.run("starter .");
    workspace.write("red.jpg", flat_jpeg([200, 0, 0]));
    let write_game = |layers: &str| workspace.write("mine.py", GAME.replace("LAYERS", layers));
    let ask = |layers: &str, code: i32| {
        write_game(layers);
        workspace.write("requests", "{\"op\":\"describe\"}\n");
        let mut game = workspace.tool("python3", "mine.py");
        exits_with(code, game.stdin(std::fs::File::open(workspace.path("requests")).unwrap()))
    };
    assert_eq!(ask("", 0).json()["offers"], serde_json::json!([]));
    let offers = &ask("plate=draw, figure=draw, anchors=anchors", 0).json()["offers"];
    assert_eq!(*offers, serde_json::json!(["plate", "figure"]));
    assert_has(&ask("plate=draw, figure=draw", 1).stderr, "both figure and anchors");
    assert_has(&ask("figure=draw, anchors=anchors", 1).stderr, "needs render and plate too");

    write_game("plate=draw, depth=lambda state, size: [1.5] * 7");
    workspace.run("tabulate -o game.muto --budget 99 --chain 1 -- python3 mine.py");
    let render = "render game.muto --tier main --size 64x36 -- python3 mine.py";
    assert_has(&workspace.fail(render), "a depth of 64x36 has 7 distances");
    let adapter = workspace.read("mutoscope.py");
    let as_jpeg =
        adapter.replace("write_depth(path, size, depth(state, size))", "draw(0, 0, path)");
    workspace.write("mutoscope.py", as_jpeg);
    let said = workspace.fail(render);
    assert_has(&said, "wrote a wrong depth to");
    assert_has(&said, "it is not a TIFF or an EXR");
}
