//! A renderer in child processes: a game that draws itself, or a program that draws any game.

use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::messages::{Request, parse, read_description};
use super::{ChildPool, Launch, probing};
use crate::make::game::rules::ChangedRules;
use crate::make::game::{Description, Error};
use crate::make::render::{Picture, Renderer};
use crate::pack::Pack;
use crate::support::text::one_line;

pub(crate) struct ProcessRenderer {
    /// None if it draws any game.
    game: Option<Description>,
    copies: ChildPool,
    launch: Launch,
    changed_rules: ChangedRules,
}

#[derive(Deserialize)]
struct Done {
    ok: bool,
}

impl ProcessRenderer {
    pub(crate) fn start(launch: Launch, changed_rules: ChangedRules) -> Result<Self> {
        let (copies, game) = ChildPool::start(&launch, read_description, |game| {
            game.as_ref().map_or(&[], |game| &game.start)
        })?;
        Ok(Self { game, copies, launch, changed_rules })
    }

    /// Fails, or returns warnings, if the pack was tabulated from other rules. Call it from a thread
    /// that outlives the renderer, since it may start a copy again.
    pub(crate) fn check_rules(&self, pack: &Pack) -> Result<Vec<String>> {
        let Some(game) = &self.game else { return Ok(Vec::new()) };
        probing::check_rules(&mut self.copies.get(0), &self.launch, game, pack, self.changed_rules)
    }
}

impl Renderer for ProcessRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct Prepared {
            ok: bool,
            #[serde(default)]
            warnings: Vec<String>,
        }

        if self.game.is_some() {
            return Ok(self.check_rules(pack)?);
        }
        pack.check_graph()?;
        let (fps, variables) = (pack.frame_rate().per_second(), &pack.graph().about().variables);
        let mut warnings = Vec::new();
        for copy in 0..self.workers() {
            let read = |reply: &str| match parse(reply)? {
                Prepared { ok: true, warnings } => Ok(warnings),
                _ => bail!("cannot draw this pack"),
            };
            warnings = self.copies.get(copy).ask(&Request::Prepare { fps, variables }, read)?;
        }
        Ok(warnings.iter().map(|warning| one_line(warning)).collect())
    }

    fn workers(&self) -> usize {
        self.copies.0.len()
    }

    fn render(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Picture>, Error> {
        // A folder for each request, so that an old file can never pass for a new one.
        let folder = Arc::new(tempfile::Builder::new().prefix("mutoscope-").tempdir()?);
        let paths: Vec<_> =
            (0..states.len()).map(|at| folder.path().join(format!("{at}.jpg"))).collect();
        self.copies.get(worker).ask(&Request::Render { size, states, paths: &paths }, |reply| {
            if !parse::<Done>(reply)?.ok {
                bail!("did not render the frames");
            }
            match paths.iter().find(|path| !path.is_file()) {
                Some(path) => {
                    bail!("said that it had rendered, but did not write {}", path.display())
                }
                None => Ok(()),
            }
        })?;
        Ok(paths
            .into_iter()
            .map(|path| Picture::from_temporary_file(path, Arc::clone(&folder)))
            .collect())
    }
}
