use super::Pacer;

/// A display and a presenter, with a scheduler that wakes the presenter up to a millisecond late.
struct Simulation {
    pacer: Pacer,
    /// None where presents do not block.
    hertz: Option<f64>,
    /// OpenGL waits in the present; Vulkan and Direct3D wait in the acquire.
    blocks_in_present: bool,
    draw_time: f64,
    now: f64,
    presents: u64,
    random: fastrand::Rng,
}

#[derive(Clone, Copy, Debug)]
struct Shown {
    time: f64,
    late: bool,
}

impl Simulation {
    fn new(fps: f64, hertz: Option<f64>) -> Self {
        Self {
            pacer: Pacer::new(1.0 / fps, true),
            hertz,
            blocks_in_present: false,
            draw_time: 0.0004,
            now: 0.123,
            presents: 0,
            random: fastrand::Rng::with_seed(1),
        }
    }

    fn next_refresh(&self) -> f64 {
        self.hertz.map_or(self.now, |hertz| ((self.now * hertz).floor() + 1.0) / hertz)
    }

    fn wait_until(&mut self, time: f64) {
        if time > self.now {
            self.now = time + 0.00001 + self.random.f64() * 0.001;
        }
    }

    /// Returns every state that reaches the screen in the next `seconds`.
    fn run(&mut self, seconds: f64) -> Vec<Shown> {
        let (end, mut shown) = (self.now + seconds, Vec::new());
        while self.now < end {
            self.wait_until(self.pacer.wake_at().unwrap_or(0.0));
            if !self.blocks_in_present {
                self.wait_until(self.next_refresh());
            }
            let ticks = self.pacer.ticks(self.now);
            self.now += self.draw_time;
            let time = self.next_refresh();
            if self.blocks_in_present {
                self.wait_until(time);
            }
            self.presents += 1;
            let late = self.pacer.presented(self.now);
            shown.extend((0..ticks).map(|_| Shown { time, late }));
        }
        shown
    }

    fn settled(mut self) -> Self {
        self.run(3.0);
        self
    }
}

/// Returns the number of refreshes for which each state was shown.
fn holds(shown: &[Shown], hertz: f64) -> Vec<u32> {
    shown.windows(2).map(|pair| ((pair[1].time - pair[0].time) * hertz).round() as u32).collect()
}

fn assert_on_time(shown: &[Shown], fps: f64, within: f64) {
    assert!(shown.iter().all(|state| !state.late), "late frames at {fps} fps");
    let errors = shown
        .iter()
        .enumerate()
        .map(|(tick, state)| state.time - shown[0].time - tick as f64 / fps);
    let drift = errors.map(f64::abs).fold(0.0, f64::max);
    assert!(drift < within, "game time is {drift} s off at {fps} fps");
}

#[test]
fn an_hour_keeps_time_and_the_most_even_cadence_that_the_rates_allow() {
    for hertz in [59.94, 60.0, 90.0, 120.0, 143.96] {
        for fps in [24.0, 25.0, 30000.0 / 1001.0, 30.0, 60.0] {
            for blocks_in_present in [false, true] {
                let mut display =
                    Simulation { blocks_in_present, ..Simulation::new(fps, Some(hertz)) }.settled();
                let shown = display.run(3600.0);
                let case =
                    format!("{fps} fps at {hertz} Hz, blocking in present: {blocks_in_present}");
                assert_on_time(&shown, fps, 1.6 / hertz);
                let ratio = hertz / fps;
                let holds = holds(&shown, hertz);
                let nearest = ratio.floor() as u32..=ratio.ceil() as u32;
                let unusual =
                    holds.iter().filter(|&&hold| f64::from(hold) != ratio.round()).count();
                let unavoidable = (ratio - ratio.round()).abs() * holds.len() as f64;
                assert!(
                    unusual as f64 <= unavoidable + 2.0,
                    "{case}: {unusual} against {unavoidable}"
                );
                let outliers = holds.iter().filter(|hold| !nearest.contains(hold)).count();
                assert_eq!(outliers, 0, "{case}");
            }
        }
    }
}

#[test]
fn a_change_of_rate_is_followed() {
    let mut display = Simulation::new(30.0, Some(60.0)).settled();
    for (hertz, hold) in [(120.0, 4), (60.0, 2), (90.0, 3), (30.0, 1), (120.0, 4)] {
        display.hertz = Some(hertz);
        let during = display.run(3.0);
        assert!((88..=92).contains(&during.len()), "{} ticks in 3 s", during.len());
        let after = display.run(20.0);
        assert_on_time(&after, 30.0, 0.001);
        assert!(holds(&after, hertz).iter().all(|&held| held == hold), "{hertz} Hz");
    }
}

#[test]
fn presents_that_do_not_block_are_paced_by_the_clock_without_spinning() {
    let mut display = Simulation::new(30.0, None).settled();
    let before = display.presents;
    let shown = display.run(600.0);
    assert_on_time(&shown, 30.0, 0.01);
    assert!(display.presents - before < shown.len() as u64 * 3 / 2);
}

#[test]
fn presents_may_stop_blocking_and_start_again() {
    let mut display = Simulation::new(30.0, Some(60.0)).settled();
    display.hertz = None;
    assert!((298..=302).contains(&display.run(10.0).len()));
    display.hertz = Some(60.0);
    let shown = display.settled().run(20.0);
    assert!(holds(&shown, 60.0).iter().all(|&held| held == 2));
}

#[test]
fn a_software_renderer_draws_each_state_once_and_starts_early_enough() {
    let pacer = Pacer::new(0.04, false);
    let mut display = Simulation { pacer, draw_time: 0.03, ..Simulation::new(25.0, None) };
    let shown = display.run(60.0);
    assert_on_time(&shown, 25.0, 0.002);
    assert_eq!(display.presents, shown.len() as u64);
}

#[test]
fn a_stall_is_one_late_frame_and_no_burst() {
    for hertz in [None, Some(59.94), Some(60.0), Some(143.96)] {
        for stall in [0.08, 0.5, 3600.004] {
            let mut display = Simulation::new(30.0, hertz).settled();
            display.now += stall;
            let shown = display.run(2.0);
            assert!(shown[0].late, "{hertz:?} {stall}");
            assert_eq!(shown.iter().filter(|state| state.late).count(), 1, "{hertz:?} {stall}");
            assert_on_time(&shown[1..], 30.0, 0.02);
            assert!(shown[1].time - shown[0].time > 0.016, "{hertz:?} {stall}");
        }
    }
}

#[test]
fn a_pause_is_not_a_stall() {
    let mut display = Simulation::new(30.0, Some(60.0)).settled();
    display.pacer.stop();
    display.now += 100.0;
    assert_on_time(&display.run(2.0), 30.0, 0.02);
}

#[test]
fn a_game_faster_than_the_display_keeps_its_speed() {
    let mut display = Simulation::new(120.0, Some(50.0)).settled();
    assert_on_time(&display.run(60.0), 120.0, 0.04);
}
