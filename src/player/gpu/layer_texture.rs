//! A texture that holds one layer or one sprite, and that a shader reads texel by texel.

use super::device::Gpu;
use super::resources;
use crate::pack::LayerId;

/// A texture for layers grows in steps of this many texels, so that steady play soon makes no new one.
const GROWTH: u32 = 128;

/// An image, which lies at the top left of its texture.
pub(super) struct BoundImage {
    texture: wgpu::Texture,
    pub bindings: wgpu::BindGroup,
    pub size: [u32; 2],
}

/// The layer of one kind that was uploaded last.
#[derive(Default)]
pub(super) struct LayerTexture(Option<(LayerId, BoundImage)>);

/// Pixels of one byte or of four, row by row.
#[derive(Clone, Copy)]
pub(super) struct Pixels<'a> {
    pub bytes: &'a [u8],
    pub size: [u32; 2],
    pub format: wgpu::TextureFormat,
}

impl<'a> From<&'a image::RgbaImage> for Pixels<'a> {
    fn from(image: &'a image::RgbaImage) -> Self {
        let format = wgpu::TextureFormat::Rgba8Unorm;
        Self { bytes: image, size: image.dimensions().into(), format }
    }
}

impl Pixels<'_> {
    /// Returns the nearest pixel to each of a smaller image. Pixels are not mixed, since a depth's cannot be.
    fn thinned(self, size: [u32; 2]) -> Vec<u8> {
        let [width, height] = self.size.map(|side| side as usize);
        let pixel_bytes = self.bytes.len() / (width * height);
        let nearest = |side: usize, new: u32| {
            (0..new as usize).map(move |at| (2 * at + 1) * side / (2 * new as usize))
        };
        let pixels = nearest(height, size[1])
            .flat_map(|y| nearest(width, size[0]).map(move |x| y * width + x));
        pixels.flat_map(|at| &self.bytes[at * pixel_bytes..][..pixel_bytes]).copied().collect()
    }
}

impl BoundImage {
    pub(super) fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, pixels: Pixels) -> Self {
        Self::with_room(gpu, layout, pixels.format, pixels.size).holding(gpu, pixels)
    }

    /// Binds a texture that something else has drawn.
    pub(super) fn drawn(
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        view: &wgpu::TextureView,
    ) -> Self {
        let texture = view.texture().clone();
        let size = [texture.width(), texture.height()];
        Self { bindings: bindings(&gpu.device, layout, view), texture, size }
    }

    fn with_room(
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        format: wgpu::TextureFormat,
        room: [u32; 2],
    ) -> Self {
        let room = fitted(gpu, room);
        let texture = resources::texture(&gpu.device, room, format, wgpu::TextureUsages::COPY_DST);
        Self::drawn(gpu, layout, &texture.create_view(&Default::default()))
    }

    fn holding(self, gpu: &Gpu, pixels: Pixels) -> Self {
        let size = fitted(gpu, pixels.size);
        let thinned = (size != pixels.size).then(|| pixels.thinned(size));
        let bytes = thinned.as_deref().unwrap_or(pixels.bytes);
        let bytes_per_row = Some(bytes.len() as u32 / size[1]);
        gpu.queue.write_texture(
            self.texture.as_image_copy(),
            bytes,
            wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
            wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        );
        Self { size, ..self }
    }

    fn room(&self) -> [u32; 2] {
        [self.texture.width(), self.texture.height()]
    }
}

impl LayerTexture {
    /// Uploads a layer that is not empty, unless the texture holds it already.
    pub(super) fn hold(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        id: LayerId,
        pixels: Pixels,
    ) {
        if self.0.as_ref().is_some_and(|(held, _)| *held == id) {
            return;
        }
        let old = self.0.take().map(|(_, image)| image);
        let room = old.as_ref().map_or([0; 2], BoundImage::room);
        let has_room = (0..2).all(|axis| fitted(gpu, pixels.size)[axis] <= room[axis]);
        let image = old.filter(|_| has_room).unwrap_or_else(|| {
            let grown =
                [0, 1].map(|axis| room[axis].max(pixels.size[axis].next_multiple_of(GROWTH)));
            BoundImage::with_room(gpu, layout, pixels.format, grown)
        });
        self.0 = Some((id, image.holding(gpu, pixels)));
    }

    pub(super) fn image(&self) -> Option<&BoundImage> {
        self.0.as_ref().map(|(_, image)| image)
    }
}

/// Limits a size to the device's largest texture. An image is stretched over its region, so any size serves.
fn fitted(gpu: &Gpu, size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.min(gpu.device.limits().max_texture_dimension_2d))
}

/// Makes the layout of a group that holds one texture of any colour format.
pub(super) fn layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: false },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    resources::binding_layout(device, wgpu::ShaderStages::FRAGMENT, &[texture])
}

pub(super) fn bindings(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    view: &wgpu::TextureView,
) -> wgpu::BindGroup {
    resources::bindings(device, layout, [wgpu::BindingResource::TextureView(view)])
}
