//! Brings pixels back from the GPU.

use anyhow::Result;
use image::RgbImage;

use super::device::Gpu;
use super::rect::PixelRect;

pub(crate) struct Readback {
    buffer: wgpu::Buffer,
    rect: PixelRect,
    stride: u32,
}

impl Readback {
    /// Queues a copy of a rectangle of an RGBA texture, after the work that the encoder already has.
    pub(crate) fn new(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        texture: &wgpu::Texture,
        rect: PixelRect,
    ) -> Self {
        let stride = (rect.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(stride) * u64::from(rect.height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let origin = wgpu::Origin3d { x: rect.left, y: rect.top, z: 0 };
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            wgpu::Extent3d { width: rect.width, height: rect.height, depth_or_array_layers: 1 },
        );
        // A failure to map shows when `paste_into` asks for the bytes.
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        Self { buffer, rect, stride }
    }

    /// Returns just the rectangle, with all four bytes of each texel. Call this after `Gpu::wait`.
    pub(crate) fn to_rgba(&self) -> Result<image::RgbaImage> {
        let mut image = image::RgbaImage::new(self.rect.width, self.rect.height);
        let bytes = self.buffer.get_mapped_range(..)?;
        let rows = image.chunks_exact_mut(4 * self.rect.width as usize);
        for (row, read) in rows.zip(bytes.chunks_exact(self.stride as usize)) {
            row.copy_from_slice(&read[..row.len()]);
        }
        Ok(image)
    }

    /// Pastes the rectangle into a picture of the texture's size. Call this after `Gpu::wait`.
    pub(crate) fn paste_into(&self, picture: &mut RgbImage) -> Result<()> {
        let [left, top, width] =
            [self.rect.left, self.rect.top, self.rect.width].map(|pixels| pixels as usize);
        let bytes = self.buffer.get_mapped_range(..)?;
        let row_length = 3 * picture.width() as usize;
        let rows = picture.chunks_exact_mut(row_length).skip(top);
        for (row, read) in rows.zip(bytes.chunks_exact(self.stride as usize)) {
            let pixels = row[3 * left..][..3 * width].chunks_exact_mut(3);
            for (rgb, rgba) in pixels.zip(read.chunks_exact(4)) {
                rgb.copy_from_slice(&rgba[..3]);
            }
        }
        Ok(())
    }
}
