//! One running copy of a game's program. Threads read and write its pipes or socket, so that a wait
//! for a reply can time out or be interrupted.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{self, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use crossbeam::channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use crossbeam::queue::ArrayQueue;

use super::messages::Request;
use super::{hints, system};
use crate::support::progress::Interrupted;
use crate::support::text::one_line;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);
/// How long a game is given to finish its output, or to quit by itself.
const GRACE: Duration = Duration::from_millis(300);
const LONGEST_REPLY: u64 = 64 << 20;
const LOG_LINES: usize = 20;
const SHOWN_CHARACTERS: usize = 400;

/// How to start a game's program.
#[derive(Clone)]
pub(crate) struct Launch {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub tcp: bool,
    pub copies: usize,
    /// The time allowed for each reply. By default a render has no limit, and a step gets `USUAL_TIMEOUT`.
    pub timeout: Option<Duration>,
    /// A function that is polled during a wait, so that Ctrl-C need not wait for a reply.
    pub is_interrupted: fn() -> bool,
}

/// The last lines of the game's stderr, and of whatever on its stdout is not a reply.
type Log = Arc<ArrayQueue<String>>;

pub(super) struct Child {
    process: process::Child,
    program: OsString,
    name: String,
    /// The channel to the game's input. Dropping the sender closes that input.
    requests: Option<Sender<String>>,
    replies: Receiver<String>,
    log: Log,
    chosen_timeout: Option<Duration>,
    /// The timeout of the wait that is under way.
    timeout: Duration,
    is_interrupted: fn() -> bool,
    /// The first failure. Replies are out of step after one, so every later request fails with the same message.
    failure: Option<String>,
    pub has_timed_out: bool,
}

impl Child {
    pub(super) fn start(launch: &Launch) -> Result<Self> {
        let words: Vec<_> = launch.command.iter().map(|word| word.to_string_lossy()).collect();
        let name = shortened(&words.join(" "));
        let (program, arguments) =
            launch.command.split_first().context("the game's command is empty")?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let listener =
            launch.tcp.then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).transpose()?;
        match &listener {
            Some(listener) => {
                command.env("MUTOSCOPE_PORT", listener.local_addr()?.port().to_string())
            }
            None => command.env_remove("MUTOSCOPE_PORT"),
        };
        // Blender trusts `PWD`, which is stale on a farm's worker or under another launcher.
        command.envs(std::env::current_dir().map(|folder| ("PWD", folder)));
        system::tie_to_this_process(&mut command);
        let mut process = command.spawn().map_err(|error| {
            let hint = hints::when_missing(program).filter(|_| error.kind() == ErrorKind::NotFound);
            anyhow!("the game `{name}` did not start: {}", hint.unwrap_or(error.to_string()))
        })?;
        let pipes = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let (requests, outgoing) = unbounded();
        let (incoming, replies) = bounded(1);
        let Launch { timeout, is_interrupted, .. } = *launch;
        let mut child = Self {
            process,
            program: program.clone(),
            name,
            requests: Some(requests),
            replies,
            log: Arc::new(ArrayQueue::new(LOG_LINES)),
            chosen_timeout: timeout,
            timeout: timeout.unwrap_or(USUAL_TIMEOUT),
            is_interrupted,
            failure: None,
            has_timed_out: false,
        };
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            bail!("the game has no pipes")
        };
        read_lines(stderr, None, child.log.clone())?;
        if let Some(listener) = listener {
            read_lines(stdout, None, child.log.clone())?;
            let stream = child.accept(&listener).map_err(|cause| child.explain(cause, ""))?;
            read_lines(stream.try_clone()?, Some(incoming), child.log.clone())?;
            write_lines(stream, outgoing, |stream| {
                drop(stream.shutdown(std::net::Shutdown::Write))
            })?;
        } else {
            read_lines(stdout, Some(incoming), child.log.clone())?;
            write_lines(stdin, outgoing, drop)?;
        }
        Ok(child)
    }

    /// Sends a request, and hands the reply to `read`. An error from `read` is printed after the words "the game".
    pub(super) fn ask<T>(
        &mut self,
        request: &Request,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        let is_render = !matches!(request, Request::Describe | Request::Step { .. });
        let usual = if is_render { Duration::MAX } else { USUAL_TIMEOUT };
        self.ask_within(self.chosen_timeout.unwrap_or(usual), request, read)
    }

    pub(super) fn ask_within<T>(
        &mut self,
        timeout: Duration,
        request: &Request,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        if let Some(failure) = &self.failure {
            bail!(failure.clone());
        }
        self.timeout = timeout;
        let request = serde_json::to_string(request)? + "\n";
        let shown_request = shortened(&request);
        // If the game has closed its input, the wait for its reply finds out why.
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
        match self.wait_for_reply() {
            Err(cause) => Err(self.explain(cause, &format!("\n  request: {shown_request}"))),
            Ok(reply) => read(&reply).map_err(|cause| {
                let reply = shortened(&reply);
                self.explain(cause, &format!("\n  request: {shown_request}\n  reply: {reply}"))
            }),
        }
    }

    /// Returns the error for a fault that was found in the reply to `request` after that reply was accepted.
    pub(super) fn blame(&mut self, request: &Request, cause: anyhow::Error) -> anyhow::Error {
        let request = serde_json::to_string(request).unwrap_or_default();
        self.explain(cause, &format!("\n  request: {}", shortened(&request)))
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn wait_for_reply(&mut self) -> Result<String> {
        let started = Instant::now();
        loop {
            match self.replies.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) => {
                    let hint = "flush its output after each reply, or raise --timeout";
                    // A game may answer and quit in the same moment.
                    if let Err(error) = self.check_waiting(started, "gave no reply", hint)
                        && (self.process.try_wait()?.is_none() || started.elapsed() >= GRACE)
                    {
                        return Err(error);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.wait_briefly();
                    self.check_waiting(Instant::now(), "", "")?;
                    bail!("closed its output, or wrote a line past the limit of 64 MiB");
                }
            }
        }
    }

    fn accept(&mut self, listener: &TcpListener) -> Result<TcpStream> {
        listener.set_nonblocking(true)?;
        let started = Instant::now();
        loop {
            match listener.accept() {
                Ok((stream, _)) => {
                    stream.set_nonblocking(false)?;
                    stream.set_nodelay(true)?;
                    return Ok(stream);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(POLL),
                Err(error) => return Err(error.into()),
            }
            let hint = "it must connect to 127.0.0.1 at the port in MUTOSCOPE_PORT";
            self.check_waiting(started, "did not connect", hint)?;
        }
    }

    /// Fails if the user has interrupted, the game has quit, or the timeout has passed.
    fn check_waiting(&mut self, started: Instant, lack: &str, hint: &str) -> Result<()> {
        if (self.is_interrupted)() {
            bail!(Interrupted);
        } else if let Some(status) = self.process.try_wait()? {
            if let Some(hint) = status.code().and_then(|code| hints::when_quit(&self.program, code))
            {
                bail!("did not start ({status}): {hint}");
            }
            bail!("crashed or quit before it replied ({status})");
        } else if started.elapsed() > self.timeout {
            self.has_timed_out = true;
            bail!("{lack} within the timeout of {} s; {hint}", self.timeout.as_secs_f64());
        }
        Ok(())
    }

    fn wait_briefly(&mut self) {
        let started = Instant::now();
        while matches!(self.process.try_wait(), Ok(None)) && started.elapsed() < GRACE {
            thread::sleep(POLL / 10);
        }
    }

    /// Adds the command, the exchange and the game's log to an error, and marks this copy as failed.
    fn explain(&mut self, cause: anyhow::Error, exchange: &str) -> anyhow::Error {
        if cause.is::<Interrupted>() {
            return cause;
        }
        // The game's stderr may arrive a little later than its reply.
        thread::sleep(GRACE / 3);
        // The count is bounded, because a running game may write lines as fast as they are taken.
        let log = std::iter::from_fn(|| self.log.pop()).take(LOG_LINES);
        let lines: String = log.map(|line| format!("\n    {line}")).collect();
        let log = if lines.is_empty() {
            "its stderr is empty".to_owned()
        } else {
            format!("the end of its stderr and log:{lines}")
        };
        let message = format!("the game `{}` {cause}{exchange}\n  {log}", self.name);
        anyhow!(self.failure.insert(message).clone())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.requests = None;
        if self.failure.is_none() {
            self.wait_briefly();
        }
        system::kill_descendants(&self.process);
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Starts a thread that sends each line that begins with a brace to `replies`, if given, and logs all others.
fn read_lines(
    source: impl Read + Send + 'static,
    replies: Option<Sender<String>>,
    log: Log,
) -> Result<()> {
    let body = move || {
        let mut source = BufReader::with_capacity(1 << 16, source);
        let mut bytes = Vec::new();
        while let Ok(length @ 1..) =
            source.by_ref().take(LONGEST_REPLY).read_until(b'\n', &mut bytes)
        {
            let line = String::from_utf8_lossy(&bytes);
            let line = line.trim_start_matches('\u{feff}');
            match &replies {
                Some(_) if length as u64 == LONGEST_REPLY => return,
                Some(replies) if line.starts_with('{') => drop(replies.send(line.to_owned())),
                _ => drop(log.force_push(shortened(line))),
            }
            bytes.clear();
        }
    };
    Ok(thread::Builder::new().spawn(body).map(drop)?)
}

fn write_lines<W: Write + Send + 'static>(
    mut sink: W,
    lines: Receiver<String>,
    close: fn(W),
) -> Result<()> {
    let body = move || {
        let _ = lines.iter().try_for_each(|line| sink.write_all(line.as_bytes()));
        close(sink);
    };
    Ok(thread::Builder::new().spawn(body).map(drop)?)
}

/// Cuts the middle out of a long message. The two ends of a batch hold its first state and its last control.
fn shortened(text: &str) -> String {
    let text = text.trim_end();
    if text.len() <= SHOWN_CHARACTERS {
        return one_line(text);
    }
    let head = text.floor_char_boundary(SHOWN_CHARACTERS * 3 / 4);
    let tail = text.floor_char_boundary(text.len() - SHOWN_CHARACTERS / 4);
    one_line(&format!("{} ... {}", &text[..head], &text[tail..]))
}
