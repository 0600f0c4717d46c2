//! Writes the graph of a trimmed level that is stored by parts. Ticks share its tables, so no state can be blanked
//! and no frame can be given a new number. Only its variables and sounds are trimmed.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::Reach;
use crate::pack::parts::{Parts, Stage};
use crate::pack::write::write_parts;
use crate::pack::{Description, GainCurve, Graph, Part};

/// `about` is the published description, but for what only a graph by parts has.
pub(super) fn write(
    graph: &Graph,
    parts: &Parts,
    reach: &Reach,
    about: Description,
    folder: &Path,
) -> Result<()> {
    let old = parts.about;
    let Reach { sounds, variables, .. } = reach;
    let renumbered = |old: &[usize]| {
        let kept = old.iter().filter(|&&at| variables.has(at as u32));
        Vec::from_iter(kept.map(|&at| variables.new_number(at as u32) as usize))
    };
    let part = |part: &Part| Part {
        variables: renumbered(&part.variables),
        controls: part.controls.clone(),
    };
    let heard_curves = old.curves.iter().zip(&old.loops).filter(|(_, sound)| sounds.has(**sound));
    let curves = heard_curves.map(|(curve, _)| GainCurve {
        variables: renumbered(&curve.variables),
        points: curve.points.clone(),
    });
    let shots = old.shots.iter().map(|set| {
        set.iter()
            .filter(|&&sound| sounds.has(sound))
            .map(|&sound| sounds.new_number(sound))
            .collect()
    });
    let about = Description {
        parts: old.parts.iter().map(part).collect(),
        curves: curves.collect(),
        shots: shots.collect(),
        ..about
    };
    let rail = kept_columns(parts.rail, &Vec::from_iter(old.rail()), reach);
    let mut values = Vec::new();
    let stages = copy_values(parts, reach, &mut values).context("the graph's parts are damaged")?;
    let drawn =
        (0..old.frames).map(|frame| Ok(graph.drawn(frame)?.0)).collect::<Result<Vec<_>>>()?;
    let trimmed = Parts { about: &about, rail: &rail, stages: &stages, values: &values, ..*parts };
    Ok(write_parts(&trimmed, &drawn, folder)?)
}

/// Copies the cells' values of the variables that are kept, and returns the stages that refer to the copies.
fn copy_values(parts: &Parts, reach: &Reach, values: &mut Vec<f64>) -> Option<Vec<Stage>> {
    let mut copies = HashMap::new();
    let mut stages = parts.stages.to_vec();
    for (stage, (number, part)) in
        stages.iter_mut().zip(parts.about.parts.iter().enumerate().cycle())
    {
        let length = stage.cells as usize * part.variables.len();
        let old = parts.values.get(stage.first_value as usize..)?.get(..length)?;
        stage.first_value =
            *copies.entry((number, stage.first_value, length)).or_insert_with(|| {
                let first = values.len() as u32;
                values.extend(kept_columns(old, &part.variables, reach));
                first
            });
    }
    Some(stages)
}

/// Returns a table without the variables that are dropped. `variables` has the variable of each column.
fn kept_columns(table: &[f64], variables: &[usize], reach: &Reach) -> Vec<f64> {
    let cells = table.iter().zip(variables.iter().cycle());
    cells.filter(|(_, at)| reach.variables.has(**at as u32)).map(|(value, _)| *value).collect()
}
