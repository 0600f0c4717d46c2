//! Translates a shader to HLSL in tests, as wgpu does for DirectX 12.

use wgpu::naga::EntryPoint;
use wgpu::naga::back::hlsl;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

/// Asserts that every entry point translates for shader model 5.1. That is the model of FXC, the compiler
/// that comes with Windows.
pub(crate) fn assert_translates(name: &str, source: &str, overrides: &[(&str, f64)]) {
    let module = wgpu::naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..Default::default() };
    let constants = overrides.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    assert!(!module.entry_points.is_empty(), "{name} has no entry point");
    for EntryPoint { stage, name: entry, .. } in &module.entry_points {
        let (module, info) = process_overrides(&module, &info, Some((*stage, entry)), &constants)
            .unwrap_or_else(|error| panic!("{name}, {entry}: {error}"));
        let pipeline = hlsl::PipelineOptions { entry_point: Some((*stage, entry.clone())) };
        let mut text = String::new();
        let written = hlsl::Writer::new(&mut text, &options, &pipeline)
            .write(&module, &info, None)
            .unwrap_or_else(|error| panic!("{name}, {entry}: {error}"));
        let function = written.entry_point_names[0].as_ref().unwrap();
        assert!(text.contains(&format!(" {function}(")), "{name}, {entry}");
    }
}

#[test]
fn the_presenters_shaders_translate_to_hlsl() {
    assert_translates("present", include_str!("../../../shaders/present.wgsl"), &[]);
    assert_translates("billboard", include_str!("../../../shaders/billboard.wgsl"), &[]);
    assert_translates("to_linear", include_str!("../../../shaders/to_linear.wgsl"), &[]);
}
