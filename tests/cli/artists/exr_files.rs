use exr::meta::attribute::Chromaticities;
use exr::prelude::*;

use super::{assert_colour, imported, refusal_of};
use crate::support::{Workspace, assert_has};

/// In linear light, and in sRGB.
const ORANGE: ([f32; 3], [u8; 3]) = ([0.578, 0.127, 0.032], [200, 100, 50]);
const BLUE: ([f32; 3], [u8; 3]) = ([0.0, 0.0, 1.0], [0, 0, 255]);

type Part = Layer<AnyChannels<FlatSamples>>;

/// Each layer is a prefix, the letters of its channels, and their values.
fn part(name: Option<&str>, layers: &[(&str, &str, [f32; 3])]) -> Part {
    let channels = layers.iter().flat_map(|&(prefix, letters, values)| {
        let samples = |value| FlatSamples::F16(vec![f16::from_f32(value); 32 * 18]);
        let channel =
            move |(letter, value)| AnyChannel::new(&*format!("{prefix}{letter}"), samples(value));
        letters.chars().zip(values).map(channel)
    });
    let attributes = name.map_or_else(LayerAttributes::default, LayerAttributes::named);
    Layer::new((32, 18), attributes, Encoding::FAST_LOSSLESS, AnyChannels::sort(channels.collect()))
}

fn save(workspace: &Workspace, parts: Vec<Part>, change: impl Fn(&mut ImageAttributes)) {
    let mut attributes = ImageAttributes::with_size((32, 18));
    change(&mut attributes);
    Image::from_layers(attributes, parts).write().to_file(workspace.path("a0.exr")).unwrap();
}

#[test]
fn the_beauty_pass_is_found_among_layers_and_parts() {
    let workspace = Workspace::new();
    let (beauty, other) = (ORANGE.0, BLUE.0);
    for parts in [
        vec![part(
            None,
            &[
                ("View.AO.", "RGB", other),
                ("View.Combined.", "RGB", beauty),
                ("View.Depth.", "Z", other),
            ],
        )],
        vec![part(None, &[("A.Combined.", "RGB", other), ("Composite.Combined.", "RGB", beauty)])],
        vec![part(None, &[("", "RGB", beauty), ("diffuse.", "RGB", other)])],
        vec![
            part(Some("albedo"), &[("", "RGB", other)]),
            part(Some("beauty"), &[("", "RGB", beauty)]),
        ],
        vec![
            part(Some("V.AO"), &[("V.AO.", "RGB", other)]),
            part(Some("V.Combined"), &[("V.Combined.", "RGB", beauty)]),
        ],
        vec![part(None, &[("N.", "XYZ", other), ("shot.", "rgb", beauty)])],
    ] {
        save(&workspace, parts, |_| ());
        let (picture, said) = imported(&workspace, "a0.exr", "");
        assert_colour(&picture, (9, 9), ORANGE.1);
        assert!(!said.contains("warning"), "{said}");
    }
    save(&workspace, vec![part(None, &[("key.", "RGB", beauty), ("rim.", "RGB", other)])], |_| ());
    assert_has(&refusal_of(&workspace, "a0.exr"), "no layer is named as the beauty pass");
    assert_has(
        &workspace.fail("import t.csv -o other.muto --layer fill"),
        "it has no layer \"fill\"; it has \"key\", \"rim\"",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_takes_the_layer_that_is_named() {
    let workspace = crate::render::tiers::workspace(1, "picture = open('a0.exr', 'rb').read()");
    save(
        &workspace,
        vec![part(None, &[("V.Combined.", "RGB", ORANGE.0), ("V.Mist.", "RGB", BLUE.0)])],
        |_| (),
    );
    let first = |command: &str| {
        let said = workspace.run(command).stderr;
        workspace.replay("", "--frames out");
        (workspace.image("out/000000.png"), said)
    };
    let render = "render game.muto --tier main --size 32x18 --redo";
    let (picture, said) = first(&format!("{render} -- python3 painter.py 0"));
    assert_colour(&picture, (9, 9), ORANGE.1);
    assert_has(&said, "its layer \"V.Combined\" is shown");
    assert_colour(
        &first(&format!("{render} --layer V.Mist -- python3 painter.py 0")).0,
        (9, 9),
        BLUE.1,
    );
    assert_colour(&first("frames import game.muto --tier main --redo a0.exr").0, (9, 9), ORANGE.1);
    assert_colour(
        &first("frames import game.muto --tier main --redo a0.exr --layer mist").0,
        (9, 9),
        BLUE.1,
    );
    assert_colour(&imported(&workspace, "a0.exr", "--layer mist").0, (9, 9), BLUE.1);
    for (key, wanted) in [("", ORANGE.1), ("layer = 'Mist'", BLUE.1)] {
        assert_colour(
            &super::told(&workspace, &format!("clip = 'a#.exr'\n{key}")).0[0],
            (9, 9),
            wanted,
        );
    }
}

#[test]
fn the_display_window_is_the_picture_for_any_channels() {
    let workspace = Workspace::new();
    for (layer, wanted) in
        [(("V.Combined.", "RGB", ORANGE.0), ORANGE.1), (("", "Y", [0.18; 3]), [118; 3])]
    {
        let mut shifted = part(None, &[layer]);
        shifted.attributes.layer_position = Vec2(-6, 26);
        save(&workspace, vec![shifted], |image| {
            image.display_window = IntegerBounds::new((10, 10), (48, 32))
        });
        let (picture, _) = imported(&workspace, "a0.exr", "");
        assert_eq!(picture.dimensions(), (48, 32));
        for (at, wanted) in
            [((0, 16), wanted), ((15, 31), wanted), ((16, 16), [0; 3]), ((0, 15), [0; 3])]
        {
            assert_colour(&picture, at, wanted);
        }
    }
}

#[test]
fn chromaticities_are_honoured_and_light_above_white_is_noted() {
    let workspace = Workspace::new();
    let [red, green, blue, white] =
        [(0.7347, 0.2653), (0.0, 1.0), (0.0001, -0.077), (0.32168, 0.33767)].map(Vec2::from);
    let aces = |image: &mut ImageAttributes| {
        image.chromaticities = Some(Chromaticities { red, green, blue, white })
    };
    // sRGB's (220, 40, 40), by way of XYZ.
    save(&workspace, vec![part(None, &[("", "RGB", [0.3213, 0.0848, 0.0334])])], aces);
    assert_colour(&imported(&workspace, "a0.exr", "").0, (9, 9), [220, 40, 40]);
    let mut grey = part(None, &[("", "RGB", [0.18; 3])]);
    grey.attributes.adopted_neutral = Some(white);
    save(&workspace, vec![grey], aces);
    assert_eq!(imported(&workspace, "a0.exr", "").0[(9, 9)].0, [118; 3]);
    save(&workspace, vec![part(None, &[("", "RGB", [9.0, f32::INFINITY, 0.18])])], |_| ());
    let (picture, said) = imported(&workspace, "a0.exr", "");
    assert_colour(&picture, (9, 9), [255, 255, 118]);
    assert_has(&said, "HDR light above 1 is clipped");
}

#[test]
fn pixels_that_are_not_square_are_stretched() {
    let workspace = Workspace::new();
    for (aspect, size) in [(2.0, (64, 18)), (0.5, (32, 36))] {
        let mut halved = part(None, &[("", "RGB", ORANGE.0)]);
        halved.attributes.layer_position = Vec2(16, 0);
        save(&workspace, vec![halved], |image| image.pixel_aspect = aspect);
        let picture = imported(&workspace, "a0.exr", "").0;
        assert_eq!(picture.dimensions(), size);
        assert_colour(&picture, (size.0 / 2 - 4, 9), [0; 3]);
        assert_colour(&picture, (size.0 / 2 + 4, 9), ORANGE.1);
    }
}
