//! Keeps of a plate's depth only what can hide a billboard or a light. The rest is most of its bytes.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use anyhow::Result;

use crate::codec::layers::{DecodedHero, Depth, Region};
use crate::make::publish::billboards::has_layers;
use crate::pack::limits::NUDGED;
use crate::pack::{AnchorMap, Offset, Pack, State};
use crate::playback::rules::Rulebook;

/// The side of the tiles for which it is decided what is kept, in pixels. One more tile is kept all round.
const TILE: u32 = 16;

/// A place in which something is drawn, and the depths that it has there.
#[derive(Clone, Debug)]
pub(super) struct Query {
    region: Region,
    depths: RangeInclusive<f32>,
}

/// Tells where the states of each plate have their sprites.
pub(super) struct Sprites {
    /// Each plate's query for each pickup. It is `None` if that is not known.
    of_plates: Option<HashMap<u64, BTreeMap<usize, Query>>>,
}

impl Sprites {
    pub(super) fn of(pack: &Pack) -> Result<Self> {
        let book = Rulebook::of(pack)?;
        let graph = pack.graph();
        let [width, height] = pack.picture_size().map(|side| side as f32);
        let images = pack.sprite_images()?;
        let shapes = images.iter().map(|image| image.width() as f32 / image.height() as f32);
        let widest = shapes.fold(0.0, f32::max) * height / width;
        let states: Box<dyn Iterator<Item = State>> = match graph.parts() {
            _ if images.is_empty() || !has_layers(pack) => Box::new(std::iter::empty()),
            None => Box::new(graph.states()),
            // A graph by parts has too many states to visit, so each frame's drawn state must stand for the others.
            Some(_) if follow_plates(&book, pack) => {
                Box::new(graph.drawn_states()?.into_iter().flatten())
            }
            Some(_) => return Ok(Self { of_plates: None }),
        };
        let frames = 0..graph.about().frames;
        let plates = Vec::from_iter(frames.map(|frame| pack.best_tier(frame)?.plate_of(frame)));
        let mut of_plates = HashMap::<u64, BTreeMap<usize, Query>>::new();
        let mut values = book.blank_row();
        let mut sprites = Vec::new();
        for state in states {
            let Some(plate) = plates[graph.frame(state)? as usize] else { continue };
            book.read(graph, state, &mut values)?;
            book.find_sprites(&values, &mut sprites);
            let queries = of_plates.entry(plate).or_default();
            for sprite in &sprites {
                let [x, y, height] = sprite.place;
                let size = [widest * height, height];
                let region = Region { corner: [x - size[0] / 2.0, y - size[1] / 2.0], size };
                let query = Query { region, depths: sprite.depth..=sprite.depth };
                let known = queries.entry(sprite.pickup).or_insert(query.clone());
                *known = query.union(known.clone());
            }
        }
        Ok(Self { of_plates: Some(of_plates) })
    }

    /// Returns the queries of the plate that a frame has.
    pub(super) fn queries(&self, pack: &Pack, frame: u32) -> Vec<Query> {
        let Some(of_plates) = &self.of_plates else {
            return vec![Query { region: Region::WHOLE, depths: 0.0..=f32::MAX }];
        };
        let of_plate = pack.best_tier(frame).and_then(|tier| of_plates.get(&tier.plate_of(frame)?));
        of_plate.into_iter().flat_map(BTreeMap::values).cloned().collect()
    }
}

/// True if the sprites' paths read only variables in which all the states of a plate agree.
fn follow_plates(book: &Rulebook, pack: &Pack) -> bool {
    let about = pack.graph().about();
    let is_of_plate = |name: &String| {
        let variable = about.variable(name).map(|at| &about.variables[at]);
        variable.is_some_and(|variable| variable.visible && !variable.local)
    };
    let paths = book.rules.pickups.iter().flat_map(|pickup| &pickup.paths);
    paths.flat_map(|path| path.ranges.keys().chain([&path.by])).all(is_of_plate)
}

/// Returns where the states of a frame have its figure and its light.
pub(super) fn hero_queries(hero: &DecodedHero) -> Vec<Query> {
    let offsets = furthest_offsets(&hero.anchors);
    let figures =
        offsets.iter().filter_map(|&it| hero.figure_at(it)).map(|it| (it.region, it.depth));
    let lights = offsets.iter().filter_map(|&it| hero.light_at(it)).map(|it| (it.region, it.depth));
    let query = |(region, depth)| Query { region, depths: depth..=depth };
    let both = [figures.map(query).reduce(Query::union), lights.map(query).reduce(Query::union)];
    both.into_iter().flatten().collect()
}

/// Lists the offset of each knot, and each combination of the variables' ends.
fn furthest_offsets(map: &AnchorMap) -> Vec<Offset> {
    let end = |variable: usize, is_last: bool| match is_last {
        true => map.knots[variable].last().map_or(0.0, |knot| knot.offset.max(0.0)),
        false => map.knots[variable].first().map_or(0.0, |knot| knot.offset.min(0.0)),
    };
    let corner = |bits: usize| std::array::from_fn(|at| end(at, bits >> at & 1 == 1));
    let mut offsets = Vec::from_iter((0..1 << NUDGED).map(corner).chain([Offset::default()]));
    for (variable, knots) in map.knots.iter().enumerate() {
        let alone = |offset| std::array::from_fn(|at| if at == variable { offset } else { 0.0 });
        offsets.extend(knots.iter().map(|knot| alone(knot.offset)));
    }
    offsets
}

impl Query {
    fn union(self, other: Self) -> Self {
        let corner = [0, 1].map(|axis| self.region.corner[axis].min(other.region.corner[axis]));
        let [end, other_end] = [self.region, other.region].map(|region| region.point_at([1.0; 2]));
        let size = [0, 1].map(|axis| end[axis].max(other_end[axis]) - corner[axis]);
        let nearest = self.depths.start().min(*other.depths.start());
        let furthest = self.depths.end().max(*other.depths.end());
        Self { region: Region { corner, size }, depths: nearest..=furthest }
    }
}

/// Raises each pixel to the highest level that gives the same answer to all the queries about its place.
pub(super) fn prune(depth: &mut Depth, queries: &[Query]) {
    let [across, down] = depth.size.map(|side| side.div_ceil(TILE));
    let mut raised = vec![[u8::MAX; 256]; (across * down) as usize];
    for Query { region, depths } in queries {
        let Some(rect) = region.pixels_on(depth.size, Region::WHOLE) else { continue };
        let [least, most] = [depths.start(), depths.end()].map(|&it| depth.hiding_levels(it));
        // A query hides by the levels below its own count, so the pixels at or above all its counts are free.
        let limit = |level: usize| match level as u32 {
            level if level < most => level.max(least.saturating_sub(1)) as u8,
            _ => u8::MAX,
        };
        let limits: [u8; 256] = std::array::from_fn(limit);
        let tiles = |axis: usize| {
            let end = rect.end()[axis].div_ceil(TILE) + 1;
            (rect.start()[axis] / TILE).saturating_sub(1)..end.min([across, down][axis])
        };
        for tile in tiles(1).flat_map(|y| tiles(0).map(move |x| y * across + x)) {
            let own = raised[tile as usize].iter_mut().zip(limits);
            own.for_each(|(own, limit)| *own = limit.min(*own));
        }
    }
    for (y, row) in (0..).zip(depth.levels.chunks_mut(depth.size[0] as usize)) {
        let tiles = &raised[(y / TILE * across) as usize..];
        for (levels, raised) in row.chunks_mut(TILE as usize).zip(tiles) {
            levels.iter_mut().for_each(|level| *level = raised[usize::from(*level)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pruned_depth_answers_each_query_as_before_and_keeps_nothing_elsewhere() {
        for seed in 0..30 {
            let mut random = fastrand::Rng::with_seed(seed);
            let levels = Vec::from_iter((0..150 * 70).map(|_| random.u8(..40)));
            let whole =
                Depth { size: [150, 70], levels, farthest: (1..=40).map(|it| it as f32).collect() };
            let mut query = |_| {
                let nearest = 45.0 * random.f32();
                let corner = [0.4 * random.f32() - 0.1, random.f32()];
                Query { region: Region { corner, size: [0.2; 2] }, depths: nearest..=nearest + 3.0 }
            };
            let queries = Vec::from_iter((0..4).map(&mut query));
            let mut pruned = whole.clone();
            prune(&mut pruned, &queries);
            for Query { region, depths } in queries.iter().cycle().take(400) {
                let at = region.point_at([random.f32(), random.f32()]).map(|it| it.clamp(0.0, 1.0));
                let levels = whole.hiding_levels(depths.start() + 3.0 * random.f32());
                let is_inside = region.pixels_on(whole.size, Region::WHOLE).is_some();
                assert!(
                    !is_inside || pruned.seen_share(at, levels) == whole.seen_share(at, levels)
                );
            }
            assert!(pruned.levels.chunks(150).all(|row| row[112..] == [u8::MAX; 38]));
        }
    }
}
