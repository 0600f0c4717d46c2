//! A frame's planes as textures. A plate is uploaded once for all its patches.

use super::device::Gpu;
use super::resources;
use crate::codec::decoded::DecodedFrame;
use crate::codec::planes::{NO_DIFFERENCE, Plane};
use crate::pack::{LayerId, Shift};

pub(super) struct FrameTextures {
    base: [wgpu::Texture; 3],
    /// The patch, in textures of the plate's size, so that the shader needs no list of pieces and can sample
    /// the patch at an offset. None if the textures were made for a whole frame.
    difference: Option<Difference>,
    plate: Option<LayerId>,
    pub chroma_cover: [f32; 2],
    /// The corners of the area that the patch can change, as shares of the picture.
    pub patched: [[f32; 2]; 2],
    pub shift: Shift,
}

struct Difference {
    textures: [wgpu::Texture; 3],
    /// The component, corner and size of each area that has been written, and that the next upload blanks.
    written: Vec<(usize, [usize; 2], [usize; 2])>,
    /// A whole luma plane of `NO_DIFFERENCE`.
    blank: Vec<u8>,
}

impl FrameTextures {
    pub(super) fn new(gpu: &Gpu, frame: &DecodedFrame) -> Self {
        let textures = || {
            [0, 1, 2].map(|component| {
                let size = size_of_plane(frame, component).map(|samples| samples as u32);
                let (format, usage) = (wgpu::TextureFormat::R8Unorm, wgpu::TextureUsages::COPY_DST);
                resources::texture(&gpu.device, size, format, usage)
            })
        };
        let difference = (!frame.pieces.is_empty()).then(|| Difference {
            textures: textures(),
            written: Vec::from_iter((0..3).map(|at| (at, [0; 2], size_of_plane(frame, at)))),
            blank: vec![NO_DIFFERENCE; frame.base.width * frame.base.height],
        });
        Self {
            base: textures(),
            difference,
            plate: None,
            chroma_cover: [1.0; 2],
            patched: Default::default(),
            shift: Shift::default(),
        }
    }

    pub(super) fn can_hold(&self, frame: &DecodedFrame) -> bool {
        let size =
            |texture: &wgpu::Texture| [texture.width(), texture.height()].map(|side| side as usize);
        (self.difference.is_some() || frame.pieces.is_empty())
            && (0..3).all(|at| size(&self.base[at]) == size_of_plane(frame, at))
    }

    /// Returns views of the plate's three planes, and then of the patch's.
    pub(super) fn views(&self) -> [wgpu::TextureView; 6] {
        let sets =
            [&self.base, self.difference.as_ref().map_or(&self.base, |patch| &patch.textures)];
        std::array::from_fn(|at| sets[at / 3][at % 3].create_view(&Default::default()))
    }

    pub(super) fn upload(&mut self, gpu: &Gpu, frame: &DecodedFrame, shift: Shift) {
        if std::mem::replace(&mut self.plate, frame.plate)
            .is_none_or(|old| Some(old) != frame.plate)
        {
            for (at, texture) in self.base.iter().enumerate() {
                match frame.base.planes.get(at) {
                    Some(plane) => write_plane(gpu, texture, [0; 2], plane),
                    // A grey picture has no chroma.
                    None => write(gpu, texture, [0; 2], [1; 2], &[128], 1),
                }
            }
        }
        let size = size_of_plane(frame, 0);
        let samples = size_of_plane(frame, 1);
        let step = frame.base.planes.get(1).map_or([1.0; 2], |chroma| chroma.step);
        self.chroma_cover =
            [0, 1].map(|axis| size[axis] as f32 / (samples[axis] as f32 * step[axis]));
        self.difference.iter_mut().for_each(|difference| difference.upload(gpu, frame));
        (self.patched, self.shift) = (frame.patched(shift), shift);
    }
}

impl Difference {
    fn upload(&mut self, gpu: &Gpu, frame: &DecodedFrame) {
        for (component, corner, size) in self.written.drain(..) {
            write(gpu, &self.textures[component], corner, size, &self.blank, size[0]);
        }
        for piece in &frame.pieces {
            for (component, plane) in piece.planes.planes.iter().enumerate() {
                let corner = plane.sample_at(piece.corner);
                write_plane(gpu, &self.textures[component], corner, plane);
                self.written.push((component, corner, [plane.width, plane.height]));
            }
        }
    }
}

fn size_of_plane(frame: &DecodedFrame, component: usize) -> [usize; 2] {
    frame.base.planes.get(component).map_or([1; 2], |plane| [plane.width, plane.height])
}

fn write_plane(gpu: &Gpu, texture: &wgpu::Texture, corner: [usize; 2], plane: &Plane) {
    write(gpu, texture, corner, [plane.width, plane.height], &plane.samples, plane.stride);
}

fn write(
    gpu: &Gpu,
    texture: &wgpu::Texture,
    corner: [usize; 2],
    size: [usize; 2],
    samples: &[u8],
    stride: usize,
) {
    let [x, y] = corner.map(|at| at as u32);
    let [width, height] = size.map(|side| side as u32);
    let origin = wgpu::Origin3d { x, y, z: 0 };
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
        samples,
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride as u32), ..Default::default() },
        wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
    );
}
