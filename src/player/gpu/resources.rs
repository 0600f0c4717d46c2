//! Helpers that make wgpu textures, bind groups, their layouts and pipelines.

use super::device::Gpu;

/// Makes a layout whose bindings are numbered in the order of `types`.
pub(crate) fn binding_layout(
    device: &wgpu::Device,
    visibility: wgpu::ShaderStages,
    types: &[wgpu::BindingType],
) -> wgpu::BindGroupLayout {
    let entry =
        |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

pub(crate) fn bindings<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub(super) fn texture(
    device: &wgpu::Device,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    })
}

/// Returns the texture in `kept`, which is first replaced unless it has this size and format. It can be copied to.
pub(super) fn reused<'a>(
    gpu: &Gpu,
    kept: &'a mut Option<wgpu::Texture>,
    size: [u32; 2],
    format: wgpu::TextureFormat,
) -> &'a wgpu::Texture {
    kept.take_if(|kept| [kept.width(), kept.height()] != size || kept.format() != format);
    kept.get_or_insert_with(|| texture(&gpu.device, size, format, wgpu::TextureUsages::COPY_DST))
}

/// Copies a texture into `kept`, and returns a view of the copy.
pub(super) fn copy_of(
    gpu: &Gpu,
    source: &wgpu::Texture,
    kept: &mut Option<wgpu::Texture>,
) -> wgpu::TextureView {
    let copy = reused(gpu, kept, [source.width(), source.height()], source.format());
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_texture(source.as_image_copy(), copy.as_image_copy(), copy.size());
    gpu.queue.submit([encoder.finish()]);
    copy.create_view(&Default::default())
}

/// Makes a texture that can be drawn into, and then sampled or read back.
pub(crate) fn target(
    device: &wgpu::Device,
    size: [u32; 2],
    format: wgpu::TextureFormat,
) -> wgpu::TextureView {
    let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
    usage.set(wgpu::TextureUsages::COPY_SRC, !format.has_depth_aspect());
    texture(device, size, format, usage).create_view(&Default::default())
}

/// What the pipelines of one shader share. Each draws triangle strips, with the entry point `vertex`.
pub(super) struct Shading<'a> {
    pub device: &'a wgpu::Device,
    pub module: &'a wgpu::ShaderModule,
    pub target: wgpu::ColorTargetState,
    pub instances: Option<wgpu::VertexBufferLayout<'a>>,
}

impl Shading<'_> {
    pub(super) fn pipeline(
        &self,
        fragment: &str,
        groups: &[&wgpu::BindGroupLayout],
    ) -> wgpu::RenderPipeline {
        let Self { device, module, .. } = *self;
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &Vec::from_iter(groups.iter().copied().map(Some)),
            ..Default::default()
        });
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: Default::default(),
                buffers: self.instances.clone().map(Some).as_slice(),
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
                compilation_options: Default::default(),
                targets: &[Some(self.target.clone())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
