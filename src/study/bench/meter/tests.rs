use super::*;

/// At 25 fps on a 50 Hz display. Its picture takes `wait` to come, and drawing takes 2 ms.
fn show(meter: &mut Meter, at: f64, wait: f64, level: usize) {
    meter.sampled(at);
    if wait > 0.0 {
        meter.looked(at, Look::NotYet);
    }
    meter.looked(at + wait, Look::Level(level));
    meter.looked(at + wait + 0.001, Look::Level(0));
    meter.presented(Present {
        time: at + wait + 0.002,
        states: 1,
        is_late: wait > 0.02,
        hertz: Some(50.0),
        sound_delay: Some(0.01),
    });
}

#[test]
fn it_counts_hits_holds_refreshes_and_the_smaller_tier() {
    let mut meter = Meter::new(0.04, 0.0);
    for (at, wait, level) in [(0.0, 0.0, 0), (0.04, 0.0, 1), (0.08, 0.06, 1), (0.18, 0.0, 0)] {
        show(&mut meter, at, wait, level);
    }
    meter.stop();
    show(&mut meter, 9.0, 0.0, 0);
    let reading = meter.reading(10.0);
    assert_eq!((reading.states, reading.late, reading.hit_rate), (5, 1, Some(0.8)));
    assert!((reading.held_seconds - 0.06).abs() < 1e-9);
    assert_eq!(reading.refreshes_per_state, [(2, 2), (5, 1)].into());
    assert_eq!(
        reading.smaller_tier,
        Some(SmallerTier { states: 2, first_second: 0.04, last_second: 0.08 })
    );
    let [ready, present] = [reading.input_to_ready_ms, reading.input_to_present_ms]
        .map(|spread| spread.unwrap().figures().map(f64::floor));
    assert_eq!([ready, present], [[0.0, 60.0, 60.0, 60.0], [2.0, 62.0, 62.0, 62.0]]);
    assert!(
        reading
            .rows()
            .contains(&("Refreshes per state", "2 for 66.7%, 5 for 33.3% (50 Hz)".to_owned()))
    );
}

#[test]
fn before_any_state_it_claims_nothing() {
    let reading = Meter::new(0.04, 0.0).reading(0.0);
    assert_eq!(
        (reading.hit_rate, reading.cpu_cores, reading.input_to_ready_ms),
        (None, None, None)
    );
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn memory_that_is_touched_is_counted() {
    let ballast = std::hint::black_box(vec![1u8; 200_000_000]);
    assert!(Meter::new(0.04, 0.0).reading(0.0).private_mb.unwrap() > ballast.len() as f64 / 1e6);
}
