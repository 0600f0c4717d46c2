//! Draws the view of a frame, letterboxed: its backdrop with shaders/present.wgsl, and then its billboards.

use bytemuck::{Pod, Zeroable};

use super::billboards::{Billboards, Viewport};
use super::device::Gpu;
use super::frame_textures::FrameTextures;
use super::layer_texture::{self, LayerTexture};
use super::rect::PixelRect;
use super::resources::{self, Shading};
use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::Region;
use crate::codec::nudge::BLUR;
use crate::pack::Offset;
use crate::playback::PictureSink;
use crate::playback::view::View;

/// The shader draws a picture as a grid of three by three cells, and the middle cell holds the patch or the light.
const CELLS: u32 = 9;

pub(crate) struct Presenter {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    plain: Pipelines,
    shrunk: Pipelines,
    drawn: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    uniform: wgpu::Buffer,
    uploaded: Option<Uploaded>,
    /// The presenter's own copy of an RGBA picture that has to outlast its source.
    copy: Option<wgpu::Texture>,
    light_layout: wgpu::BindGroupLayout,
    light_texture: LayerTexture,
    pub billboards: Billboards,
    /// The part of a frame that is shown, or None for all of it.
    pub view: Option<View>,
    /// True if an enlarged frame keeps the sharp edges of its pixels.
    pub is_pixelated: bool,
}

/// The pipeline for a bare plate, and those for the middle cell.
struct Pipelines {
    bare: wgpu::RenderPipeline,
    patch: wgpu::RenderPipeline,
    light: wgpu::RenderPipeline,
}

/// The shader's `Picture`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    view: Region,
    chroma_cover: [f32; 2],
    spread: [f32; 2],
    changed: [[f32; 2]; 2],
    shift: [f32; 2],
    blur: [f32; 2],
    paints_out: f32,
    light_stops: f32,
    crisp_size: [f32; 2],
    light: Region,
    light_texels: [f32; 2],
    depth_texels: [f32; 2],
    least_seen: f32,
    /// OpenGL wants a size that is a multiple of 16 bytes.
    padding: [f32; 3],
}

struct Uploaded {
    /// None for a picture that was drawn on the GPU.
    textures: Option<FrameTextures>,
    bindings: wgpu::BindGroup,
    size: [u32; 2],
    light: Option<ShownLight>,
}

/// A `PlacedLight` without its codes.
#[derive(Clone, Copy)]
struct ShownLight {
    region: Region,
    stops: f32,
    depth: f32,
}

impl Presenter {
    /// Makes a presenter for a target that takes sRGB values as they are. See `PlainTarget`.
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        Self::with_target(gpu, format.into())
    }

    /// Makes a presenter whose backdrop is blended, with the pass's blend constant as its opacity.
    pub(super) fn see_through(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let color = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::Constant,
            dst_factor: wgpu::BlendFactor::OneMinusConstant,
            operation: wgpu::BlendOperation::Add,
        };
        let blend = Some(wgpu::BlendState { color, alpha: wgpu::BlendComponent::REPLACE });
        Self::with_target(gpu, wgpu::ColorTargetState { blend, ..format.into() })
    }

    fn with_target(gpu: &Gpu, target: wgpu::ColorTargetState) -> Self {
        let device = &gpu.device;
        let layout = binding_layout(device);
        let module =
            &device.create_shader_module(wgpu::include_wgsl!("../../../shaders/present.wgsl"));
        let light_layout = layer_texture::layout(device);
        let billboards = Billboards::new(gpu, target.format);
        let shading = Shading { device, module, target, instances: None };
        let pipelines = |name: &str| Pipelines {
            bare: shading.pipeline(name, &[&layout]),
            patch: shading.pipeline(&format!("{name}_patch"), &[&layout]),
            light: shading
                .pipeline(&format!("{name}_light"), &[&layout, &light_layout, &light_layout]),
        };
        let filter = wgpu::FilterMode::Linear;
        Self {
            gpu: gpu.clone(),
            plain: pipelines("plain"),
            shrunk: pipelines("shrunk"),
            drawn: shading.pipeline("drawn", &[&layout]),
            layout,
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
            uniform: device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: size_of::<Uniform>() as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            uploaded: None,
            copy: None,
            light_layout,
            light_texture: LayerTexture::default(),
            billboards,
            view: None,
            is_pixelated: false,
        }
    }

    pub(super) fn clear(&mut self) {
        self.uploaded = None;
    }

    /// Shows what a `Scene` has drawn, with the distances that hide its sprites.
    pub(crate) fn show_drawn(
        &mut self,
        picture: &wgpu::TextureView,
        distances: Option<&wgpu::TextureView>,
    ) {
        self.billboards.show_drawn(distances);
        let bindings = self.bind([picture; 6]);
        let size = [picture.texture().width(), picture.texture().height()];
        self.uploaded = Some(Uploaded { textures: None, bindings, size, light: None });
    }

    pub(super) fn show_copy(&mut self, picture: &wgpu::Texture) {
        let copy = resources::copy_of(&self.gpu, picture, &mut self.copy);
        self.show_drawn(&copy, None);
    }

    pub(super) fn upload_rgb(&mut self, picture: &image::RgbImage) {
        let size = picture.dimensions().into();
        let copy =
            resources::reused(&self.gpu, &mut self.copy, size, wgpu::TextureFormat::Rgba8Unorm);
        let rgba: Vec<u8> =
            picture.pixels().flat_map(|&image::Rgb([r, g, b])| [r, g, b, 255]).collect();
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * picture.width()),
            ..Default::default()
        };
        self.gpu.queue.write_texture(copy.as_image_copy(), &rgba, layout, copy.size());
        let view = copy.create_view(&Default::default());
        self.show_drawn(&view, None);
    }

    pub(super) fn draw(&mut self, pass: &mut wgpu::RenderPass, area: PixelRect) {
        let Some(uploaded) = &self.uploaded else { return };
        let is_frame = uploaded.textures.is_some();
        let view = match is_frame {
            true => self.view.unwrap_or(View::whole(uploaded.size)),
            // A picture from a `Scene` fills the area, since their shapes differ only by rounding.
            false => View::whole(area.size()),
        };
        let pixels = area.letterbox(view.pixels);
        let PixelRect { left, top, width, height } = pixels;
        pass.set_viewport(left as f32, top as f32, width as f32, height as f32, 0.0, 1.0);
        let is_crisp = self.is_pixelated && width > view.pixels[0];
        let mut viewport = Viewport { size: pixels.size(), shown: view.region, is_crisp };
        let scaling = if view.pixels[0] > 2 * width { &self.shrunk } else { &self.plain };
        let [outer, middle] = match uploaded.light {
            _ if !is_frame => [&self.drawn; 2],
            Some(_) => [&scaling.bare, &scaling.light],
            None => [&scaling.bare, &scaling.patch],
        };
        let uniform = self.uniform_of(uploaded, viewport);
        self.gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        pass.set_bind_group(0, &uploaded.bindings, &[]);
        if let Some(light) = self.light_texture.image() {
            pass.set_bind_group(1, &light.bindings, &[]);
            // With no depth any texture serves, since `least_seen` is then zero.
            pass.set_bind_group(2, &self.billboards.frame_depth().unwrap_or(light).bindings, &[]);
        }
        for cell in 0..CELLS {
            pass.set_pipeline(if cell == CELLS / 2 { middle } else { outer });
            pass.draw(4 * cell..4 * cell + 4, 0..1);
        }
        // A scene shows the pack's picture in its middle, and more around it.
        if let Some(picture) = self.billboards.sprites_picture().filter(|_| !is_frame) {
            let inner = area.letterbox(picture);
            let size = [0, 1].map(|axis| area.size()[axis] as f32 / inner.size()[axis] as f32);
            viewport.shown = Region { corner: size.map(|side| (1.0 - side) / 2.0), size };
        }
        self.billboards.draw(pass, viewport);
    }

    fn uniform_of(&self, uploaded: &Uploaded, viewport: Viewport) -> Uniform {
        let size = uploaded.size.map(|side| side as f32);
        let mut uniform = Uniform {
            view: viewport.shown,
            spread: [0, 1]
                .map(|axis| 0.25 * viewport.shown.size[axis] / viewport.size[axis] as f32),
            blur: size.map(|side| BLUR / side),
            crisp_size: size.map(|side| side * f32::from(viewport.is_crisp)),
            ..Uniform::default()
        };
        if let Some(frame) = &uploaded.textures {
            uniform.chroma_cover = frame.chroma_cover;
            uniform.changed = frame.patched;
            uniform.shift = frame.shift.by;
            uniform.paints_out = frame.shift.paints_out.into();
        }
        if let Some((ShownLight { region, stops, depth }, texture)) =
            uploaded.light.zip(self.light_texture.image())
        {
            // The light changes the whole of any pixel whose centre it covers.
            let grown =
                |corner: [f32; 2], by: f32| [0, 1].map(|axis| corner[axis] + by / size[axis]);
            uniform.changed = [grown(region.corner, -0.5), grown(region.point_at([1.0; 2]), 0.5)];
            uniform.light = region;
            uniform.light_stops = stops;
            uniform.light_texels = texture.size.map(|side| side as f32);
            let levels = self.billboards.frame_depth();
            uniform.depth_texels = levels.unwrap_or(texture).size.map(|side| side as f32);
            uniform.least_seen = levels.map_or(0.0, |_| self.billboards.least_level_seen(depth));
        }
        uniform
    }

    fn bind(&self, views: [&wgpu::TextureView; 6]) -> wgpu::BindGroup {
        let first =
            [self.uniform.as_entire_binding(), wgpu::BindingResource::Sampler(&self.sampler)];
        let all = first.into_iter().chain(views.map(wgpu::BindingResource::TextureView));
        resources::bindings(&self.gpu.device, &self.layout, all)
    }
}

impl PictureSink for Presenter {
    fn show(&mut self, picture: &DecodedFrame, offset: Offset) {
        let shift = picture.nudge.shift(offset);
        let (mut textures, bindings) = match self.uploaded.take() {
            Some(Uploaded { textures: Some(textures), bindings, .. })
                if textures.can_hold(picture) =>
            {
                (textures, bindings)
            }
            _ => {
                let textures = FrameTextures::new(&self.gpu, picture);
                let bindings = self.bind(textures.views().each_ref());
                (textures, bindings)
            }
        };
        textures.upload(&self.gpu, picture, shift);
        let size = picture.base.size();
        let mut light = None;
        if let Some(hero) = &picture.hero
            && let Some((layer, placed)) = hero.light.as_ref().zip(hero.light_at(offset))
        {
            self.light_texture.hold(&self.gpu, &self.light_layout, layer.id, placed.codes.into());
            light = Some(ShownLight {
                region: placed.region,
                stops: placed.stops,
                depth: placed.depth,
            });
        }
        self.billboards.show_frame(picture, offset);
        self.uploaded = Some(Uploaded { textures: Some(textures), bindings, size, light });
    }
}

fn binding_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let uniform = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let plane = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let types = [&[uniform, sampler][..], &[plane; 6]].concat();
    resources::binding_layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types)
}
