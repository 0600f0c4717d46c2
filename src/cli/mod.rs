//! The command line: one file for each subcommand.

mod bench;
mod compact;
mod demo;
mod evaluate;
mod export;
mod game;
mod import;
mod info;
mod output;
mod play;
mod render;
mod replay;
mod tabulate;
mod terminal;
mod tier;
mod values;
mod verify;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::job::Progress;
use crate::pack::Pack;
use crate::play::script::Script;
use terminal::Terminal;

/// Plays games whose every frame was rendered beforehand, and makes them. With no command it runs `demo`.
#[derive(Parser)]
#[command(name = "mutoscope", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Play(play::Play),
    Replay(replay::Replay),
    Import(import::Import),
    Export(export::Export),
    Tabulate(tabulate::Tabulate),
    Evaluate(evaluate::Evaluate),
    Render(render::Render),
    #[command(subcommand)]
    Tier(tier::Tier),
    Compact(compact::Compact),
    Info(info::Info),
    Verify(verify::Verify),
    #[command(subcommand)]
    Bench(bench::Bench),
}

/// Parses the process's arguments and runs their command.
pub fn main() -> ExitCode {
    let command = Arguments::parse().command.unwrap_or(Command::Demo(demo::Demo::default()));
    #[cfg(feature = "player")]
    crate::app::quieten_drivers();
    let terminal = Terminal::new();
    let result = match command {
        Command::Demo(command) => command.run(&terminal),
        Command::Play(command) => command.run(&terminal),
        Command::Replay(command) => command.run(&terminal),
        Command::Import(command) => command.run(&terminal),
        Command::Export(command) => command.run(&terminal),
        Command::Tabulate(command) => command.run(&terminal),
        Command::Evaluate(command) => command.run(&terminal),
        Command::Render(command) => command.run(&terminal),
        Command::Tier(command) => command.run(&terminal),
        Command::Compact(command) => command.run(&terminal),
        Command::Info(command) => command.run(),
        Command::Verify(command) => command.run(&terminal),
        Command::Bench(command) => command.run(&terminal),
    };
    terminal.clear();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of a pipe has had enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal.say(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Unlike `println!`, it does not panic when the pipe is closed.
fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

fn read_script(path: &Path, pack: &Pack, progress: &dyn Progress) -> Result<Script> {
    let script = Script::read(path, pack.controls())?;
    let hash = &pack.graph().about().hash;
    if let Some(recorded) = script.graph.as_ref().filter(|recorded| *recorded != hash) {
        let path = path.display();
        progress.warning(&format!(
            "{path} was recorded on another graph ({recorded}, not {hash}), so the run may differ"
        ));
    }
    Ok(script)
}
