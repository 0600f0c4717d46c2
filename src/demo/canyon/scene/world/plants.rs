//! The forms of plants, out of blades, leaves and stems.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::Glow;
use super::mesh::{Mesh, Motion, Vertex, bytes, pack_colour, pack_light, pack_normal};
use super::noise::solid;

pub(super) const GREEN: Vec3 = vec3(0.06, 0.17, 0.03);
pub(super) const LIME: Vec3 = vec3(0.17, 0.27, 0.04);
pub(super) const GOLD: Vec3 = vec3(0.62, 0.33, 0.03);
pub(super) const BARK: Vec3 = vec3(0.15, 0.11, 0.075);
/// The seed's own colour, for whatever helps it.
pub(in crate::demo::canyon::scene) const FRIENDLY: Vec3 = vec3(0.2, 0.9, 0.7);
/// For whatever ends the run.
pub(in crate::demo::canyon::scene) const DEADLY: Vec3 = vec3(1.0, 0.02, 0.2);

/// What the next part is made of.
#[derive(Clone, Copy)]
pub(in crate::demo::canyon::scene) struct Stuff {
    pub colour: Vec3,
    pub glow: f32,
    pub light: Vec3,
    pub motion: Motion,
    /// These go from 0 to 1: how far it moves, where it is in its rhythm, and when it grows.
    pub give: f32,
    pub phase: f32,
    pub birth: f32,
}

impl Stuff {
    pub fn new(colour: Vec3, light: Vec3) -> Self {
        Self {
            colour,
            glow: 0.0,
            light,
            motion: Motion::Swaying,
            give: 0.0,
            phase: 0.0,
            birth: 0.0,
        }
    }

    /// `thinness` lets the sun shine through.
    pub fn vertex(&self, position: Vec3, root: Vec3, normal: Vec3, thinness: f32) -> Vertex {
        let [give, phase, birth, _] = bytes(vec3(self.give, self.phase, self.birth), 0.0);
        Vertex {
            position,
            root,
            normal: pack_normal(normal, thinness),
            light: pack_light(self.light, 0.0),
            colour: pack_colour(self.colour, self.glow),
            motion: [self.motion as u8, give, phase, birth],
        }
    }
}

pub(in crate::demo::canyon::scene) fn between(random: &mut Rng, from: f32, to: f32) -> f32 {
    from + (to - from) * random.f32()
}

pub(in crate::demo::canyon::scene) fn level_direction(random: &mut Rng) -> Vec3 {
    let (sin, cos) = (TAU * random.f32()).sin_cos();
    vec3(cos, 0.0, sin)
}

pub(in crate::demo::canyon::scene) fn any_direction(random: &mut Rng) -> Vec3 {
    let up = between(random, -1.0, 1.0);
    level_direction(random) * (1.0 - up * up).sqrt() + Vec3::Y * up
}

/// A diamond from `root` to `root + reach`, whose width lies toward `side`.
pub(in crate::demo::canyon::scene) fn leaf(
    mesh: &mut Mesh,
    stuff: Stuff,
    root: Vec3,
    reach: Vec3,
    side: Vec3,
) {
    let normal = reach.cross(side);
    let (middle, wing) =
        (root + 0.45 * reach, normal.cross(reach).normalize_or_zero() * side.length());
    mesh.strip(
        [root, middle - wing, middle + wing, root + reach]
            .map(|point| stuff.vertex(point, root, normal, 1.0)),
    );
}

/// A tube along a path. `stuff` gives the material for each share of the way.
pub(super) fn stem(
    mesh: &mut Mesh,
    path: &[Vec3],
    radii: [f32; 2],
    sides: usize,
    stuff: impl Fn(f32) -> Stuff,
) {
    let (first, second) =
        (path[path.len() - 1] - path[0]).normalize_or(Vec3::Y).any_orthonormal_pair();
    let ring = |(at, &centre): (usize, &Vec3)| {
        let share = at as f32 / (path.len() - 1) as f32;
        let (stuff, radius) = (stuff(share), radii[0] + (radii[1] - radii[0]) * share);
        (0..=sides).map(move |side| {
            let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
            let outward = first * cos + second * sin;
            // Ridges and furrows, as in bark.
            let grain = solid(centre * 2.0 + outward * 1.7);
            Stuff { colour: stuff.colour * (1.0 + 0.6 * grain), ..stuff }.vertex(
                centre + outward * radius * (1.0 + 0.16 * grain),
                centre,
                outward,
                0.0,
            )
        })
    };
    mesh.sheet(sides + 1, path.iter().enumerate().flat_map(ring));
}

/// Grows plants. With less `detail` their parts are fewer and larger.
pub(super) struct Gardener {
    pub grass: Mesh,
    pub verge: Mesh,
    pub plants: Mesh,
    pub glows: Vec<Glow>,
    pub random: Rng,
    pub detail: f32,
}

impl Gardener {
    pub fn new(detail: f32) -> Self {
        let (grass, verge, plants, glows) = Default::default();
        Self { grass, verge, plants, glows, random: Rng::with_seed(1), detail }
    }

    pub fn between(&mut self, from: f32, to: f32) -> f32 {
        between(&mut self.random, from, to)
    }

    pub fn count(&mut self, at_full_detail: f32) -> usize {
        (at_full_detail * self.detail + self.random.f32()) as usize
    }

    /// Keeps the area that is covered about the same at any detail.
    pub fn coarseness(&self) -> f32 {
        self.detail.powf(-0.42)
    }

    pub fn tuft(&mut self, root: Vec3, height: f32, colour: Vec3, light: Vec3, is_on_track: bool) {
        for _ in 0..5 {
            let outward = level_direction(&mut self.random);
            let (root, height) = (
                root + outward * self.between(0.0, 0.12) * self.coarseness(),
                height * self.between(0.55, 1.0),
            );
            let lean = outward * height * self.between(0.15, 0.75);
            let side = (Vec3::X + 0.7 * level_direction(&mut self.random)).normalize()
                * 0.017
                * self.coarseness().powi(2).min(4.0);
            let (colour, phase) = (colour * self.between(0.75, 1.3), self.random.f32());
            let vertex = |(share, width): (f32, f32)| {
                let stuff = Stuff {
                    motion: Motion::Grass,
                    give: share,
                    phase,
                    ..Stuff::new(colour * (0.45 + 0.8 * share), light)
                };
                stuff.vertex(
                    root + Vec3::Y * height * share + lean * share * share + side * width,
                    root,
                    Vec3::Y + 0.7 * outward,
                    1.0,
                )
            };
            let outline: &[_] = if self.detail < 0.5 {
                &[(0.0, -1.0), (0.0, 1.0), (1.0, 0.0)]
            } else {
                &[(0.0, -1.0), (0.0, 1.0), (0.55, -0.8), (0.55, 0.8), (1.0, 0.0)]
            };
            if is_on_track { &mut self.grass } else { &mut self.verge }
                .strip(outline.iter().copied().map(vertex));
        }
    }

    pub fn flower(&mut self, stuff: Stuff, root: Vec3, height: f32, size: f32) {
        let (head, stuff) = (
            root + (Vec3::Y + 0.25 * level_direction(&mut self.random)) * height,
            Stuff { give: 0.25, phase: self.random.f32(), ..stuff },
        );
        let stalk = Stuff { colour: GREEN, glow: 0.0, ..stuff };
        let foot = [-0.01, 0.01].map(|side| {
            Stuff { give: 0.0, ..stalk }.vertex(root + Vec3::X * side, root, Vec3::Y, 1.0)
        });
        self.plants.strip(foot.into_iter().chain([stalk.vertex(head, root, Vec3::Y, 1.0)]));
        let facing = (vec3(0.0, 1.0, 0.7) + 0.5 * any_direction(&mut self.random)).normalize();
        let (first, second) = facing.any_orthonormal_pair();
        for (sin, cos) in (0..5u8).map(|petal| (TAU * f32::from(petal) / 5.0).sin_cos()) {
            let outward = first * cos + second * sin;
            leaf(
                &mut self.plants,
                stuff,
                head,
                (outward + 0.3 * facing) * size,
                outward.cross(facing) * 0.36 * size,
            );
        }
    }

    /// Fronds that arch out of one point, each a row of leaflets.
    pub fn fern(&mut self, root: Vec3, size: f32, colour: Vec3, light: Vec3) {
        let leaflets = if self.detail < 0.5 { 3 } else { 9 };
        for _ in 0..7 {
            let (outward, rise, phase) =
                (level_direction(&mut self.random), self.between(0.9, 1.9), self.random.f32());
            let colour = colour * self.between(0.7, 1.3);
            for share in (1..=leaflets).map(|at| at as f32 / leaflets as f32) {
                let point =
                    root + (outward * share + Vec3::Y * share * (rise - 0.9 * share)) * size;
                let stuff = Stuff {
                    give: 0.4 * share,
                    phase,
                    ..Stuff::new(colour * (0.6 + 0.6 * share), light)
                };
                let onward =
                    (outward + Vec3::Y * (rise - 1.8 * share)) * size * 0.62 / leaflets as f32;
                for side in [-1.0, 1.0] {
                    let tip = point
                        + outward.cross(Vec3::Y) * side * size * 0.3 * (1.15 - share)
                        + onward;
                    self.plants.strip(
                        [point - onward, point + onward * 0.6, tip]
                            .map(|corner| stuff.vertex(corner, root, Vec3::Y, 1.0)),
                    );
                }
            }
        }
    }

    /// A cloud of leaves, darker inside and below.
    pub fn foliage(&mut self, stuff: Stuff, centre: Vec3, radius: f32, leaf_size: f32) {
        let tint = self.between(0.75, 1.25);
        for _ in 0..self.count(5.5 * (radius / leaf_size).powi(2)) {
            let offset = any_direction(&mut self.random) * self.random.f32().powf(0.4);
            let colour =
                stuff.colour * tint * vec3(self.between(0.8, 1.2), self.between(0.85, 1.15), 1.0);
            let light = stuff.light * (0.55 + 0.45 * offset.length() + 0.3 * offset.y);
            let stuff = Stuff {
                colour,
                light,
                phase: self.random.f32(),
                birth: stuff.birth + 0.15 * self.random.f32(),
                ..stuff
            };
            let size = leaf_size * self.coarseness() * self.between(0.7, 1.2);
            let (reach, side) = (
                any_direction(&mut self.random) * size,
                any_direction(&mut self.random) * 0.38 * size,
            );
            leaf(
                &mut self.plants,
                stuff,
                centre + offset * vec3(radius, 0.7 * radius, radius),
                reach,
                side,
            );
        }
    }

    pub fn tree(&mut self, leaves: Stuff, root: Vec3, height: f32, lean: Vec3, leaf_size: f32) {
        let bark = Stuff::new(BARK, leaves.light);
        let trunk = self.limb(
            bark,
            root - Vec3::Y * 0.3,
            (Vec3::Y + lean) * height * 0.62,
            [0.038 * height, 0.016 * height],
        );
        for branch in 0..7 {
            let (sin, cos) = (2.4 * branch as f32 + root.z).sin_cos();
            let reach = (vec3(cos, 0.0, sin) * self.between(0.7, 1.25)
                + Vec3::Y * self.between(0.3, 0.9)
                + lean)
                * height
                * 0.34;
            let limb =
                self.limb(bark, trunk[3 + branch % 3], reach, [0.017 * height, 0.004 * height]);
            for (at, radius) in [(5, 0.19), (3, 0.15)] {
                let birth = self.between(0.0, 0.6);
                self.foliage(
                    Stuff { give: 0.35, birth, ..leaves },
                    limb[at],
                    radius * height,
                    leaf_size,
                );
            }
        }
    }

    fn limb(&mut self, bark: Stuff, from: Vec3, reach: Vec3, radii: [f32; 2]) -> Vec<Vec3> {
        let crook = any_direction(&mut self.random) * reach.length() * 0.09;
        let path: Vec<Vec3> = (0..=5u8)
            .map(|at| f32::from(at) / 5.0)
            .map(|share| from + reach * share + crook * (5.0 * share).sin())
            .collect();
        stem(
            &mut self.plants,
            &path,
            radii,
            if self.detail < 0.5 {
                3
            } else if radii[0] > 0.15 {
                12
            } else {
                5
            },
            |_| bark,
        );
        path
    }

    /// A clump of toadstools that shine.
    pub fn toadstools(&mut self, root: Vec3, light: Vec3) {
        const COLOUR: Vec3 = vec3(0.08, 0.36, 1.0);
        for _ in 0..5 {
            let (outward, height) = (level_direction(&mut self.random), self.between(0.12, 0.5));
            let head = root + outward * self.between(0.1, 0.45) + Vec3::Y * height;
            let stalk = Stuff { glow: 0.06, ..Stuff::new(vec3(0.3, 0.45, 0.7), light) };
            stem(
                &mut self.plants,
                &[head - Vec3::Y * (height + 0.1) - outward * 0.1, head],
                [0.025, 0.015],
                4,
                |_| stalk,
            );
            let (width, cap) = (0.05 + 0.24 * height, |share: f32| Stuff {
                glow: 0.7 - 0.6 * share,
                ..Stuff::new(COLOUR, light)
            });
            let [brim, shoulder, crown] =
                [0.0, 0.45, 0.65].map(|rise| head + Vec3::Y * rise * width);
            stem(&mut self.plants, &[brim, shoulder], [width, 0.65 * width], 8, |share| {
                cap(0.7 * share)
            });
            stem(&mut self.plants, &[shoulder, crown], [0.65 * width, 0.0], 8, |share| {
                cap(0.7 + 0.3 * share)
            });
        }
        self.glows.push(Glow { centre: root + Vec3::Y * 0.4, radius: 0.95, light: 0.22 * COLOUR });
    }

    /// It hangs from `root`, and may end in a lantern of a bud.
    pub fn creeper(&mut self, root: Vec3, length: f32, light: Vec3, has_lantern: bool) {
        let (phase, colour) = (self.random.f32(), GREEN.lerp(LIME, self.random.f32()));
        let stuff = |drop: f32| Stuff {
            motion: Motion::Hanging,
            give: drop / 4.0,
            phase,
            ..Stuff::new(colour, light)
        };
        let thread =
            (0..=9u8).map(|at| (f32::from(at / 2) / 4.0 * length, f32::from(at % 2) * 0.02));
        self.plants.strip(thread.map(|(drop, side)| {
            stuff(drop).vertex(root + vec3(side, -drop, 0.0), root, Vec3::Z, 0.0)
        }));
        for _ in 0..self.count(13.0 * length) {
            let (drop, size) =
                (length * self.random.f32(), self.between(0.11, 0.2) * self.coarseness());
            let reach = (level_direction(&mut self.random) - Vec3::Y * 0.9).normalize() * size;
            leaf(
                &mut self.plants,
                stuff(drop),
                root - Vec3::Y * drop,
                reach,
                level_direction(&mut self.random) * 0.36 * size,
            );
        }
        for side in [Vec3::X, Vec3::Z].into_iter().filter(|_| has_lantern) {
            let lantern = Stuff { colour: vec3(1.0, 0.42, 0.07), glow: 0.7, ..stuff(length) };
            leaf(&mut self.plants, lantern, root - Vec3::Y * length, Vec3::Y * -0.13, side * 0.042);
        }
    }
}
