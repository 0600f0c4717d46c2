//! Draws the figure and the sprites with shaders/billboard.wgsl: the furthest first, and each only where it is
//! nearer than the scenery.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::device::Gpu;
use super::layer_texture::{self, BoundImage, LayerTexture, Pixels};
use super::resources::{self, Shading};
use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::{Depth, Region};
use crate::pack::Offset;
use crate::playback::overlay::SpriteImages;
use crate::playback::rules::{PlacedSprite, SpriteInView, Tallies};

/// The number of billboards that there is room for at first.
const USUAL_BILLBOARDS: usize = 64;

pub(crate) struct Billboards {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    in_front: wgpu::RenderPipeline,
    among_scenery: wgpu::RenderPipeline,
    figure_texture: LayerTexture,
    /// The figure's place and depth, if the picture has a figure.
    figure: Option<(Region, f32)>,
    depth_texture: LayerTexture,
    /// The levels' depths of the frame that was shown last. Its pixels are only in the texture.
    levels: Depth,
    scenery: Scenery,
    /// A copy of a `Scene`'s distances that have to outlast their source.
    copy: Option<wgpu::Texture>,
    sprite_images: Option<Arc<SpriteImages>>,
    /// The texture of each mipmap that has been drawn.
    sprite_textures: HashMap<[usize; 2], BoundImage>,
    sprites: Vec<PlacedSprite>,
    /// These lists are kept only for their memory.
    in_view: Vec<SpriteInView>,
    draws: Vec<Draw>,
    instances: Vec<Instance>,
    buffer: wgpu::Buffer,
}

/// What hides billboards in the picture.
enum Scenery {
    Nothing,
    /// The frame's depth does.
    Levels,
    /// The distances of a `Scene` do, and they cover the viewport.
    Distances(BoundImage),
}

/// The pixels that billboards are drawn in.
#[derive(Clone, Copy)]
pub(super) struct Viewport {
    pub size: [u32; 2],
    /// The part of the picture that fills the viewport.
    pub shown: Region,
    /// True if the picture's pixels keep their edges, as the figure's then do too.
    pub is_crisp: bool,
}

/// One billboard, before it is fitted to the viewport.
#[derive(Clone, Copy)]
struct Draw {
    /// The key of a sprite's texture, or None for the figure.
    sprite: Option<[usize; 2]>,
    region: Region,
    depth: f32,
    is_smooth: bool,
}

/// The shader's `Billboard`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    on_screen: [[f32; 2]; 2],
    in_image: [[f32; 2]; 2],
    in_depth: [[f32; 2]; 2],
    sizes: [[f32; 2]; 2],
    least_seen: f32,
    is_smooth: f32,
}

impl Billboards {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let device = &gpu.device;
        let layout = layer_texture::layout(device);
        let module =
            &device.create_shader_module(wgpu::include_wgsl!("../../../shaders/billboard.wgsl"));
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let instances = Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Instance>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![
                0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x2
            ],
        });
        let target = wgpu::ColorTargetState { blend, ..format.into() };
        let shading = Shading { device, module, target, instances };
        Self {
            gpu: gpu.clone(),
            in_front: shading.pipeline("in_front", &[&layout]),
            among_scenery: shading.pipeline("among_scenery", &[&layout, &layout]),
            layout,
            figure_texture: LayerTexture::default(),
            figure: None,
            depth_texture: LayerTexture::default(),
            levels: Depth::default(),
            scenery: Scenery::Nothing,
            copy: None,
            sprite_images: None,
            sprite_textures: HashMap::new(),
            sprites: Vec::with_capacity(USUAL_BILLBOARDS),
            in_view: Vec::with_capacity(USUAL_BILLBOARDS),
            draws: Vec::with_capacity(USUAL_BILLBOARDS),
            instances: Vec::with_capacity(USUAL_BILLBOARDS),
            buffer: instance_buffer(device, USUAL_BILLBOARDS),
        }
    }

    /// Takes the figure and the depth of a frame, for the state at this offset.
    pub(super) fn show_frame(&mut self, frame: &DecodedFrame, offset: Offset) {
        let Self { gpu, layout, .. } = self;
        self.figure = None;
        if let Some(hero) = &frame.hero
            && let Some(figure) = hero.figure_at(offset)
        {
            self.figure_texture.hold(gpu, layout, hero.figure.id, figure.image.into());
            self.figure = Some((figure.region, figure.depth));
        }
        self.scenery = Scenery::Nothing;
        if let Some(depth) = &frame.depth {
            let Depth { size, levels, farthest } = &*depth.decoded;
            let pixels =
                Pixels { bytes: levels, size: *size, format: wgpu::TextureFormat::R8Unorm };
            self.depth_texture.hold(gpu, layout, depth.id, pixels);
            self.levels.farthest.clone_from(farthest);
            self.scenery = Scenery::Levels;
        }
    }

    /// Prepares for a picture that has its hero in it already, and perhaps a `Scene`'s distances.
    pub(super) fn show_drawn(&mut self, distances: Option<&wgpu::TextureView>) {
        let bind = |view| Scenery::Distances(BoundImage::drawn(&self.gpu, &self.layout, view));
        self.scenery = distances.map_or(Scenery::Nothing, bind);
        self.figure = None;
    }

    /// Works like `show_drawn`, but copies the distances, which frees the scene to draw another picture.
    pub(super) fn show_copy(&mut self, distances: Option<&wgpu::TextureView>) {
        let copy =
            distances.map(|view| resources::copy_of(&self.gpu, view.texture(), &mut self.copy));
        self.show_drawn(copy.as_ref());
    }

    /// Shows the sprites of a run's current state, or of `values` if they are given.
    pub(crate) fn show_sprites(
        &mut self,
        images: &Arc<SpriteImages>,
        tallies: &Tallies,
        values: Option<&[f64]>,
    ) {
        if !self.sprite_images.as_ref().is_some_and(|held| Arc::ptr_eq(held, images)) {
            self.sprite_images = Some(Arc::clone(images));
            self.sprite_textures.clear();
        }
        self.sprites.clear();
        self.sprites.extend(tallies.find_sprites(values, &mut self.in_view));
    }

    pub(super) fn hide_sprites(&mut self) {
        self.sprites.clear();
    }

    /// Returns the size of the picture in whose shares the sprites are placed.
    pub(super) fn sprites_picture(&self) -> Option<[u32; 2]> {
        self.sprite_images.as_ref().map(|images| images.picture_size)
    }

    /// Draws into the pass's viewport.
    pub(super) fn draw(&mut self, pass: &mut wgpu::RenderPass, viewport: Viewport) {
        self.list_draws(viewport);
        if self.draws.is_empty() {
            return;
        }
        if self.buffer.size() < (self.draws.len() * size_of::<Instance>()) as u64 {
            self.buffer = instance_buffer(&self.gpu.device, 2 * self.draws.len());
        }
        let mut instances = std::mem::take(&mut self.instances);
        instances.clear();
        for draw in &self.draws {
            let sprite = |key| self.sprite_textures.get(&key);
            let Some(image) = draw.sprite.map_or(self.figure_texture.image(), sprite) else {
                continue;
            };
            let Some(mut instance) = draw.instance(image, viewport) else { continue };
            let depth = self.add_scenery(&mut instance, draw.depth, viewport.shown);
            pass.set_pipeline(if depth.is_some() { &self.among_scenery } else { &self.in_front });
            pass.set_bind_group(0, &image.bindings, &[]);
            depth.inspect(|depth| pass.set_bind_group(1, &depth.bindings, &[]));
            // Each draw binds its own part of the buffer, since not every back end can start at a later instance.
            pass.set_vertex_buffer(0, self.buffer.slice(size_of_val(&*instances) as u64..));
            pass.draw(0..4, 0..1);
            instances.push(instance);
        }
        self.gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&instances));
        self.instances = instances;
    }

    /// Lists the billboards in the order of drawing, and uploads any mipmap that is new.
    fn list_draws(&mut self, Viewport { size, shown, is_crisp }: Viewport) {
        self.draws.clear();
        if let Some(images) = &self.sprite_images {
            for &sprite in &self.sprites {
                let (key, billboard) = images.billboard(sprite, size, shown);
                let upload = || BoundImage::new(&self.gpu, &self.layout, billboard.image.into());
                self.sprite_textures.entry(key).or_insert_with(upload);
                self.draws.push(Draw {
                    sprite: Some(key),
                    region: billboard.region,
                    depth: billboard.depth,
                    is_smooth: billboard.is_smooth,
                });
            }
        }
        if let Some((region, depth)) = self.figure {
            let behind = self.draws.partition_point(|sprite| sprite.depth > depth);
            self.draws.insert(behind, Draw { sprite: None, region, depth, is_smooth: !is_crisp });
        }
    }

    /// Returns the texture of the frame's depth, if it has one.
    pub(super) fn frame_depth(&self) -> Option<&BoundImage> {
        self.depth_texture.image().filter(|_| matches!(self.scenery, Scenery::Levels))
    }

    /// Returns the least value in the texture of the frame's depth that hides nothing at this depth.
    pub(super) fn least_level_seen(&self, depth: f32) -> f32 {
        (self.levels.hiding_levels(depth) as f32 - 0.5) / 255.0
    }

    /// Fills in an instance's depth test. Returns the texture to test against, unless nothing can hide the billboard.
    fn add_scenery(
        &self,
        instance: &mut Instance,
        depth: f32,
        shown: Region,
    ) -> Option<&BoundImage> {
        let (image, covered) = match &self.scenery {
            Scenery::Nothing => return None,
            Scenery::Levels => {
                instance.least_seen = self.least_level_seen(depth);
                (self.depth_texture.image()?, shown)
            }
            Scenery::Distances(image) => {
                instance.least_seen = depth;
                (image, Region::WHOLE)
            }
        };
        let size = image.size.map(|side| side as f32);
        instance.sizes[1] = size;
        instance.in_depth = instance.on_screen.map(|corner| times(covered.point_at(corner), size));
        (instance.least_seen > 0.0).then_some(image)
    }
}

impl Draw {
    /// Returns None if the billboard covers no pixel.
    fn instance(&self, image: &BoundImage, viewport: Viewport) -> Option<Instance> {
        let Viewport { size, shown, .. } = viewport;
        let pixels = self.region.pixels_on(size, shown)?;
        let on_screen = [pixels.start(), pixels.end()]
            .map(|corner| [0, 1].map(|axis| corner[axis] as f32 / size[axis] as f32));
        let texels = image.size.map(|side| side as f32);
        let in_image = |corner| times(self.region.shares_of(shown.point_at(corner)), texels);
        Some(Instance {
            on_screen,
            in_image: on_screen.map(in_image),
            sizes: [texels; 2],
            is_smooth: f32::from(self.is_smooth),
            ..Instance::default()
        })
    }
}

fn times(shares: [f32; 2], size: [f32; 2]) -> [f32; 2] {
    [shares[0] * size[0], shares[1] * size[1]]
}

fn instance_buffer(device: &wgpu::Device, count: usize) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (count * size_of::<Instance>()) as u64,
        usage: wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}
