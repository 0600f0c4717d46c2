//! The scene's shaders, and how each is run. docs/canyon.md lists the passes.

use anyhow::{Result, ensure};
use wgpu::CompareFunction::{Always, Equal, Greater, Less};
use wgpu::TextureFormat::{Depth32Float, R16Float, R32Float, Rgba8Unorm, Rgba16Float};

use super::camera::FAR;
use super::moving::Puff;
use super::quality::{GRASS_RANGE, Quality};
use super::visible::{REACH, SPARKS, SPLASH_REACH};
use super::world::mesh::Vertex;
use super::world::{SKYLIGHT, SUN, SUNLIGHT};
use crate::demo::canyon::physics::{EVENT_SECONDS, RADIUS};
use crate::demo::canyon::state::{GUST, SPLASH};
use crate::player::gpu::binding_layout;

macro_rules! shader {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../../shaders/canyon/", $name, ".wgsl")))
    };
}

pub(super) const DEPTH: wgpu::TextureFormat = Depth32Float;

pub(super) struct Pipelines {
    /// The first layout has the uniforms and the shadow map, and the second three textures of earlier passes.
    pub layouts: [wgpu::BindGroupLayout; 2],
    pub shadow: wgpu::RenderPipeline,
    pub no_rock: wgpu::RenderPipeline,
    pub rock_shape: wgpu::RenderPipeline,
    pub rock: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub plants: wgpu::RenderPipeline,
    pub shafts: wgpu::RenderPipeline,
    pub haze: wgpu::RenderPipeline,
    pub water: wgpu::RenderPipeline,
    pub waterfalls: wgpu::RenderPipeline,
    pub puffs: wgpu::RenderPipeline,
    pub plate: wgpu::RenderPipeline,
    pub aura: wgpu::RenderPipeline,
    pub husk: wgpu::RenderPipeline,
    pub husk_depth: wgpu::RenderPipeline,
    pub blades: wgpu::RenderPipeline,
    pub sparks: wgpu::RenderPipeline,
    pub compose: wgpu::RenderPipeline,
    pub figure_alone: wgpu::RenderPipeline,
}

/// How a pass's colours are combined with what its last target holds. Its other targets are overwritten.
#[derive(Clone, Copy)]
enum Blend {
    Replace,
    Least,
    Over,
    /// This leaves alpha alone, since the backdrop's alpha holds the depth of what is behind.
    ColourOver,
}

#[derive(Clone, Copy)]
struct Pass<'a> {
    targets: &'a [wgpu::TextureFormat],
    /// The depth test, and true if the pass writes depth.
    depth: Option<(wgpu::CompareFunction, bool)>,
    vertex: &'a str,
    buffer: Option<&'a wgpu::VertexBufferLayout<'a>>,
    blend: Blend,
    culls: bool,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, quality: Quality) -> Self {
        let layouts = layouts(device);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &layouts.each_ref().map(Some),
            ..Default::default()
        });
        let [rock, sky, plants, haze, water, plate, seed, compose] =
            sources(quality).map(|(name, source)| {
                let source = wgpu::ShaderSource::Wgsl(source.into());
                device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some(name),
                    source,
                })
            });
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Unorm8x4, 4 => Unorm8x4, 5 => Unorm8x4],
        };
        let puffs = wgpu::VertexBufferLayout {
            array_stride: size_of::<Puff>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4],
        };
        let screen = |targets, depth| Pass {
            targets,
            depth,
            vertex: "whole_picture",
            buffer: None,
            blend: Blend::Replace,
            culls: false,
        };
        let mesh = |targets, vertex| Pass {
            vertex,
            buffer: Some(&vertices),
            ..screen(targets, Some((Less, true)))
        };
        let translucent =
            |pass| Pass { blend: Blend::ColourOver, depth: Some((Less, false)), ..pass };
        let lit: &[_] = &[Rgba16Float, R16Float];
        let backdrop: &[_] = &[Rgba16Float];
        let figure: &[_] = &[Rgba16Float];
        let picture: &[_] = &[Rgba8Unorm];
        let shape: &[_] = &[Rgba8Unorm, Rgba8Unorm, R32Float];
        let plates: &[_] = &[Rgba8Unorm, Rgba8Unorm, R32Float];
        let puff = translucent(Pass { buffer: Some(&puffs), ..mesh(backdrop, "place_puff") });
        let around_seed = |pass| Pass { vertex: "around_seed", ..pass };
        let piece = |vertex, writes_depth| Pass {
            vertex,
            blend: Blend::Over,
            ..screen(figure, Some((Less, writes_depth)))
        };
        let husk_depth =
            Pass { vertex: "place_husk", blend: Blend::Least, ..screen(&lit[1..], None) };
        let build = |module, fragment, pass| build(device, &layout, module, fragment, pass);
        Self {
            shadow: build(&rock, "", mesh(&[], "cast_shadow")),
            no_rock: build(&rock, "no_shape", screen(shape, Some((Equal, false)))),
            rock_shape: build(&rock, "shape", Pass { culls: true, ..mesh(shape, "place") }),
            rock: build(&rock, "shade", screen(lit, Some((Greater, false)))),
            sky: build(&sky, "shade", screen(lit, Some((Equal, false)))),
            plants: build(&plants, "shade", Pass { blend: Blend::Least, ..mesh(lit, "place") }),
            shafts: build(&haze, "shafts", screen(picture, None)),
            haze: build(&haze, "shade", screen(backdrop, Some((Always, false)))),
            water: build(&water, "still", mesh(backdrop, "place")),
            waterfalls: build(&water, "falling", translucent(mesh(backdrop, "place"))),
            puffs: build(&haze, "puff", puff),
            plate: build(&plate, "plate", screen(plates, None)),
            aura: build(&seed, "aura", around_seed(screen(figure, Some((Always, true))))),
            husk: build(&seed, "husk", piece("place_husk", true)),
            husk_depth: build(&seed, "husk_depth", husk_depth),
            blades: build(&seed, "piece", piece("place_blade", false)),
            sparks: build(&seed, "piece", piece("place_spark", false)),
            compose: build(&compose, "compose", around_seed(screen(picture, None))),
            figure_alone: build(&compose, "figure_alone", screen(picture, None)),
            layouts,
        }
    }
}

impl Blend {
    fn onto(self, format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
        use wgpu::{
            BlendComponent, BlendFactor::One, BlendOperation::Min, BlendState, ColorWrites,
        };

        let least = BlendComponent { src_factor: One, dst_factor: One, operation: Min };
        let blend = match self {
            Self::Replace => None,
            Self::Least => Some(BlendState { color: least, alpha: least }),
            Self::Over | Self::ColourOver => Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        };
        let write_mask =
            if matches!(self, Self::ColourOver) { ColorWrites::COLOR } else { ColorWrites::ALL };
        wgpu::ColorTargetState { format, blend, write_mask }
    }
}

/// Fails if the adapter cannot draw to the scene's texture formats, as is true of some under OpenGL.
pub(super) fn check_adapter(adapter: &wgpu::Adapter) -> Result<()> {
    let is_target = |format| {
        let usages = adapter.get_texture_format_features(format).allowed_usages;
        usages.contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
    };
    let remedy = match cfg!(windows) {
        true => "a DirectX 12 or Vulkan driver",
        false => "a Vulkan driver (on Debian or Ubuntu, mesa-vulkan-drivers)",
    };
    let flags = adapter.get_downlevel_capabilities().flags;
    ensure!(
        [R16Float, R32Float, Rgba16Float].into_iter().all(is_target)
            && flags.contains(wgpu::DownlevelFlags::INDEPENDENT_BLEND),
        "the canyon is drawn to floating-point textures, which this adapter cannot do by {}; install {remedy}",
        adapter.get_info().backend
    );
    Ok(())
}

/// Returns each shader module's name and whole source.
fn sources(quality: Quality) -> [(&'static str, String); 8] {
    let prelude = constants(quality) + shader!("common").1 + shader!("noise").1 + shader!("air").1;
    [
        shader!("rock"),
        shader!("sky"),
        shader!("plants"),
        shader!("haze"),
        shader!("water"),
        shader!("plate"),
        shader!("seed"),
        shader!("compose"),
    ]
    .map(|(name, source)| (name, prelude.clone() + source))
}

/// Returns WGSL declarations of the constants that the shaders share with the Rust code.
fn constants(quality: Quality) -> String {
    let vectors = [("SUN", SUN), ("SUNLIGHT", SUNLIGHT), ("SKYLIGHT", SKYLIGHT)];
    let numbers = [
        ("FAR", FAR),
        ("ROCK_RANGE", quality.rock_range),
        ("PLANT_RANGE", quality.plant_range),
        ("RADIUS", RADIUS as f32),
        ("REACH", REACH),
        ("SPLASH_REACH", SPLASH_REACH),
        ("SPARKS", SPARKS as f32),
        ("GRASS_RANGE", GRASS_RANGE),
        ("GUST_SECONDS", EVENT_SECONDS[GUST] as f32),
        ("SPLASH_SECONDS", EVENT_SECONDS[SPLASH] as f32),
    ];
    let vectors = vectors.map(|(name, value)| {
        format!("const {name} = vec3f({}, {}, {});", value.x, value.y, value.z)
    });
    let numbers = numbers.map(|(name, value)| format!("const {name}: f32 = {value:?};"));
    format!("const FINE = {};{}{}", quality.detail >= 0.5, vectors.concat(), numbers.concat())
}

fn layouts(device: &wgpu::Device) -> [wgpu::BindGroupLayout; 2] {
    use wgpu::BindingType::{Buffer, Sampler, Texture};
    use wgpu::TextureSampleType::{Depth, Float};

    let uniform = |has_dynamic_offset| Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset,
        min_binding_size: None,
    };
    let texture = |sample_type| Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let samplers =
        [wgpu::SamplerBindingType::Comparison, wgpu::SamplerBindingType::Filtering].map(Sampler);
    let layout = |types: &[_]| binding_layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, types);
    [
        layout(&[uniform(false), uniform(true), texture(Depth), samplers[0], samplers[1]]),
        layout(&[true, true, false].map(|filterable| texture(Float { filterable }))),
    ]
}

fn build(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    module: &wgpu::ShaderModule,
    fragment: &str,
    pass: Pass,
) -> wgpu::RenderPipeline {
    let target = |(at, &format): (usize, &wgpu::TextureFormat)| {
        Some(if at + 1 == pass.targets.len() { pass.blend.onto(format) } else { format.into() })
    };
    let targets: Vec<_> = pass.targets.iter().enumerate().map(target).collect();
    let buffers = Vec::from_iter(pass.buffer.cloned().map(Some));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(pass.vertex),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(pass.vertex),
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        primitive: wgpu::PrimitiveState {
            cull_mode: pass.culls.then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: pass.depth.map(|(compare, writes)| wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(writes),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: (!targets.is_empty()).then(|| wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets: &targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}

#[cfg(all(test, not(target_vendor = "apple")))]
mod tests {
    use super::*;
    use crate::player::gpu::hlsl::assert_translates;

    #[test]
    fn every_shader_translates_to_hlsl_at_each_quality() {
        let all = [Quality::FINE, Quality::ROUGH].map(sources);
        all.as_flattened().iter().for_each(|(name, source)| assert_translates(name, source, &[]));
        for file in std::fs::read_dir("shaders/canyon").unwrap().map(Result::unwrap) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            assert!(
                all[0].iter().any(|(_, source)| source.contains(&text)),
                "{file:?} is left out"
            );
        }
    }
}
