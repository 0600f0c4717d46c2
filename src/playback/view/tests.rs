use serde::Deserialize;

use super::*;

const PICTURE: [u32; 2] = [1920, 1080];
const ZOOMS: [f64; 5] = [1.1, 1.5, 2.0, 4.0, 8.0];

fn viewer(settings: &str) -> Viewer {
    Viewer { settings: toml::from_str(settings).unwrap(), ..Viewer::default() }
}

/// Returns the view's region for a hero at `figure`, over ground at the height `ground`.
fn region(viewer: &Viewer, figure: [f32; 2], ground: f32) -> Region {
    let anchors = Some(Anchors { figure, depth: 5.0, light: [figure[0], ground] });
    viewer.view(&Subject { picture: PICTURE, anchors, named: [None; 2] }, None).region
}

fn shares(steps: u16) -> impl Iterator<Item = f32> + Clone {
    (0..=steps).map(move |step| f32::from(step) / f32::from(steps))
}

#[test]
fn the_cases_that_both_players_run() {
    #[derive(Deserialize)]
    struct Cases {
        cases: Vec<Case>,
    }
    #[derive(Deserialize)]
    struct Case {
        name: String,
        view: ViewSettings,
        picture: [u32; 2],
        anchors: Option<Points>,
        named: [Option<f32>; 2],
        screen: Option<[f32; 2]>,
        corner: [f32; 2],
        pixels: [u32; 2],
    }
    #[derive(Deserialize)]
    struct Points {
        figure: [f32; 2],
        light: [f32; 2],
    }

    let Cases { cases } =
        serde_json::from_str(include_str!("../../../tests/cases/view.json")).unwrap();
    for Case { name, view, picture, anchors, named, screen, corner, pixels } in cases {
        let anchors = anchors.map(|Points { figure, light }| Anchors { figure, depth: 1.0, light });
        let viewer = Viewer { settings: view, ..Viewer::default() };
        let view = viewer.view(&Subject { picture, anchors, named }, screen);
        assert_eq!(view.pixels, pixels, "{name}");
        let is_near = |axis: usize| (view.region.corner[axis] - corner[axis]).abs() < 1e-4;
        assert!(is_near(0) && is_near(1), "{name}: {view:?}");
    }
}

#[test]
fn the_view_stays_in_the_picture_and_keeps_the_hero_away_from_its_edges() {
    for zoom in ZOOMS {
        let viewer = viewer(&format!("zoom = {zoom:?}"));
        for (place, ground) in shares(40).flat_map(|at| shares(20).map(move |it| (at, it))) {
            let Region { corner, size } = region(&viewer, [place; 2], 3.0 * ground - 1.0);
            assert!((0..2).all(|axis| corner[axis] >= 0.0 && corner[axis] + size[axis] < 1.00001));
            let margin = |share: f32| share.min(1.0 - share);
            let [across, down] = [0, 1].map(|axis| margin((place - corner[axis]) / size[axis]));
            let case = format!("zoom {zoom}, at {place}, over {ground}: {across}, {down}");
            assert!(across > margin(place) - 1e-4, "{case}");
            assert!(down > margin(place) / 3.0 - 1e-4, "{case}");
        }
    }
}

#[test]
fn the_view_never_outruns_the_hero_across_and_its_speed_never_jumps() {
    const STEP: f32 = 1.0 / 2000.0;
    for (zoom, ground) in ZOOMS.into_iter().flat_map(|zoom| [0.1, 0.8].map(|it| (zoom, it))) {
        let viewer = viewer(&format!("zoom = {zoom:?}"));
        let corner = |step: i16| region(&viewer, [f32::from(step) * STEP; 2], ground).corner;
        let speed = |step| [0, 1].map(|axis| (corner(step + 1)[axis] - corner(step)[axis]) / STEP);
        // A smaller view has less room in which to slow down.
        let most_change = 0.02 * zoom as f32;
        for step in -20..2020 {
            let [before, after] = [speed(step), speed(step + 1)];
            assert!((-0.001..1.0).contains(&before[0]), "zoom {zoom}, step {step}: {before:?}");
            let is_smooth = (0..2).all(|axis| (after[axis] - before[axis]).abs() < most_change);
            assert!(is_smooth, "zoom {zoom}, step {step}: {before:?}, {after:?}");
        }
    }
}

#[test]
fn only_a_high_jump_moves_the_view() {
    let viewer = viewer("zoom = 1.5");
    let top = |lift: f32| region(&viewer, [0.5, 0.7 - lift], 0.7).corner[1];
    assert!((top(0.2) - top(0.0)).abs() < 1e-6);
    assert!(top(0.5) < top(0.0) - 0.1);
}

#[test]
fn settings_are_written_as_they_were_read_and_a_faulty_one_says_what_is_wanted() {
    let settings = viewer("shape = '2.39:1'\nzoom = 2\nupright = false\ndown.y = [3, -1]").settings;
    assert_eq!(toml::from_str(&toml::to_string(&settings).unwrap()), Ok(settings));
    for (text, wanted) in [
        ("shape = 1.78", r#"such as "16:9""#),
        ("shape = '16x9'", r#"such as "16:9""#),
        ("shape = '-16:-9'", r#"such as "16:9""#),
        ("shape = 'inf:inf'", r#"such as "16:9""#),
        ("zoom = 0.5", "from 1 to 8"),
        ("zoom = nan", "from 1 to 8"),
        ("across = 'x'", "such as { x = [-4, 4] }"),
        ("across = { x = [1, 1] }", "two different values"),
        ("across = { x = [1, 2, 3] }", "two different values"),
        ("across = { x = [0, 1], y = [0, 1] }", "one variable"),
        ("zom = 2", "`zoom`"),
    ] {
        let error = toml::from_str::<ViewSettings>(text).unwrap_err();
        assert!(error.message().contains(wanted), "{text}: {error}");
    }
}
