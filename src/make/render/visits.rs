//! Estimates how often each frame is seen, from a model of a user that docs/rendering.md describes.

use crate::pack::parts::Sweep;
use crate::pack::{Graph, Outcome, Result, State};

/// The chance that the user holds a control through a state that branches, instead of picking one at random.
const HOLDING: f64 = 0.5;
/// The likelihood of a move after which no win is possible, relative to a safe move.
const BLUNDER: f64 = 0.1;
/// The limit on sweeps. A sweep follows all play until it goes round a cycle, so an acyclic graph needs one.
const MOST_SWEEPS: usize = 64;
const NEGLIGIBLE: f64 = 1e-6;
/// A graph by parts is played by this many simulated users for each frame of a tick, within these limits.
const USERS_PER_FRAME: usize = 32;
const USERS: [usize; 2] = [256, 16_384];

/// Returns each frame's share of all the frames that are shown in play. It is zero if no run shows the frame.
pub(crate) fn shares(graph: &Graph) -> Result<Vec<f64>> {
    let mut visits = match graph.sweep()? {
        Some(sweep) => {
            let frames_per_tick = graph.about().frames as usize / sweep.parts().tick_count();
            let users = (USERS_PER_FRAME * frames_per_tick).clamp(USERS[0], USERS[1]);
            simulated_visits(graph, &sweep, users)?
        }
        None => expected_visits(graph)?,
    };
    let total: f64 = visits.iter().sum();
    visits.iter_mut().for_each(|visits| *visits /= total);
    Ok(visits)
}

/// Plays a graph by parts with a crowd of users. One whose run ends goes on from where another is, and all then count
/// for less, so that the end of the level is sampled as well as its start.
fn simulated_visits(graph: &Graph, sweep: &Sweep, users: usize) -> Result<Vec<f64>> {
    #[derive(Clone, Copy)]
    struct User {
        state: State,
        control: usize,
    }
    let winnable = sweep.winnable(usize::MAX);
    let mut random = fastrand::Rng::with_seed(1);
    let mut visits = vec![0.0; graph.about().frames as usize];
    let mut crowd = vec![User { state: State::START, control: 0 }; users];
    let mut weight = 1.0;
    let mut targets = vec![State::START; graph.control_count()];
    let mut chances = vec![0.0; targets.len()];
    for _ in 0..sweep.parts().tick_count() {
        let mut playing = Vec::new();
        for user in crowd.drain(..) {
            visits[graph.frame(user.state)? as usize] += weight;
            playing.extend(graph.outcome(user.state)?.is_none().then_some(user));
        }
        if playing.is_empty() {
            break;
        }
        weight = (weight * playing.len() as f64 / users as f64).max(NEGLIGIBLE);
        for at in 0..users {
            let User { state, mut control } =
                *playing.get(at).unwrap_or_else(|| &playing[random.usize(..playing.len())]);
            for (control, target) in targets.iter_mut().enumerate() {
                *target = graph.edge(state, control)?;
            }
            if targets.iter().any(|target| *target != targets[0]) {
                chances.fill(0.0);
                chances[control] = 1.0;
                choose(&mut chances, |control| winnable.contains(targets[control]));
                let mut rest = random.f64();
                let is_drawn = |chance: &f64| {
                    rest -= chance;
                    rest < 0.0
                };
                control = chances.iter().position(is_drawn).unwrap_or(control);
            }
            crowd.push(User { state: targets[control], control });
        }
    }
    // A frame that a run can show, but that no user met, comes after all that they did meet.
    let shown = visits.iter_mut().zip(sweep.frames());
    Ok(shown
        .map(|(visits, is_shown)| if is_shown { visits.max(weight / 2.0) } else { 0.0 })
        .collect())
}

/// Returns how often one run shows each frame, on average.
fn expected_visits(graph: &Graph) -> Result<Vec<f64>> {
    let stored = graph.checked_edges()?;
    let controls = graph.control_count();
    let outcomes: Vec<_> =
        graph.states().map(|state| graph.outcome(state)).collect::<Result<_>>()?;
    let edges = |state: u32| match outcomes[state as usize] {
        Some(_) => &[][..],
        None => &stored[state as usize * controls..][..controls],
    };
    let order = upstream_first(outcomes.len(), edges);
    let can_win = can_win(&outcomes, edges);

    let mut shares = vec![0.0; graph.about().frames as usize];
    // `waiting` holds the share of users who have arrived at each state, by the control that they hold.
    let mut waiting = vec![0.0; outcomes.len() * controls];
    waiting[0] = 1.0;
    let mut held = vec![0.0; controls];
    for _ in 0..MOST_SWEEPS {
        for &state in &order {
            held.fill(0.0);
            held.swap_with_slice(&mut waiting[state as usize * controls..][..controls]);
            let arrived = held.iter().sum::<f64>();
            let targets = edges(state);
            shares[graph.frame(State(state))? as usize] += arrived;
            if targets.iter().any(|target| *target != targets[0]) {
                choose(&mut held, |control| can_win[targets[control] as usize]);
            }
            for (control, &target) in targets.iter().enumerate() {
                waiting[target as usize * controls + control] += held[control];
            }
        }
        if waiting.iter().sum::<f64>() < NEGLIGIBLE {
            break;
        }
    }
    Ok(shares)
}

/// Redistributes the users at a branching state among the controls.
fn choose(held: &mut [f64], is_safe: impl Fn(usize) -> bool) {
    let arrived = held.iter().sum::<f64>();
    let controls = held.len() as f64;
    for (control, share) in held.iter_mut().enumerate() {
        let chance = HOLDING * *share + (1.0 - HOLDING) * arrived / controls;
        *share = if is_safe(control) { chance } else { BLUNDER * chance };
    }
    let total: f64 = held.iter().sum();
    if total > 0.0 {
        held.iter_mut().for_each(|share| *share = *share / total * arrived);
    }
}

/// Returns the reachable states in reverse postorder, in which only an edge that closes a cycle leads back.
fn upstream_first<'a>(states: usize, edges: impl Fn(u32) -> &'a [u32]) -> Vec<u32> {
    let mut order = Vec::new();
    let mut seen = vec![false; states];
    let mut path = vec![(0, edges(0).iter())];
    seen[0] = true;
    while let Some((state, rest)) = path.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next as usize], true)) {
            Some(&next) => path.push((next, edges(next).iter())),
            None => {
                order.push(*state);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Returns for each state whether a win can be reached from it.
pub(crate) fn can_win<'a>(
    outcomes: &[Option<Outcome>],
    edges: impl Fn(u32) -> &'a [u32],
) -> Vec<bool> {
    let mut backward = Vec::new();
    for state in 0..outcomes.len() as u32 {
        backward.extend(edges(state).chunk_by(u32::eq).map(|targets| (targets[0], state)));
    }
    backward.sort_unstable();
    let mut can_win: Vec<bool> =
        outcomes.iter().map(|outcome| *outcome == Some(Outcome::Win)).collect();
    let mut stack: Vec<u32> =
        (0..).zip(&can_win).filter_map(|(state, wins)| wins.then_some(state)).collect();
    while let Some(state) = stack.pop() {
        let first = backward.partition_point(|&(target, _)| target < state);
        for &(_, source) in backward[first..].iter().take_while(|(target, _)| *target == state) {
            if !std::mem::replace(&mut can_win[source as usize], true) {
                stack.push(source);
            }
        }
    }
    can_win
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::parts::testing::{listed_copy, random_pack};
    use crate::pack::testing::TestPack;

    #[test]
    fn a_graph_by_parts_has_the_shares_of_the_same_graph_stored_state_by_state() {
        let mut compared = 0;
        for pack in (0..12).map(random_pack) {
            let graph = pack.graph();
            let sweep = graph.sweep().unwrap().unwrap();
            // A run that never ends would stay on the last tick for ever.
            let last = *sweep.parts().starts.last().unwrap() as usize;
            let of_states = expected_visits(listed_copy(&pack).graph()).unwrap();
            let ticks = sweep.parts().tick_count();
            let mut expected = vec![0.0; graph.about().frames as usize / ticks * (ticks - 1)];
            for (state, visits) in graph.states().zip(of_states).take(last) {
                expected[graph.frame(state).unwrap() as usize] += visits;
            }
            let found = simulated_visits(graph, &sweep, 4000).unwrap();
            for (found, expected) in found.iter().zip(expected) {
                assert!((found / 4000.0 - expected).abs() < 0.04, "{found} for {expected}");
                compared += usize::from(expected > 0.1);
            }
            let has_share = shares(graph).unwrap().into_iter().map(|share| share > 0.0);
            assert!(has_share.eq(graph.reachable_frames().unwrap()));
        }
        assert!(compared > 50, "{compared}");
    }

    #[test]
    fn a_fork_has_the_shares_that_the_model_gives() {
        // Idle loses, left and right go on to a win, and nothing leads to the last state.
        let edges = [[1, 2, 3], [1; 3], [4; 3], [4; 3], [4; 3], [0; 3]];
        let pack = TestPack::new(&edges, &[(1, Outcome::Lose), (4, Outcome::Win)]);
        // The controls' chances are 2/3, 1/6 and 1/6, and the first is then cut to a tenth because it loses.
        let visits = [12.0, 2.0, 5.0, 5.0, 10.0, 0.0];
        for (share, visits) in shares(pack.graph()).unwrap().iter().zip(visits) {
            assert!((share - visits / 34.0).abs() < 1e-12, "{share}");
        }
    }

    #[test]
    fn the_shares_are_those_of_simulated_users_even_with_cycles() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5 {
            let mut edges: Vec<[u32; 3]> =
                (0..12).map(|_| [(); 3].map(|()| random.u32(..12))).collect();
            // Every state may end, and none can win, so that no move is a blunder.
            edges.iter_mut().for_each(|edges| (edges[0], edges[2]) = (edges[0] % 11, 11));
            let pack = TestPack::new(&edges, &[(11, Outcome::Lose)]);
            let mut visits = [0.0; 12];
            for _ in 0..40_000 {
                let mut state = 0;
                let mut control = 0;
                visits[0] += 1.0;
                while state != 11 {
                    control = if random.f64() < HOLDING { control } else { random.usize(..3) };
                    state = edges[state][control] as usize;
                    visits[state] += 1.0;
                }
            }
            let total: f64 = visits.iter().sum();
            for (share, visits) in shares(pack.graph()).unwrap().iter().zip(visits) {
                assert!((share - visits / total).abs() < 0.01, "{share} for {}", visits / total);
            }
        }
    }
}
