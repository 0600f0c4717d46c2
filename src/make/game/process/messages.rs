//! The protocol's requests, and the parsing of replies. An error's text continues "the game ...".

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::make::game::Description;
use crate::pack::Variable;

const PROTOCOL: u64 = 1;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Request<'a> {
    Describe,
    Step { states: Vec<&'a [f64]>, controls: &'a [usize] },
    Prepare { fps: f64, variables: &'a [Variable] },
    Render { size: [u32; 2], states: &'a [&'a [f64]], paths: &'a [PathBuf] },
}

/// Returns None for a program that is only a renderer, and draws any game.
pub(super) fn read_description(reply: &str) -> Result<Option<Description>> {
    #[derive(Deserialize)]
    struct Opening {
        protocol: u64,
        #[serde(default)]
        draws_any_game: bool,
    }

    match parse(reply)? {
        Opening { protocol: PROTOCOL, draws_any_game: true } => return Ok(None),
        Opening { protocol: PROTOCOL, .. } => {}
        Opening { protocol, .. } => {
            bail!("speaks protocol {protocol}, but this Mutoscope speaks {PROTOCOL}")
        }
    }
    let description: Description = parse(reply)?;
    match description.check() {
        Ok(()) => Ok(Some(description)),
        Err(cause) => bail!("describes itself wrongly: {cause}"),
    }
}

pub(super) fn parse<'a, T: Deserialize<'a>>(reply: &'a str) -> Result<T> {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
    }

    serde_json::from_str(reply).or_else(|cause| {
        if let Ok(Refusal { error }) = serde_json::from_str(reply) {
            bail!("reported an error: {error}");
        }
        // Python prints these as bare words, and JavaScript as null.
        let place = reply.get(cause.column().saturating_sub(2)..).unwrap_or_default();
        let is_word =
            ["NaN", "Infinity"].iter().any(|word| place.find(word).is_some_and(|at| at <= 2));
        if is_word || cause.to_string().contains("null, expected f64") {
            bail!("returned NaN or infinity, at column {} of its reply", cause.column());
        }
        bail!("gave a reply that cannot be read: {cause}")
    })
}
