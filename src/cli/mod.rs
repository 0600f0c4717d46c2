//! The command line: one file for each subcommand, which parses its arguments, calls one function and prints.

mod bench;
mod compact;
mod compare;
mod demo;
mod evaluate;
mod export;
mod farm;
mod filling;
mod frames;
mod game;
mod import;
mod info;
mod library;
mod play;
mod publish;
mod render;
mod replay;
mod rules;
mod runner;
mod solve;
mod sound;
mod starter;
mod story;
mod tabulate;
mod terminal;
mod tier;
mod values;
mod verify;
mod window;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use terminal::{Terminal, print, print_json};

/// Plays games whose every frame was rendered beforehand, and makes them. With no command it opens the library, or the first time the demo.
#[derive(Parser)]
#[command(name = "mutoscope", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Library(library::Library),
    Demo(demo::Demo),
    Play(play::Play),
    Replay(replay::Replay),
    Solve(solve::Solve),
    Starter(starter::Starter),
    Runner(Box<runner::Runner>),
    Import(import::Import),
    Export(export::Export),
    Story(story::Story),
    Tabulate(tabulate::Tabulate),
    Evaluate(evaluate::Evaluate),
    Compare(Box<compare::Compare>),
    Render(Box<render::Render>),
    #[command(subcommand)]
    Farm(farm::Farm),
    #[command(subcommand)]
    Frames(frames::Frames),
    #[command(subcommand)]
    Tier(tier::Tier),
    #[command(subcommand)]
    Sound(sound::Sound),
    Rules(rules::Rules),
    Publish(publish::Publish),
    Compact(compact::Compact),
    Info(info::Info),
    Verify(verify::Verify),
    #[command(subcommand)]
    Bench(bench::Bench),
}

impl Command {
    fn run(self, terminal: &Terminal) -> Result<()> {
        match self {
            Self::Library(command) => command.run(terminal),
            Self::Demo(command) => command.run(terminal),
            Self::Play(command) => command.run(terminal),
            Self::Replay(command) => command.run(terminal),
            Self::Import(command) => command.run(terminal),
            Self::Export(command) => command.run(terminal),
            Self::Tabulate(command) => command.run(terminal),
            Self::Evaluate(command) => command.run(terminal),
            Self::Compare(command) => command.run(terminal),
            Self::Render(command) => command.run(terminal),
            Self::Farm(command) => command.run(terminal),
            Self::Frames(command) => command.run(terminal),
            Self::Solve(command) => command.run(terminal),
            Self::Starter(command) => command.run(terminal),
            Self::Runner(command) => command.run(terminal),
            Self::Story(command) => command.run(terminal),
            Self::Tier(command) => command.run(terminal),
            Self::Sound(command) => command.run(terminal),
            Self::Rules(command) => command.run(terminal),
            Self::Publish(command) => command.run(terminal),
            Self::Compact(command) => command.run(terminal),
            Self::Info(command) => command.run(),
            Self::Verify(command) => command.run(terminal),
            Self::Bench(command) => command.run(terminal),
        }
    }
}

/// Parses the process's arguments and runs their command.
pub fn main() -> ExitCode {
    #[cfg(all(windows, feature = "player"))]
    let is_unseen = crate::player::windows::settle_console(std::env::args_os().len() > 1);
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        #[cfg(all(windows, feature = "player"))]
        if is_unseen {
            crate::player::windows::show_error(&error.to_string());
        }
        // Clap would print an argument's control characters raw, so such an error goes through `Terminal`.
        if std::env::args_os().any(|word| word.to_string_lossy().contains(char::is_control)) {
            Terminal::new().say(error.to_string().trim_end());
            std::process::exit(error.exit_code());
        }
        error.exit()
    });
    #[cfg(feature = "player")]
    crate::player::quieten_drivers();
    let terminal = Terminal::new();
    let result = match arguments.command {
        Some(command) => command.run(&terminal),
        #[cfg(feature = "player")]
        None => demo::without_arguments(&terminal),
        #[cfg(not(feature = "player"))]
        None => library::Library::default().run(&terminal),
    };
    terminal.clear();
    let is_broken_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // A pipe's reader may stop early, as `head` does, and that is no failure.
        Err(error) if error.downcast_ref().is_some_and(is_broken_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            terminal.say(&format!("error: {error:#}"));
            #[cfg(all(windows, feature = "player"))]
            if is_unseen {
                crate::player::windows::show_error(&format!("{error:#}"));
            }
            ExitCode::FAILURE
        }
    }
}
