use std::cell::Cell;

use super::*;

impl Clock for Cell<f64> {
    fn now(&self) -> f64 {
        self.get()
    }

    fn sleep_until(&self, time: f64) {
        self.set(time);
    }
}

fn meter() -> LatencyMeter {
    LatencyMeter::new(0.04, Rc::new(Cell::new(0.0)), None)
}

/// Shows one state at 25 fps on a 50 Hz display. Its picture takes `wait` to come, and drawing takes 2 ms.
fn show(meter: &mut LatencyMeter, at: f64, wait: f64, rank: usize) {
    meter.clock.sleep_until(at);
    meter.sampled();
    if wait > 0.0 {
        meter.looked(Lookup::NotYet);
    }
    meter.clock.sleep_until(at + wait);
    meter.looked(Lookup::Rank(rank));
    meter.clock.sleep_until(at + wait + 0.001);
    meter.looked(Lookup::Rank(0));
    meter.clock.sleep_until(at + wait + 0.002);
    meter.presented(Present {
        states: 1,
        is_late: wait > 0.02,
        is_damaged: false,
        hertz: Some(50.0),
    });
}

#[test]
fn it_counts_hits_holds_refreshes_and_the_smaller_tier() {
    let mut meter = meter();
    for (at, wait, rank) in [(0.0, 0.0, 0), (0.04, 0.0, 1), (0.08, 0.06, 1), (0.18, 0.0, 0)] {
        show(&mut meter, at, wait, rank);
    }
    meter.stopped();
    show(&mut meter, 9.0, 0.0, 0);
    let reading = meter.reading();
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
fn it_names_the_devices_and_keeps_the_measured_refresh_across_a_new_run() {
    let mut meter = meter();
    show(&mut meter, 0.0, 0.0, 0);
    assert!(meter.rows().iter().all(|(name, _)| *name != "Adapter"), "there is no window");
    meter.sampled();
    meter.presented(Present { states: 1, is_late: false, is_damaged: false, hertz: None });
    let graphics = Graphics {
        backend: "dx12",
        adapter: "Basic Render Driver".into(),
        driver: "10.0".into(),
        software: true,
        present_mode: "fifo".into(),
    };
    let sound = SoundBuffer { frames: 480, most_frames: 1056, sample_rate: 48_000 };
    meter.runs_on(&graphics, Some(sound));
    assert_eq!(
        meter.rows().last_chunk::<5>().unwrap().each_ref().map(|(_, value)| value.as_str()),
        [
            "dx12, in software",
            "Basic Render Driver",
            "fifo",
            "50.00 Hz",
            "480 frames at 48000 Hz, 10.0 ms; max 1056"
        ]
    );
}

#[test]
fn before_any_state_it_claims_nothing() {
    let reading = meter().reading();
    assert_eq!(
        (reading.hit_rate, reading.cpu_cores, reading.input_to_ready_ms),
        (None, None, None)
    );
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn memory_that_is_touched_is_counted() {
    let ballast = std::hint::black_box(vec![1u8; 200_000_000]);
    assert!(meter().reading().private_mb.unwrap() > ballast.len() as f64 / 1e6);
}
