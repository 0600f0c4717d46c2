# shellcheck shell=bash
# The suites of Rust tests. This is the one place that says which test belongs to which. Sourced, not run.
# A test that needs more than Python is marked `#[ignore]`, so that a plain `cargo test` passes anywhere.

# These tests run servers of their own and play in real time, so they run one at a time.
REAL_TIME=(window:: a_native_game_plays play_in_a_window)
# These crash tests are the slowest, so CI has time only for the others of their kind.
SLOW=(with_each_write_failing crashes::{keep_frames,tabulate}:: publishing::{a_first_site,a_site_over_another})

# Runs a command, and then prints how long it took.
timed() {
  local began=$SECONDS
  "$@"
  echo "== $((SECONDS - began)) s: $*" >&2
}

suite() {
  local cli=(cargo test --locked --test cli --)
  # Many tests wait for a child process or for the disk, so one test for each core would leave cores idle.
  local -x RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(nproc) + 2))}
  case $1 in
  parallel) cargo test --locked -- --include-ignored --skip=engines:: --skip=third_party:: "${REAL_TIME[@]/#/--skip=}" "${SLOW[@]/#/--skip=}" ;;
  slow) "${cli[@]}" --ignored "${SLOW[@]}" ;;
  real-time) "${cli[@]}" --include-ignored --test-threads 1 "${REAL_TIME[@]}" ;;
  engines) "${cli[@]}" --ignored engines:: ;;
  blender) "${cli[@]}" --ignored engines::blender:: ;;
  ffmpeg) "${cli[@]}" --ignored artists:: outputs:: media::sound_files:: publish::video:: story::clips:: ;;
  third-party) "${cli[@]}" --ignored --test-threads 1 --nocapture third_party:: ;;
  *) echo "There is no suite called $1." >&2 && return 2 ;;
  esac
}
