//! A real X server and a real sound server, each private to one test.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};

use crate::support::*;

/// Of the button that has it.
pub const FOCUS: [u8; 3] = [120, 235, 205];

pub fn is_menu(screen: &RgbImage) -> bool {
    screen.pixels().filter(|pixel| pixel.0 == FOCUS).count() > 3000
}

/// Ends its process when the test does, however the test ends.
pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    fn terminate(&self) {
        self.signal("TERM");
    }

    fn signal(&self, name: &str) {
        let _ = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status();
    }
}

impl Drop for Process {
    /// Asks first, so that a server removes its sockets.
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.terminate();
            let deadline = Instant::now() + Duration::from_secs(3);
            while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < deadline {
                sleep(Duration::from_millis(10));
            }
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop<'a> {
    workspace: &'a Workspace,
    display: String,
    _server: Process,
}

impl<'a> Desktop<'a> {
    /// With no sound device, until a `Loudspeaker` is started.
    pub fn new(workspace: &'a Workspace) -> Self {
        Self::on_server(workspace, workspace.tool("Xvfb", "-screen 0 1280x720x24"))
    }

    pub fn on_server(workspace: &'a Workspace, mut server: Command) -> Self {
        server
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = Process::start(&mut server);
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "the X server did not start");
        workspace.write("alsa.conf", "");
        Self { workspace, display: format!(":{}", number.trim()), _server: server }
    }

    /// Plays game.muto in a 640x360 window at the screen's top left, with a log.
    pub fn play(&self, options: &str) -> Game<'_> {
        self.start(
            self.workspace
                .command(&format!("play game.muto --size 640x360 --log log.csv {options}")),
        )
    }

    /// The command has to log to log.csv.
    pub fn start(&self, command: Command) -> Game<'_> {
        let _ = fs::remove_file(self.workspace.path("log.csv"));
        let game = self.launch(command);
        wait_for("the player to start", || self.workspace.path("log.csv").exists());
        game
    }

    /// As `start`, for a game whose window has its own title.
    pub fn start_titled(&self, command: Command, title: &'static str) -> Game<'_> {
        let game = Game { title, ..self.start(command) };
        game.wait_for_menu();
        game.focused()
    }

    /// At the title screen, once its Play button is there.
    pub fn library(&self) -> Game<'_> {
        let mut command = self.workspace.command("library --size 640x360");
        command.env("XDG_CACHE_HOME", self.workspace.path("cache"));
        let game = self.launch(command);
        self.xdotool("search --sync --onlyvisible --name Mutoscope");
        game.wait_for_colour([80, 310], FOCUS);
        game.focused()
    }

    /// In a 640x360 window, once it shows something.
    pub fn compare(&self, arguments: &str) -> Game<'_> {
        let game =
            self.launch(self.workspace.command(&format!("compare --size 640x360 {arguments}")));
        self.xdotool("search --sync --onlyvisible --name Compare");
        wait_for("a picture", || game.screenshot().pixels().any(|pixel| pixel.0 != [0; 3]));
        game.focused()
    }

    fn launch(&self, mut command: Command) -> Game<'_> {
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1");
        // ALSA splits this at spaces, which the workspace's path has.
        command
            .env("ALSA_CONFIG_PATH", "/proc/self/cwd/alsa.conf")
            .env("PULSE_SERVER", "unix:/proc/self/cwd/pulse.sock");
        let process = Process::start(
            command.stderr(File::create(self.workspace.path("messages.txt")).unwrap()),
        );
        Game { desktop: self, process, title: "Mutoscope" }
    }

    /// Starts the player of a published game, and waits for its title screen.
    pub fn published(&self, program: &str, title: &'static str) -> Game<'_> {
        let game = Game { title, ..self.launch(self.workspace.tool(program, "")) };
        self.xdotool(&format!("search --sync --onlyvisible --name {title}"));
        game.wait_for_menu();
        game.focused()
    }

    pub fn tool(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.workspace.tool(program, arguments);
        command.env("DISPLAY", &self.display);
        command
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        exits_with(0, &mut self.tool("xdotool", arguments)).stdout
    }
}

pub struct Game<'a> {
    desktop: &'a Desktop<'a>,
    process: Process,
    /// A part of its window's.
    title: &'static str,
}

#[derive(Debug, serde::Deserialize)]
pub struct Row {
    pub tick: u64,
    pub state: String,
    pub control: String,
    pub shown_ms: f64,
    pub late: u8,
    pub corrupt: u8,
    pub run: u32,
}

impl Game<'_> {
    pub fn window(&self) -> String {
        self.desktop.xdotool(&format!("search --name {}", self.title)).trim().to_owned()
    }

    pub fn focused(self) -> Self {
        self.desktop.xdotool(&format!("windowfocus --sync {}", self.window()));
        self
    }

    pub fn log(&self) -> Vec<Row> {
        let text = self.desktop.workspace.read("log.csv");
        let whole_lines = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
        csv::Reader::from_reader(whole_lines.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// Until the last three ticks, all of them new, were steered by `control`.
    #[track_caller]
    pub fn wait_for_control(&self, control: &str) {
        let seen = self.log().len();
        wait_for(control, || {
            let log = self.log();
            log.len() >= seen + 3 && log.iter().rev().take(3).all(|row| row.control == control)
        });
    }

    pub fn screenshot(&self) -> RgbImage {
        let dump = self
            .desktop
            .tool("xwd", &format!("-silent -id {}", self.window()))
            .output()
            .unwrap()
            .stdout;
        let field = |index: usize| u32::from_be_bytes(dump[index * 4..][..4].try_into().unwrap());
        let (start, bytes_per_pixel, stride) =
            (field(0) + field(19) * 12, field(11) / 8, field(12));
        RgbImage::from_fn(field(4), field(5), |x, y| {
            Rgb([2, 1, 0]
                .map(|byte| dump[(start + y * stride + x * bytes_per_pixel + byte) as usize]))
        })
    }

    #[track_caller]
    pub fn wait_for_colour(&self, [x, y]: [u32; 2], colour: [u8; 3]) {
        wait_for(&format!("{colour:?} at {x},{y}"), || {
            self.screenshot().get_pixel_checked(x, y).is_some_and(|pixel| is_near(pixel, colour))
        });
    }

    /// As Ctrl-C does.
    pub fn interrupt(&self) {
        self.process.terminate();
    }

    /// Until a button is lit.
    #[track_caller]
    pub fn wait_for_menu(&self) {
        wait_for("a menu", || is_menu(&self.screenshot()));
    }

    /// Once any fade is over.
    pub fn settled_screenshot(&self) -> RgbImage {
        let mut last = self.screenshot();
        wait_for("the picture to settle", || {
            sleep(Duration::from_millis(500));
            std::mem::replace(&mut last, self.screenshot()) == last
        });
        last
    }

    pub fn signal(&self, name: &str) {
        self.process.signal(name);
    }

    /// A file about the process, such as `stat`.
    pub fn system_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.process.0.id())).unwrap()
    }

    /// Waits for a clean exit, and gives the log and the messages.
    pub fn finish(mut self) -> (Vec<Row>, String) {
        let messages = self.wait_for_exit(0);
        (self.log(), messages)
    }

    pub fn exit(mut self, status: i32) -> String {
        self.wait_for_exit(status)
    }

    fn wait_for_exit(&mut self, status: i32) -> String {
        wait_for("the player to exit", || self.process.0.try_wait().unwrap().is_some());
        let messages = self.desktop.workspace.read("messages.txt");
        assert_eq!(self.process.0.wait().unwrap().code(), Some(status), "{messages}");
        messages
    }
}

/// A PulseAudio server whose one output is recorded.
pub struct Loudspeaker<'a> {
    workspace: &'a Workspace,
    _recorder: Process,
    _server: Process,
}

impl<'a> Loudspeaker<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let folder = workspace.path("");
        let _ = fs::remove_file(workspace.path("pulse.sock"));
        let mut server =
            workspace.tool("pulseaudio", "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no");
        server.args(["-L", "module-null-sink sink_name=out rate=48000 norewinds=1", "-L"]);
        server.arg(format!(
            "module-native-protocol-unix socket='{}' auth-anonymous=1",
            workspace.path("pulse.sock").display()
        ));
        let server = Process::start(
            server.env("HOME", &folder).env("XDG_RUNTIME_DIR", &folder).stderr(Stdio::null()),
        );
        wait_for("the sound server", || workspace.path("pulse.sock").exists());
        let mut recorder = workspace.tool(
            "parec",
            "-d out.monitor --format=s16le --rate=48000 --channels=1 --latency-msec=20",
        );
        recorder
            .env("PULSE_SERVER", "unix:/proc/self/cwd/pulse.sock")
            .stdout(File::create(workspace.path("heard.raw")).unwrap());
        workspace.write("alsa.conf", "pcm.!default { type pulse }\n");
        let speaker = Self { workspace, _recorder: Process::start(&mut recorder), _server: server };
        wait_for("the recording", || !speaker.heard().is_empty());
        speaker
    }

    /// How many are playing on it.
    pub fn streams(&self) -> usize {
        let mut command = self.workspace.tool("pactl", "list short sink-inputs");
        exits_with(0, command.env("PULSE_SERVER", "unix:/proc/self/cwd/pulse.sock"))
            .stdout
            .lines()
            .count()
    }

    /// All so far, as one channel at 48 kHz.
    pub fn heard(&self) -> Vec<f32> {
        let bytes = fs::read(self.workspace.path("heard.raw")).unwrap();
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|pair| f32::from(i16::from_le_bytes(*pair)) / 32768.0)
            .collect()
    }

    /// Until the last stretch of sound, of this many samples, meets the condition.
    #[track_caller]
    pub fn wait_to_hear(&self, what: &str, samples: usize, condition: impl Fn(&[f32]) -> bool) {
        wait_for(what, || self.heard().rchunks_exact(samples).next().is_some_and(&condition));
    }
}
