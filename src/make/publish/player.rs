//! Joins the browser player's modules into the few scripts that a site has. A browser fetches six files at a time
//! from many hosts, so sixty modules would hold up the start by ten round trips.

use anyhow::{Context, Result};
use indexmap::IndexMap;

/// The name and the text of each of the player's modules, in order of name.
const MODULES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));
/// The scripts that a page or a worker loads, in order of name.
pub(super) const SCRIPTS: [&str; 3] = ["app.js", BOOT, "worker.js"];
/// The one script that is not a module.
pub(super) const BOOT: &str = "boot.js";
const DECLARATIONS: [&str; 4] = ["const ", "class ", "function ", "async function "];

/// A module as the body of a function, which takes its imports from the object `modules`.
struct Module {
    body: String,
    exports: Vec<String>,
}

/// Returns the name and the text of each script.
pub(super) fn scripts() -> Result<Vec<(String, String)>> {
    SCRIPTS.into_iter().map(|name| Ok((name.to_owned(), script(name)?))).collect()
}

fn script(name: &str) -> Result<String> {
    let mut modules = IndexMap::new();
    add(name, &mut modules)?;
    if name == BOOT {
        return Ok(modules[name].body.clone());
    }
    // The tests reach the inner modules through this export.
    let mut text = "export const modules = {};\n".to_owned();
    for (name, Module { body, exports }) in &modules {
        let exports = exports.join(", ");
        text += &format!("modules[{name:?}] = (() => {{\n{body}return {{ {exports} }};\n}})();\n");
    }
    Ok(format!(
        "{text}export const {{ {} }} = modules[{name:?}];\n",
        modules[name].exports.join(", ")
    ))
}

/// Adds a module after all that it imports. The sources are as Prettier lays them out, import and export only by
/// name, and have no circle of imports.
fn add(name: &str, modules: &mut IndexMap<String, Module>) -> Result<()> {
    if modules.contains_key(name) {
        return Ok(());
    }
    let source = MODULES.iter().find(|(other, _)| *other == name);
    let (_, source) = source.with_context(|| format!("the player has no module {name}"))?;
    let mut module = Module { body: String::new(), exports: Vec::new() };
    let mut is_in_comment = false;
    for line in source.lines().map(str::trim_start) {
        let is_whole_comment =
            line.starts_with("/**") && line.find("*/").is_none_or(|end| end + 2 == line.len());
        if is_in_comment || is_whole_comment {
            is_in_comment = !line.ends_with("*/");
            continue;
        } else if line.is_empty() || line.starts_with("//") {
            continue;
        }
        let mut line =
            line.strip_prefix("import {").map_or(line.to_owned(), |rest| format!("const {{{rest}"));
        if let Some((names, path)) = line.split_once("} from \"./") {
            let imported = path.trim_end_matches("\";");
            add(imported, modules)?;
            line = format!("{names}}} = modules[{imported:?}];");
        } else if let Some(declaration) = line.strip_prefix("export ") {
            let rest = DECLARATIONS.iter().find_map(|kind| declaration.strip_prefix(kind));
            let export = rest.and_then(|rest| rest.split([' ', '(']).next());
            module.exports.push(export.with_context(|| format!("{name}: {line}"))?.to_owned());
            line = declaration.to_owned();
        }
        module.body.extend([&line, "\n"]);
    }
    modules.insert(name.to_owned(), module);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_is_in_a_script_and_no_import_is_left() {
        let all = String::from_iter(scripts().unwrap().into_iter().map(|(_, text)| text));
        for (name, _) in MODULES.iter().filter(|(name, _)| *name != BOOT) {
            assert!(all.contains(&format!("modules[{name:?}] = (")), "{name}");
        }
        assert!(!all.lines().any(|line| line.starts_with("import ") || line.starts_with('*')));
    }
}
