//! Makes a job's folder an Open Job Description bundle.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::Job;
use crate::support::atomic::write_file;

pub(super) const TEMPLATE: &str = "template.json";

/// Writes the template, and returns its path. The user's text is only ever a parameter's default, because
/// anywhere else `{{` would start an expression.
pub(crate) fn write_template(job: &Job) -> Result<PathBuf> {
    let run = |arguments: &[&str]| json!({ "actions": { "onRun": { "command": "{{Param.Mutoscope}}", "args": arguments } } });
    let chunks = match job.chunk_count() {
        0 | 1 => "0".to_owned(),
        count => format!("0-{}", count - 1),
    };
    let template = json!({
        "specificationVersion": "jobtemplate-2023-09",
        "name": job.settings.name,
        "description": "Renders a tier of a Mutoscope pack.",
        "parameterDefinitions": [
            {
                "name": "Job",
                "description": "The job's folder, on storage that all workers share.",
                "type": "STRING",
                "default": job.folder.to_string_lossy(),
            },
            {
                "name": "Mutoscope",
                "description": "The mutoscope program, as the workers find it.",
                "type": "STRING",
                "default": job.spec().worker,
            },
        ],
        "steps": [
            {
                "name": "Render",
                "parameterSpace": {
                    "taskParameterDefinitions": [{ "name": "Chunk", "type": "INT", "range": chunks }],
                },
                "script": run(&["farm", "work", "{{Param.Job}}", "--chunk", "{{Task.Param.Chunk}}"]),
            },
            {
                "name": "Merge",
                "dependencies": [{ "dependsOn": "Render" }],
                "script": run(&["farm", "merge", "{{Param.Job}}"]),
            },
        ],
    });
    let path = job.folder.join(TEMPLATE);
    write_file(&path, serde_json::to_string_pretty(&template)?.as_bytes())?;
    Ok(path)
}
