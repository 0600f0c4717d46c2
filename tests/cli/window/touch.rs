//! Real multi-touch, through Xorg.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use crate::support::*;
use crate::window::desktop::*;
use crate::window::play::{BLUE, CENTRE, three_colours};

const PAUSE: [u32; 2] = [600, 40];

const TOUCH_SERVER: &str = r#"
Section "ServerFlags"
  Option "AutoAddDevices" "false"
  Option "AutoAddGPU" "false"
EndSection
Section "Device"
  Identifier "card"
  Driver "dummy"
  VideoRam 16384
EndSection
Section "Screen"
  Identifier "screen"
  Device "card"
  DefaultDepth 24
  SubSection "Display"
    Modes "1024x768"
    Virtual 1024 768
  EndSubSection
EndSection
Section "InputDevice"
  Identifier "glass"
  Driver "inputtest"
  Option "SocketPath" "SOCKET"
  Option "DeviceType" "Touch"
EndSection
Section "ServerLayout"
  Identifier "layout"
  Screen "screen"
  InputDevice "glass"
EndSection
"#;

/// Speaks to Xorg's `inputtest` driver.
pub struct Glass(UnixStream);

impl Glass {
    const BEGIN: u32 = 18;
    const MOVE: u32 = 19;
    const END: u32 = 20;

    fn send(&mut self, words: &[u32], tail: &[u8], reply: usize) {
        let head: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.0.write_all(&[&head, tail].concat()).unwrap();
        self.0.read_exact(&mut vec![0; reply]).unwrap();
    }

    pub fn tap(&mut self, place: [u32; 2]) {
        [Self::BEGIN, Self::END].into_iter().for_each(|kind| self.touch(9, kind, place));
    }

    fn touch(&mut self, finger: u32, kind: u32, [x, y]: [u32; 2]) {
        let mut axes = [0.0f64; 128];
        (axes[0], axes[1]) = (f64::from(x) / 1024.0 * 65535.0, f64::from(y) / 768.0 * 65535.0);
        self.send(&[1056, 6, finger, kind, 0, 3, 0, 0], &axes.map(f64::to_le_bytes).concat(), 0);
        self.send(&[8, 1], &[], 8);
    }
}

pub fn touch_screen(workspace: &Workspace) -> (Desktop<'_>, Glass) {
    let socket = workspace.path("glass.sock");
    workspace.write("xorg.conf", TOUCH_SERVER.replace("SOCKET", socket.to_str().unwrap()));
    let mut server =
        workspace.tool("/usr/lib/xorg/Xorg", "-logfile xorg.log -novtswitch -sharevts -config");
    server.arg(workspace.path("xorg.conf"));
    let desktop = Desktop::on_server(workspace, server);
    let mut glass = Glass(UnixStream::connect(socket).unwrap());
    glass.send(&[12, 0, 0x0001_0001], &[], 12);
    (desktop, glass)
}

#[test]
#[ignore = "needs Xorg with its dummy driver; tools/test runs it"]
fn the_newest_finger_steers_and_hands_back_and_cannot_pause_meanwhile() {
    let workspace = three_colours();
    let (desktop, mut glass) = touch_screen(&workspace);
    let game = desktop.play("").focused();
    for (finger, kind, place, control) in [
        (1, Glass::BEGIN, [100, 200], "left"),
        (2, Glass::BEGIN, PAUSE, "right"),
        (2, Glass::END, PAUSE, "left"),
        (1, Glass::MOVE, [400, 200], "right"),
        (1, Glass::END, [400, 200], "none"),
    ] {
        glass.touch(finger, kind, place);
        game.wait_for_control(control);
    }
    glass.tap(PAUSE);
    game.wait_for_menu();
}

#[test]
#[ignore = "needs Xorg with its dummy driver; tools/test runs it"]
fn a_long_hold_steers_on_and_a_turn_of_the_screen_pauses_and_lets_it_go() {
    let workspace = three_colours();
    let (desktop, mut glass) = touch_screen(&workspace);
    let game = desktop.play("").focused();
    glass.touch(1, Glass::BEGIN, [100, 200]);
    wait_for("five seconds", || game.log().len() > 160);
    assert!(game.log()[1..].iter().all(|row| row.control == "left"));
    desktop.xdotool(&format!("windowsize --sync {} 360 640", game.window()));
    game.wait_for_menu();
    desktop.xdotool("key Escape");
    game.wait_for_control("none");
    glass.touch(1, Glass::MOVE, [110, 200]);
    game.wait_for_control("none");
}

#[test]
#[ignore = "needs Xorg with its dummy driver; tools/test runs it"]
fn a_finger_alone_changes_a_setting_plays_a_pack_from_the_library_and_quits() {
    let workspace = three_colours();
    workspace.copy_in(workspace.path("game.muto"), "data/mutoscope/packs/game.muto");
    let (desktop, mut glass) = touch_screen(&workspace);
    let game = desktop.library();
    // The title's Settings, the volume down, back, Library, and the first card.
    for place in [[384, 310], [468, 108], [40, 40], [256, 310], [160, 160]] {
        let before = game.settled_screenshot();
        glass.tap(place);
        wait_for("the tap's answer", || game.screenshot() != before);
    }
    assert_has(&workspace.read("data/mutoscope/settings.toml"), "volume = 90");
    game.wait_for_colour(CENTRE, BLUE);
    glass.tap(PAUSE);
    game.wait_for_menu();
    glass.tap([570, 310]);
    game.exit(0);
}

#[test]
#[ignore = "needs Xorg with its dummy driver; tools/test runs it"]
fn two_fingers_a_swipe_and_two_keys_hold_chords_which_the_recording_names() {
    let workspace = Workspace::new();
    let rows: String = (0..6).map(|state| format!("s{state},s0,s1,s2,s3,s4,s5\n")).collect();
    workspace.import(&format!(
        "state,on_none,on_left,on_right,on_jump,on_left+jump,on_right+jump\n{rows}"
    ));
    let (desktop, mut glass) = touch_screen(&workspace);
    let game = desktop.play("--record run.txt").focused();
    let jump_button = [500, 300];
    for (finger, kind, place, control) in [
        (1, Glass::BEGIN, [100, 200], "left"),
        (2, Glass::BEGIN, jump_button, "left+jump"),
        (2, Glass::END, jump_button, "left"),
        (1, Glass::MOVE, [400, 200], "right"),
    ] {
        glass.touch(finger, kind, place);
        game.wait_for_control(control);
    }
    glass.touch(2, Glass::BEGIN, [400, 250]);
    glass.touch(2, Glass::MOVE, [400, 150]);
    wait_for("the swipe", || game.log().iter().any(|row| row.control == "right+jump"));
    [1, 2].into_iter().for_each(|finger| glass.touch(finger, Glass::END, [400, 150]));
    game.wait_for_control("none");
    desktop.xdotool("keydown space keydown a");
    game.wait_for_control("left+jump");
    desktop.xdotool("keyup a");
    game.wait_for_control("jump");
    assert_has(&workspace.read("run.txt"), "\nleft+jump ");
}
