use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::filling::print_report;
use super::game::{ChangedGameOption, GameOptions, Learnt};
use super::{Terminal, print, print_json};
use crate::make::render::Options;
use crate::make::render::farm::{
    self, Engine, Job, JobLock, JobRequest, Program, SlurmSettings, openjd, slurm,
};
use crate::pack::Pack;
use crate::support::progress::Progress;
use crate::support::text::counted;

const USUAL_RETRIES: u32 = 2;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum EngineName {
    /// Submit job arrays, and watch them
    Slurm,
    /// Write an Open Job Description bundle
    Openjd,
}

/// The options of `render` that send it to a farm.
#[derive(clap::Args)]
#[command(next_help_heading = "On a farm")]
pub(super) struct FarmOptions {
    /// Render on other machines, which share this one's files
    #[arg(long, value_name = "ENGINE", ignore_case = true, conflicts_with_all = ["estimate", "max_disk"])]
    farm: Option<EngineName>,
    /// The job's folder [default: NAME.TIER.farm, beside the pack]
    #[arg(long, value_name = "DIR", requires = "farm")]
    job: Option<PathBuf>,
    /// Frames in each task, or more to end with a whole plate [default: 50, or as many as make 1,000 tasks]
    #[arg(long, value_name = "N", requires = "farm", value_parser = clap::value_parser!(u32).range(1..))]
    chunk: Option<u32>,
    /// Mutoscope on the workers [default: this program]
    #[arg(long, value_name = "PROGRAM", requires = "farm")]
    worker: Option<PathBuf>,
    /// An option for sbatch, such as --sbatch=--time=2:00:00. May be repeated
    #[arg(long, value_name = "OPTION", requires = "farm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// How often Slurm is given a failed chunk again [default: 2]
    #[arg(long, value_name = "N", requires = "farm", value_parser = clap::value_parser!(u32).range(0..=100))]
    retries: Option<u32>,
    /// The most tasks to have in Slurm's queue [default: what an array may hold]
    #[arg(long, value_name = "N", requires = "farm", value_parser = clap::value_parser!(u32).range(1..))]
    max_queued: Option<u32>,
    /// Submit to Slurm, and do not wait
    #[arg(long, requires = "farm")]
    detach: bool,
}

/// Tend a job that `render --farm` has made
#[derive(clap::Subcommand)]
pub(super) enum Farm {
    /// Say how far the job has got
    Status(Named),
    /// Watch a Slurm job again: merge its chunks, and resubmit those that fail
    Attach(Named),
    /// End a Slurm job's tasks, and store what they have rendered
    Cancel(Named),
    /// Bring the finished chunks into the pack
    Merge(Named),
    /// Render one chunk, as each of the farm's tasks does
    Work {
        /// The job's folder
        job: PathBuf,
        /// The chunk's number, from 0
        #[arg(long, value_name = "N")]
        chunk: u32,
        #[command(flatten)]
        rules: ChangedGameOption,
    },
}

#[derive(clap::Args)]
pub(super) struct Named {
    /// The job's folder, such as game.full.farm
    job: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl FarmOptions {
    pub(super) fn is_wanted(&self) -> bool {
        self.farm.is_some()
    }

    pub(super) fn run(
        self,
        pack: &Path,
        options: &Options,
        game: &GameOptions,
        rules: ChangedGameOption,
        json: bool,
        terminal: &Terminal,
    ) -> Result<()> {
        let Self { job: folder, chunk, sbatch: arguments, retries, max_queued, detach, .. } = self;
        let engine = if self.farm == Some(EngineName::Slurm) {
            let retries = retries.unwrap_or(USUAL_RETRIES);
            Engine::Slurm(SlurmSettings { arguments, retries, most_queued: max_queued })
        } else if detach || !arguments.is_empty() || retries.or(max_queued).is_some() {
            bail!("--sbatch, --retries, --max-queued and --detach are for --farm slurm");
        } else {
            Engine::Openjd
        };
        let (program, backdrop) = game.for_farm(rules)?;
        let Learnt { local, offers_figures } =
            game.check_rules(&Pack::open(pack)?, options, rules, terminal)?;
        let request = JobRequest {
            folder,
            program,
            engine,
            worker: self.worker,
            chunk,
            backdrop,
            local,
            offers_figures,
        };
        let (job, lock) = farm::begin(pack, options, request, terminal)?;
        match &job.spec().engine {
            _ if job.chunk_count() == 0 => {
                job.merge(&lock, terminal)?;
                print_report(&job.report()?, json, terminal)
            }
            Engine::Slurm(_) if detach => {
                slurm::submit(&job, &lock, terminal)?;
                print_status(&job, json)
            }
            Engine::Slurm(_) => attach(&job, &lock, json, terminal),
            Engine::Openjd => {
                let template = openjd::write_template(&job)?;
                terminal
                    .notice("submit the folder as a bundle, or give the template to `openjd run`");
                match json {
                    true => print_json(
                        &serde_json::json!({ "template": template.to_string_lossy(), "status": job.status() }),
                    ),
                    false => print(&template.display().to_string()),
                }
            }
        }
    }
}

impl Farm {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let open = |folder: &Path| anyhow::Ok((Job::open(folder)?, JobLock::take(folder)?));
        match self {
            Self::Status(Named { job, json }) => print_status(&Job::open(&job)?, json),
            Self::Attach(Named { job, json }) => {
                let (job, lock) = open(&job)?;
                attach(&job, &lock, json, terminal)
            }
            Self::Cancel(Named { job, json }) => {
                let (job, lock) = open(&job)?;
                slurm::cancel(&job, &lock, terminal)?;
                terminal.clear();
                print_status(&job, json)
            }
            Self::Merge(Named { job, json }) => {
                let (job, lock) = open(&job)?;
                job.merge(&lock, terminal)?;
                print_report(&job.report()?, json, terminal)?;
                // A failure, so that no scheduler takes the job for finished.
                let left = job.chunk_count() - job.status().merged_chunks;
                let chunks = counted(left, "chunk");
                ensure!(left == 0, "{}: {chunks} still to be rendered", job.folder().display());
                Ok(())
            }
            Self::Work { job, chunk, mut rules } => {
                let start = |program: &Program| {
                    rules.allow_changed_rules |= program.allow_changed_rules;
                    GameOptions::from_farm(program)?.start_renderer(rules, terminal)
                };
                let count = counted(Job::open(&job)?.work(chunk, start, terminal)?, "frame");
                terminal.clear();
                print(&format!("Chunk {chunk} is finished; this run drew {count}"))
            }
        }
    }
}

fn attach(job: &Job, lock: &JobLock, json: bool, terminal: &Terminal) -> Result<()> {
    slurm::attach(job, lock, terminal)?;
    print_report(&job.report()?, json, terminal)
}

fn print_status(job: &Job, json: bool) -> Result<()> {
    let status = job.status();
    if json {
        return print_json(&status);
    }
    print(&format!(
        "{} of {} finished and {} merged; {} of {} rendered",
        status.finished_chunks,
        counted(status.chunks, "chunk"),
        status.merged_chunks,
        status.rendered_frames,
        counted(status.frames, "frame"),
    ))
}
