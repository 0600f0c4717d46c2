//! Draws a frame, letterboxed, with shaders/present.wgsl.

use super::device::Gpu;
use super::frame_textures::FrameTextures;
use super::rect::PixelRect;
use super::resources;
use crate::codec::decoded::DecodedFrame;
use crate::codec::nudge::BLUR;
use crate::pack::Offset;
use crate::playback::PictureSink;

/// The shader draws a picture as a grid of three by three cells, and the middle cell holds the patch.
const CELLS: u32 = 9;

pub(crate) struct Presenter {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    /// `plain` and `shrunk` each have one pipeline for the plate, and one for the cell with the patch.
    plain: [wgpu::RenderPipeline; 2],
    shrunk: [wgpu::RenderPipeline; 2],
    drawn: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    uniform: wgpu::Buffer,
    uploaded: Option<Uploaded>,
    /// The presenter's own copy of an RGBA picture that has to outlast its source.
    copy: Option<wgpu::Texture>,
    /// True if an enlarged frame keeps the sharp edges of its pixels.
    pub is_pixelated: bool,
}

struct Uploaded {
    /// None for a picture that was drawn on the GPU.
    textures: Option<FrameTextures>,
    bindings: wgpu::BindGroup,
    size: [u32; 2],
}

impl Presenter {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        Self::with_target(gpu, format.into())
    }

    /// Makes a presenter whose picture is blended, with the pass's blend constant as its opacity.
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
            device.create_shader_module(wgpu::include_wgsl!("../../../shaders/present.wgsl"));
        let shading = |fragment| pipeline(device, &layout, &module, fragment, &target);
        let filter = wgpu::FilterMode::Linear;
        Self {
            gpu: gpu.clone(),
            plain: ["plain", "plain_patch"].map(shading),
            shrunk: ["shrunk", "shrunk_patch"].map(shading),
            drawn: shading("drawn"),
            layout,
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
            uniform: device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: size_of::<[f32; 16]>() as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            uploaded: None,
            copy: None,
            is_pixelated: false,
        }
    }

    pub(super) fn clear(&mut self) {
        self.uploaded = None;
    }

    /// Shows what a `Scene` has drawn.
    pub(crate) fn show_drawn(&mut self, picture: &wgpu::TextureView) {
        let bindings = self.bind([picture; 6]);
        let size = [picture.texture().width(), picture.texture().height()];
        self.uploaded = Some(Uploaded { textures: None, bindings, size });
    }

    pub(super) fn show_copy(&mut self, picture: &wgpu::Texture) {
        let copy = self.show_blank([picture.width(), picture.height()]);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(picture.as_image_copy(), copy.as_image_copy(), copy.size());
        self.gpu.queue.submit([encoder.finish()]);
    }

    pub(super) fn upload_rgb(&mut self, picture: &image::RgbImage) {
        let copy = self.show_blank(picture.dimensions().into());
        let rgba: Vec<u8> =
            picture.pixels().flat_map(|&image::Rgb([r, g, b])| [r, g, b, 255]).collect();
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * picture.width()),
            ..Default::default()
        };
        self.gpu.queue.write_texture(copy.as_image_copy(), &rgba, layout, copy.size());
    }

    fn show_blank(&mut self, size: [u32; 2]) -> wgpu::Texture {
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::COPY_DST);
        self.copy.take_if(|copy| [copy.width(), copy.height()] != size);
        let copy = self
            .copy
            .get_or_insert_with(|| resources::texture(&self.gpu.device, size, format, usage))
            .clone();
        self.show_drawn(&copy.create_view(&Default::default()));
        copy
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass, area: PixelRect) {
        let Some(Uploaded { textures, bindings, size }) = &self.uploaded else {
            return;
        };
        // A picture from a `Scene` fills the area, since their shapes differ only by rounding.
        let shape = if textures.is_some() { *size } else { [area.width, area.height] };
        let PixelRect { left, top, width, height } = area.letterbox(shape);
        let [left, top, width, height] = [left, top, width, height].map(|pixels| pixels as f32);
        let (cover, [from, to], shift) = textures
            .as_ref()
            .map_or(Default::default(), |frame| (frame.chroma_cover, frame.patched, frame.shift));
        let blur = size.map(|side| BLUR / side as f32);
        let uniform = [
            cover,
            [0.25 / width, 0.25 / height],
            from,
            to,
            shift.by,
            blur,
            [f32::from(shift.paints_out), 0.0],
            size.map(|side| side as f32 * f32::from(self.is_pixelated && width > size[0] as f32)),
        ];
        self.gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        pass.set_viewport(left, top, width, height, 0.0, 1.0);
        let pipelines = match textures {
            None => [&self.drawn; 2],
            Some(_) if size[0] as f32 > 2.0 * width => self.shrunk.each_ref(),
            Some(_) => self.plain.each_ref(),
        };
        pass.set_bind_group(0, bindings, &[]);
        for cell in 0..CELLS {
            pass.set_pipeline(pipelines[usize::from(cell == CELLS / 2)]);
            pass.draw(4 * cell..4 * cell + 4, 0..1);
        }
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
        self.uploaded = Some(Uploaded { textures: Some(textures), bindings, size });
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

fn pipeline(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    module: &wgpu::ShaderModule,
    fragment: &str,
    target: &wgpu::ColorTargetState,
) -> wgpu::RenderPipeline {
    let constants = [("TARGET_IS_SRGB", f64::from(u8::from(target.format.is_srgb())))];
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(layout)],
        ..Default::default()
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(fragment),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("vertex"),
            compilation_options: options.clone(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: options,
            targets: &[Some(target.clone())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
