//! Fuzzes the pack reader. Checksums are repaired after most mutations, so that the mutations reach the code
//! behind them.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;

use super::container::{self, Container, number};
use super::driver::{Files, Target, fixture};
use super::mutate::{self, pick};
use super::{jpeg, tree};
use crate::codec::decode::FrameDecoder;
use crate::make::rules::route::shortest_win;
use crate::make::table::export::{export_folder, export_table};
use crate::pack::findings::Findings;
use crate::pack::{Outcome, Pack, StoredFrame, Summary};
use crate::playback::bindings;
use crate::playback::controls_file::ControlSequence;
use crate::playback::layout::Layout;
use crate::playback::replay::{self, replay};
use crate::playback::session::Session;
use crate::support::output::Outputs;
use crate::support::progress::{Interrupted, Progress, Unwatched};

const MANIFEST: &str = "manifest.toml";
const GRAPH: &str = "graph.bin";
const RULES: &str = "rules.bin";
const PATCH_CODEC: u8 = 2;
const LAYERED_CODEC: u8 = 3;
/// The length of a figure's header and of a light's. It also covers a depth's header and first levels.
const LAYER_HEADER: usize = 40;

#[test]
fn fuzz() {
    let packs = [
        "format-1.muto",
        "story-1.muto",
        "tabulated-1.muto",
        "patches-2.muto",
        "lattice-3.muto",
        "rules-4.muto",
        "choices-5.muto",
        "layers-6.muto",
        "parts-7.muto",
    ];
    let corpus = packs.map(fixture).into();
    Target { name: "pack", corpus, mutate, check, accepted: "verified", cases: 300 }.run();
}

fn check(case: &Path) -> &'static str {
    let Ok(pack) = Pack::open(case).map(Arc::new) else { return "refused" };
    let findings = verify(&pack);
    let used = use_every_way(&pack);
    // An export may fail even for a valid pack, since a loop's name need not be a valid file name.
    let out = tempfile::tempdir().unwrap();
    let folder = out.path().join("export");
    let mut outputs = Outputs::new(false, [case]);
    let _ = export_folder(Pack::open(case).unwrap(), &folder, &mut outputs, &Unwatched);
    if !findings.ok {
        return "damaged";
    }
    used.into_iter().for_each(|result| result.expect("a verified pack fails"));
    "verified"
}

/// Asserts that a pack which has just been made verifies, and can be used in every way.
pub(super) fn assert_sound(path: &Path) {
    let pack = Arc::new(Pack::open(path).expect("a new pack does not open"));
    assert_eq!(verify(&pack).faults, [""; 0], "a new pack is damaged");
    use_every_way(&pack).into_iter().for_each(|result| result.expect("a new pack fails"));
}

fn verify(pack: &Pack) -> Findings {
    let decode = |stored: &StoredFrame| {
        FrameDecoder::default().picture(stored).map(drop).map_err(|cause| cause.to_string())
    };
    Findings::of(pack, &decode, &Unwatched).unwrap()
}

/// Does what `info`, `export`, `solve` and `replay` do. Each is tried, whether or not another fails.
fn use_every_way(pack: &Arc<Pack>) -> [anyhow::Result<()>; 4] {
    bindings::keys(pack.manifest(), &Default::default());
    Layout::of(pack, [640.0, 360.0]);
    let info = Summary::of(pack).map(|summary| drop(summary.in_full()));
    [info.map_err(Into::into), export_table(pack, io::sink()), solve(pack), play(pack)]
}

fn solve(pack: &Arc<Pack>) -> anyhow::Result<()> {
    let has_exact_edges = pack.graph().parts().is_none();
    for is_exact in [false].into_iter().chain(has_exact_edges.then_some(true)) {
        let controls = match shortest_win(pack, is_exact, &Unwatched) {
            Err(error) if error.to_string().contains("no run wins") => continue,
            controls => controls?,
        };
        let mut session = Session::new(Arc::clone(pack), Some(controls))?;
        while session.next_step()?.is_some() {}
        assert_eq!(session.outcome(), Some(Outcome::Win), "the solution does not win");
    }
    Ok(())
}

/// Plays about a second through the playback loop, with pictures and sound.
fn play(pack: &Arc<Pack>) -> anyhow::Result<()> {
    let mut random = Rng::with_seed(crc32fast::hash(pack.graph().fingerprint().as_bytes()).into());
    let mut controls = ControlSequence::default();
    for _ in 0..(pack.frame_rate().per_second() as usize).min(12) {
        controls.push(random.usize(..pack.controls().len()), 1);
    }
    let out = tempfile::tempdir()?;
    let [frames, audio] = ["frames", "sound.wav"].map(|name| Some(out.path().join(name)));
    let files = replay::Files { frames, audio, ..Default::default() };
    let mut outputs = Outputs::new(false, [pack.path()]);
    let warning = FirstWarning::default();
    replay(pack, &controls, &files, &mut outputs, |_, _| Ok(()), &warning)?;
    warning.0.into_inner().map_or(Ok(()), |warning| Err(anyhow::anyhow!(warning)))
}

/// Records the first warning, since `replay` may only warn of a frame that it cannot show.
#[derive(Default)]
struct FirstWarning(OnceLock<String>);

impl Progress for FirstWarning {
    fn stage(&self, _: &str, _: Option<u64>) {}

    fn advance(&self, _: u64) -> Result<(), Interrupted> {
        Ok(())
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, message: &str) {
        self.0.get_or_init(|| message.to_owned());
    }
}

fn mutate(files: &mut Files, random: &mut Rng) {
    let ending =
        pick(&[MANIFEST, MANIFEST, GRAPH, GRAPH, GRAPH, ".index", ".index", ".wav"], random);
    let ending = if files.contains_key(RULES) && random.bool() { RULES } else { ending };
    let ending = if random.u8(..16) == 0 { "" } else { ending };
    let names = Vec::from_iter(files.keys().filter(|name| name.ends_with(ending)).cloned());
    let Some(name) = random.choice(names) else { return };
    let mut file = files.remove(&name).unwrap();
    match (ending, random.u8(..8)) {
        ("", 0..2) => return,
        ("", _) => mutate::bytes(&mut file, random),
        (MANIFEST, 0) => mutate::text(&mut file, random),
        (MANIFEST, _) => tree::toml(&mut file, random),
        (".wav", _) => mutate_sound(&mut file, files, random),
        (_, 0) => container::mutate_table(&mut file, random),
        (_, 1) => Container::edit(&mut file, |file| mutate::list(&mut file.sections, random)),
        (GRAPH | RULES, _) => Container::edit(&mut file, |graph| mutate_graph(graph, random)),
        _ => Container::edit(&mut file, |index| mutate_index(index, &name, files, random)),
    }
    files.insert(name, file);
}

fn mutate_graph(graph: &mut Container, random: &mut Rng) {
    let before = graph_hash(graph);
    match random.u8(..8) {
        0..3 => graph.section("about").into_iter().for_each(|about| tree::json(about, random)),
        3 if graph.section("overlays").is_some() => {
            graph.section("overlays").into_iter().for_each(|all| tree::json(all, random))
        }
        _ => mutate_section(graph, random),
    }
    let after = graph_hash(graph);
    graph.section("about").into_iter().for_each(|about| replace(about, &before, &after));
}

fn graph_hash(graph: &mut Container) -> String {
    let mut bytes = |name| graph.section(name).cloned().unwrap_or_default();
    let about: serde_json::Value = serde_json::from_slice(&bytes("about")).unwrap_or_default();
    let halves = match about["parts"].as_array() {
        None => [bytes("edges"), bytes("outcomes")],
        Some(parts) => {
            let controls = parts.iter().filter_map(|part| part["controls"].as_array()).flatten();
            let mut edges = Vec::from_iter(controls.map(|own| own.as_u64().unwrap_or(0) as u8));
            // The hash leaves out where a stage's values lie.
            for stage in bytes("stages").chunks_exact(16) {
                edges.extend(stage[..8].iter().chain(&stage[12..]));
            }
            edges.extend(["moves.i", "moves"].map(&mut bytes).concat());
            [edges, ["ranks", "ends.i", "ends"].map(bytes).concat()]
        }
    };
    let digests = halves.map(|half| *blake3::hash(&half).as_bytes());
    blake3::hash(digests.as_flattened()).to_hex()[..16].to_owned()
}

fn mutate_section(file: &mut Container, random: &mut Rng) {
    let Some((_, section)) = random.choice(&mut file.sections) else { return };
    // The first states are those that a short run meets.
    let reach = section.len().min(pick(&[48, usize::MAX], random));
    match random.u8(..4) {
        0 => mutate::bytes(section, random),
        _ => mutate::field(&mut section[..reach], random),
    }
}

/// Changes a field or a frame, and then repairs the index's checksums to match the shards.
fn mutate_index(index: &mut Container, name: &str, files: &mut Files, random: &mut Rng) {
    let folder = name.rsplit_once('/').unwrap().0;
    let shard = |field: &[u8]| format!("{folder}/{:08}.shard", number(field));
    // An offset and a length lie side by side, in an entry and in a layer.
    let span = |pair: &[u8]| number(&pair[..4])..number(&pair[..4]) + number(&pair[4..]);
    let put = |field: &mut [u8], value: usize| field.copy_from_slice(&(value as u32).to_le_bytes());
    if random.u8(..3) > 0 {
        mutate_section(index, random);
    } else if let Some(entries) = index.section("entries")
        && let Some(entry) = random.choice(entries.chunks_exact_mut(24).take(4))
        && let Some(shard) = files.get_mut(&shard(&entry[4..8]))
    {
        let frame = match shard.get(span(&entry[8..16])) {
            Some(patch) if entry[20] == PATCH_CODEC => mutated_patch(patch, random),
            Some(anchors) if entry[20] == LAYERED_CODEC => mutated_layer(anchors, random),
            _ => mutated_jpeg(random),
        };
        put(&mut entry[8..12], shard.len());
        put(&mut entry[12..16], frame.len());
        shard.extend(frame);
    }
    for entry in index.section("entries").into_iter().flat_map(|rows| rows.chunks_exact_mut(24)) {
        let bytes = files.get(&shard(&entry[4..8])).and_then(|all| all.get(span(&entry[8..16])));
        put(&mut entry[16..20], crc32fast::hash(bytes.unwrap_or_default()) as usize);
    }
    let entries = index.section("entries").cloned().unwrap_or_default();
    let plates = index.section("plates").into_iter().flat_map(|rows| rows.chunks_exact_mut(12));
    for (plate, entry) in plates.zip(entries.chunks_exact(24)) {
        let Some(shard) = files.get_mut(&shard(&entry[4..8])) else { continue };
        if random.u8(..32) == 0 {
            let other = mutated_jpeg(random);
            put(&mut plate[..4], shard.len());
            put(&mut plate[4..8], other.len());
            shard.extend(other);
        }
        let bytes = shard.get(span(&plate[..8])).unwrap_or_default();
        put(&mut plate[8..], crc32fast::hash(bytes) as usize);
    }
    // The first frames are those that a short run meets.
    let changed = random.usize(..24);
    let layers = index.section("layers").into_iter().flat_map(|rows| rows.chunks_exact_mut(40));
    let extents = layers
        .zip(entries.chunks_exact(24))
        .flat_map(|(layers, entry)| layers.chunks_exact_mut(12).map(move |extent| (extent, entry)));
    for (at, (extent, entry)) in extents.enumerate() {
        let Some(shard) = files.get_mut(&shard(&entry[4..8])) else { continue };
        if at == changed {
            let other = mutated_layer(shard.get(span(&extent[..8])).unwrap_or_default(), random);
            put(&mut extent[..4], shard.len());
            put(&mut extent[4..8], other.len());
            shard.extend(other);
        }
        let bytes = shard.get(span(&extent[..8])).unwrap_or_default();
        put(&mut extent[8..], crc32fast::hash(bytes) as usize);
    }
    for record in index.section("shards").into_iter().flat_map(|rows| rows.chunks_exact_mut(16)) {
        if let Some(bytes) = files.get(&shard(&record[..4])).filter(|_| random.u8(..8) > 0) {
            put(&mut record[4..8], bytes.len());
            put(&mut record[8..12], crc32fast::hash(bytes) as usize);
        }
    }
}

fn mutated_jpeg(random: &mut Rng) -> Vec<u8> {
    let mut frame = jpeg::picture(random);
    jpeg::mutate(&mut frame, random);
    frame
}

/// Changes a number in the header of anchors, a depth, a figure or a light, or changes what follows the header.
fn mutated_layer(layer: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut layer = layer.to_vec();
    let header = layer.len().min(LAYER_HEADER);
    match random.u8(..6) {
        0 => mutate::bytes(&mut layer, random),
        1 => drop(layer.splice(header.., jpeg::picture(random))),
        2 | 3 if header >= 4 => {
            let float =
                pick(&[0.0, -1.0, 1e-30, 1e30, -1e30, f32::MAX, f32::INFINITY, f32::NAN], random);
            layer[4 * random.usize(..header / 4)..][..4].copy_from_slice(&float.to_le_bytes());
        }
        _ => mutate::field(&mut layer[..header], random),
    }
    layer
}

/// Changes a number in the patch's headers, or adds a piece of any size and sampling.
fn mutated_patch(patch: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut patch = patch.to_vec();
    if patch.len() < 12 || random.bool() {
        let headers = patch.len().min(12);
        mutate::field(&mut patch[..headers], random);
        return patch;
    }
    let piece = if random.bool() { jpeg::picture(random) } else { mutated_jpeg(random) };
    patch[0] = patch[0].wrapping_add(1);
    patch.extend([(); 2].map(|()| (16 * random.u16(..6)).to_le_bytes()).as_flattened());
    patch.extend((piece.len() as u32).to_le_bytes());
    [patch, piece].concat()
}

/// Changes the header, the samples or the length, and repairs the manifest's checksum.
fn mutate_sound(wav: &mut Vec<u8>, files: &mut Files, random: &mut Rng) {
    let before = crc32fast::hash(wav).to_string();
    let Some((header, samples)) = wav.split_at_mut_checked(44) else { return };
    match random.u8(..4) {
        0 => mutate::field(header, random),
        1 => (0..64).for_each(|_| mutate::field(samples, random)),
        _ => {
            let length = pick(&[0, 4, 8, 12, 1024], random);
            let channels = random.u32(1..3);
            let format = channels << 16 | 3;
            let rate = 48_000 * 4 * channels;
            let frame = 32 << 16 | (4 * channels);
            for (at, field) in
                [(4, 36 + length), (20, format), (28, rate), (32, frame), (40, length)]
            {
                header[at..at + 4].copy_from_slice(&field.to_le_bytes());
            }
            wav.resize(44 + length as usize, 0x3E);
        }
    }
    let after = crc32fast::hash(wav).to_string();
    files.get_mut(MANIFEST).into_iter().for_each(|manifest| replace(manifest, &before, &after));
}

fn replace(file: &mut Vec<u8>, old: &str, new: &str) {
    if let Some(at) = memchr::memmem::find(file, old.as_bytes()) {
        file.splice(at..at + old.len(), new.bytes());
    }
}
