//! Runs the scene's render passes: a backdrop's plate, the seed's figure, and the picture that they make together.
//!
//! The scene is rasterised, because marching rays through plants costs far more. Rock is shaded in a pass of
//! its own, because a software renderer shades whole blocks of pixels for each small triangle.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4, vec4};
use wgpu::BufferUsages;
use wgpu::LoadOp::{Clear, Load};

use super::camera::{Camera, ScreenRect};
use super::canvas::{Canvas, begin, cover};
use super::model::{Model, upload};
use super::moving::Moving;
use super::pipelines::{DEPTH, Pipelines};
use super::quality::{GRASS_RANGE, Quality};
use super::visible::{Backdrop, SPARKS, Seed};
use super::world::{BEHIND, BEYOND, Glow, SUN, WaterfallFoot, World, place};
use crate::demo::canyon::Canyon;
use crate::player::gpu::{Gpu, PixelRect, bindings, target};

/// The most seeds that one submission can draw.
pub(super) const SEEDS: usize = 64;
/// The alignment that every device accepts for a uniform.
const SEED_STRIDE: usize = 256;
/// The numbers of the splash's drops, and of the blades of grass that the seed bends.
const DROPS: u32 = 420;
const BLADES: u32 = 56;
const EVERYWHERE: Range<f32> = f32::MIN..f32::MAX;

/// shaders/canyon/common.wgsl explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    clip_from_world: Mat4,
    shadow_from_world: Mat4,
    eye_and_time: Vec4,
    forward_and_exposure: Vec4,
    right_and_bridge: Vec4,
    up_and_gust: Vec4,
    size_and_cave: Vec4,
    finale_slope_along_and_samples: Vec4,
}

pub(super) struct Painter {
    pub canyon: Canyon,
    quality: Quality,
    pipelines: Pipelines,
    view: wgpu::Buffer,
    seeds: wgpu::Buffer,
    common: wgpu::BindGroup,
    shadow_from_world: Mat4,
    rock: Model,
    grass: Model,
    verge: Model,
    plants: Model,
    water: Model,
    waterfalls: Model,
    waterfall_feet: Vec<WaterfallFoot>,
    glows: Vec<Glow>,
}

/// A seed to draw, and the rectangle of the picture to draw it in.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub seed: Seed,
    pub rect: PixelRect,
    pub layers: Layers,
}

#[derive(Clone, Copy)]
pub(super) enum Layers {
    /// The figure alone, with straight alpha. It needs no plate.
    Figure,
    /// The figure and the light, over the canvas's plate.
    All,
}

impl Painter {
    pub fn new(gpu: &Gpu, canyon: Canyon, quality: Quality) -> Self {
        let device = &gpu.device;
        let world = World::new(canyon.course, quality.spacing, quality.detail);
        let pipelines = Pipelines::new(device, quality);
        let uniform = |bytes: usize| {
            upload(device, &vec![0; bytes], BufferUsages::UNIFORM | BufferUsages::COPY_DST)
        };
        let view = uniform(size_of::<View>());
        let seeds = uniform(SEEDS * SEED_STRIDE);
        let (shadow_from_world, extent) = shadow_projection(canyon.course.finish as f32);
        let texels = extent.map(|metres| {
            ((metres * quality.shadow_texels) as u32).min(device.limits().max_texture_dimension_2d)
        });
        let shadows = target(device, texels, DEPTH);
        let common = |shadows: &wgpu::TextureView| {
            let linear = wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            };
            let samplers = [Some(wgpu::CompareFunction::LessEqual), None].map(|compare| {
                device.create_sampler(&wgpu::SamplerDescriptor { compare, ..linear.clone() })
            });
            let seed = wgpu::BufferBinding {
                buffer: &seeds,
                offset: 0,
                size: wgpu::BufferSize::new(size_of::<Seed>() as u64),
            };
            let first = [
                view.as_entire_binding(),
                wgpu::BindingResource::Buffer(seed),
                wgpu::BindingResource::TextureView(shadows),
            ];
            let samplers = samplers.iter().map(wgpu::BindingResource::Sampler);
            bindings(device, &pipelines.layouts[0], first.into_iter().chain(samplers))
        };
        let without_shadows = common(&target(device, [1, 1], DEPTH));
        let common = common(&shadows);
        let painter = Self {
            rock: Model::new(device, world.rock, 6.0, 0.0),
            grass: Model::new(device, world.grass, 1.0, 0.6),
            verge: Model::new(device, world.verge, 3.0, 0.2),
            plants: Model::new(device, world.plants, 4.0, 2.5),
            water: Model::new(device, world.water, 8.0, 0.0),
            waterfalls: Model::new(device, world.waterfalls, 16.0, 0.0),
            waterfall_feet: world.waterfall_feet,
            glows: world.glows,
            canyon,
            quality,
            pipelines,
            view,
            seeds,
            common,
            shadow_from_world,
        };
        painter.cast_shadows(gpu, &shadows, &without_shadows);
        painter
    }

    pub fn canvas(&self, gpu: &Gpu, size: [u32; 2], samples: u32) -> Canvas {
        Canvas::new(&gpu.device, &self.pipelines.layouts[1], size, samples)
    }

    fn cast_shadows(&self, gpu: &Gpu, shadows: &wgpu::TextureView, common: &wgpu::BindGroup) {
        let view = View { shadow_from_world: self.shadow_from_world, ..View::zeroed() };
        gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let unread = self.canvas(gpu, [1, 1], 1);
        let depth = Some((shadows, Clear(1.0)));
        let mut pass = begin(&mut encoder, &[], depth, [common, &unread.for_lighting], 0);
        for model in [&self.rock, &self.plants] {
            model.draw(&mut pass, &self.pipelines.shadow, EVERYWHERE, |_| true);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
    }

    /// Points the camera at a backdrop, for all that is submitted next.
    pub fn look(&self, gpu: &Gpu, canvas: &Canvas, backdrop: Backdrop) -> Camera {
        let [width, height] = canvas.size.map(|side| (side * canvas.samples) as f32);
        let course = self.canyon.course;
        let camera = backdrop.camera(course, canvas.size);
        let slope = place(1.0, 0.0, 0.0).y;
        let view = View {
            clip_from_world: camera.clip_from_world,
            shadow_from_world: self.shadow_from_world,
            eye_and_time: camera.eye.extend(backdrop.time),
            forward_and_exposure: camera.forward.extend(camera.exposure),
            right_and_bridge: camera.right.extend(backdrop.bridge),
            up_and_gust: camera.up.extend(backdrop.gust),
            size_and_cave: vec4(width, height, course.cave[0] as f32, course.cave[1] as f32),
            finale_slope_along_and_samples: vec4(
                camera.finale,
                slope,
                backdrop.along,
                canvas.samples as f32,
            ),
        };
        gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        camera
    }

    /// Looks at a backdrop, and draws its plate and depth. The canvas's picture becomes the plate too.
    pub fn draw_plate(&self, gpu: &Gpu, canvas: &Canvas, backdrop: Backdrop) -> Camera {
        let pipelines = &self.pipelines;
        let camera = self.look(gpu, canvas, backdrop);
        let Quality { detail, rock_range, plant_range, .. } = self.quality;
        let moving =
            Moving::new(&self.canyon, &self.waterfall_feet, &self.glows, &backdrop, detail);
        let moths = Model::new(&gpu.device, moving.moths, 64.0, 0.0);
        let puffs = upload(&gpu.device, bytemuck::cast_slice(&moving.puffs), BufferUsages::VERTEX);
        let sees = camera.sees(ScreenRect::WHOLE);
        let eye = -camera.eye.z;
        let ahead = |distance: f32| eye - 16.0..eye + distance;
        let [new_depth, depth] = [Clear(1.0), Load].map(|load| Some((&canvas.depth, load)));
        let reading = |textures| [&self.common, textures];

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass =
            begin(&mut encoder, &canvas.shape, new_depth, reading(&canvas.for_composing), 0);
        self.rock.draw(&mut pass, &pipelines.rock_shape, ahead(rock_range), &sees);
        cover(&mut pass, &pipelines.no_rock);
        drop(pass);

        let mut pass = begin(&mut encoder, &canvas.lit, depth, reading(&canvas.for_lighting), 0);
        cover(&mut pass, &pipelines.rock);
        cover(&mut pass, &pipelines.sky);
        self.plants.draw(&mut pass, &pipelines.plants, ahead(plant_range), &sees);
        moths.draw(&mut pass, &pipelines.plants, EVERYWHERE, |_| true);
        // Grass comes last, so that a crag behind it still hides the seed.
        self.grass.draw(&mut pass, &pipelines.plants, eye - 2.0..eye + GRASS_RANGE, &sees);
        self.verge.draw(&mut pass, &pipelines.plants, eye - 4.0..eye + GRASS_RANGE, &sees);
        drop(pass);

        let shafts = std::slice::from_ref(&canvas.shafts);
        cover(
            &mut begin(&mut encoder, shafts, None, reading(&canvas.for_lighting), 0),
            &pipelines.shafts,
        );

        let targets = std::slice::from_ref(&canvas.backdrop);
        let mut pass = begin(&mut encoder, targets, depth, reading(&canvas.for_backdrop), 0);
        cover(&mut pass, &pipelines.haze);
        self.water.draw(&mut pass, &pipelines.water, ahead(rock_range), &sees);
        self.waterfalls.draw(&mut pass, &pipelines.waterfalls, eye - 32.0..eye + rock_range, &sees);
        pass.set_pipeline(&pipelines.puffs);
        pass.set_vertex_buffer(0, puffs.slice(..));
        pass.draw(0..6, 0..moving.puffs.len() as u32);
        drop(pass);

        let targets = [&canvas.plate, &canvas.picture, &canvas.plate_depth].map(Clone::clone);
        cover(
            &mut begin(&mut encoder, &targets, None, reading(&canvas.for_plate), 0),
            &pipelines.plate,
        );
        gpu.queue.submit([encoder.finish()]);
        camera
    }

    /// Draws a seed into the canvas's picture. Each seed of one submission needs a slot of its own.
    pub fn draw_seed(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &Canvas,
        Part { seed, rect, layers }: Part,
        slot: usize,
    ) {
        let pipelines = &self.pipelines;
        let offset = (slot * SEED_STRIDE) as u32;
        gpu.queue.write_buffer(&self.seeds, offset.into(), bytemuck::bytes_of(&seed));
        let PixelRect { left, top, width, height } = rect;
        let clip = |pass: &mut wgpu::RenderPass, scale: u32| {
            pass.set_scissor_rect(left * scale, top * scale, width * scale, height * scale)
        };
        let targets = std::slice::from_ref(&canvas.figure);
        let depth = Some((&canvas.depth, Load));
        let mut pass = begin(encoder, targets, depth, [&self.common, &canvas.for_lighting], offset);
        clip(&mut pass, canvas.samples);
        cover(&mut pass, &pipelines.aura);
        pass.set_pipeline(&pipelines.husk);
        pass.draw(0..6, 0..1);
        if seed.is_in_grass() {
            pass.set_pipeline(&pipelines.blades);
            pass.draw(0..12, 0..BLADES);
        }
        pass.set_pipeline(&pipelines.sparks);
        pass.draw(0..6, 0..SPARKS + if seed.is_splashing() { DROPS } else { 0 });
        drop(pass);

        let targets = std::slice::from_ref(&canvas.picture);
        let mut pass = begin(encoder, targets, None, [&self.common, &canvas.for_composing], offset);
        clip(&mut pass, 1);
        match layers {
            Layers::Figure => cover(&mut pass, &pipelines.figure_alone),
            Layers::All => cover(&mut pass, &pipelines.compose),
        }
    }

    /// Adds the husk of the seed in the first slot to the depths that hide sprites, for a picture with no figure.
    pub fn hide_behind_seed(&self, encoder: &mut wgpu::CommandEncoder, canvas: &Canvas) {
        let groups = [&self.common, &canvas.for_lighting];
        let mut pass = begin(encoder, &canvas.lit[1..], None, groups, 0);
        pass.set_pipeline(&self.pipelines.husk_depth);
        pass.draw(0..6, 0..1);
    }
}

/// Returns the shadow map's matrix, and its width and length in metres. The matrix slides each point along
/// the sun's rays onto the slope of the floor, so that the map is as long and narrow as the canyon.
fn shadow_projection(finish: f32) -> (Mat4, [f32; 2]) {
    const ACROSS: [f32; 2] = [-32.0, 52.0];
    const HEIGHTS: [f32; 2] = [-20.0, 60.0];
    let along = [-BEHIND - 30.0, finish + BEYOND];
    let height = vec4(0.0, 1.0, place(1.0, 0.0, 0.0).y, 0.0);
    let slide = height / height.truncate().dot(SUN);
    let fit = |row: Vec4, [from, to]: [f32; 2]| (2.0 * row - Vec4::W * (from + to)) / (to - from);
    let depth = (Vec4::W * HEIGHTS[1] - height) / (HEIGHTS[1] - HEIGHTS[0]);
    let rows =
        [fit(Vec4::X - slide * SUN.x, ACROSS), fit(slide * SUN.z - Vec4::Z, along), depth, Vec4::W];
    let matrix = Mat4::from_cols(rows[0], rows[1], rows[2], rows[3]).transpose();
    (matrix, [ACROSS, along].map(|[from, to]| to - from))
}
