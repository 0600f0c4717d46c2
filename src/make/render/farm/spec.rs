//! What the user asked a farm to do. It is stored in job.json, so its fields keep their names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::make::render::Selection;

/// The settings of a job. A command with equal settings resumes the job, and any other command replaces it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobSpec {
    pub pack: PathBuf,
    /// The graph's fingerprint.
    pub graph: String,
    pub tier: String,
    pub size: [u32; 2],
    pub selection: Selection,
    pub redo: bool,
    pub quality: u8,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_patches: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    pub program: Program,
    pub engine: Engine,
    /// The path or name by which the workers find Mutoscope.
    pub worker: PathBuf,
    pub chunk: Option<u32>,
}

/// How a worker starts the renderer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    /// The name of a built-in game. If it is None, `command` starts the renderer.
    pub game: Option<String>,
    pub command: Vec<String>,
    /// The folder in which the command runs.
    pub folder: PathBuf,
    pub tcp: bool,
    pub copies: u16,
    pub timeout: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_changed_rules: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Engine {
    Slurm(SlurmSettings),
    Openjd,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SlurmSettings {
    /// The options for `sbatch`, each as one argument.
    pub arguments: Vec<String>,
    pub retries: u32,
    pub most_queued: Option<u32>,
}
