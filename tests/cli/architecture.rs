//! Holds the code to the table of modules in docs/architecture.md.

use std::path::Path;

use crate::support::files_under;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn sources() -> impl Iterator<Item = (String, String, String)> {
    files_under(&Path::new(ROOT).join("src")).into_iter().map(|(file, bytes)| {
        let module = file.split(['/', '.']).next().unwrap().to_owned();
        (module, file, String::from_utf8(bytes).unwrap())
    })
}

#[test]
fn each_module_uses_only_what_the_table_allows() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    for (module, file, code) in
        sources().filter(|(module, ..)| !["lib", "main", "cli"].contains(&module.as_str()))
    {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{module}` |")));
        let row = row.unwrap_or_else(|| panic!("{module} is not in the table"));
        let allowed: Vec<&str> = row.split('|').nth(3).unwrap().split(',').map(str::trim).collect();
        for rest in code.split("crate::").skip(1) {
            let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            assert!(
                [module.as_str(), "text", "job"].contains(&used) || allowed.contains(&used),
                "{file} uses crate::{used}"
            );
        }
    }
}

#[test]
fn only_app_gpu_and_the_scene_know_devices_and_the_core_knows_no_clock() {
    for (module, file, code) in sources() {
        let banned: &[&str] = match module.as_str() {
            "app" => &["wgpu::"],
            "gpu" => &["winit::", "rodio::"],
            "canyon" if file.starts_with("canyon/scene/") => &["winit::", "rodio::", "Instant"],
            "canyon" => &["winit::", "wgpu::", "rodio::", "crate::gpu"],
            "play" | "screens" | "compare" => {
                &["winit::", "wgpu::", "rodio::", "Instant", "SystemTime", "thread::"]
            }
            _ => &["winit::", "wgpu::", "rodio::"],
        };
        for name in banned {
            assert!(!code.contains(name), "{file} uses {name}");
        }
    }
}
