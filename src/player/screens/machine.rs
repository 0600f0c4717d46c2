//! A hierarchical state machine with a stack. An event goes to the top state and then up through its
//! parents, so a transition that several states share is written once. Times are in seconds.

/// The length of each half of a fade: out to black, and in again.
pub(crate) const FADE: f64 = 0.16;

pub(crate) trait State: Copy + PartialEq {
    type Event;
    type Context;

    fn parent(self) -> Option<Self>;

    /// A parent is entered when the first of its children is pushed, and exits when the last is popped.
    fn enter(self, context: &mut Self::Context);

    fn exit(self, context: &mut Self::Context);

    /// The machine calls this for the top state, with the time since that state came to the top.
    fn update(self, age: f64) -> Option<Transition<Self>>;

    /// Reacts to an event. `Reaction::Pass` hands the event to the state's parent.
    fn handle(self, event: &Self::Event, context: &mut Self::Context) -> Reaction<Self>;

    /// Returns the state itself, and then its ancestors.
    fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |state| state.parent())
    }
}

pub(crate) enum Reaction<S> {
    Pass,
    Done,
    Go(Transition<S>),
}

#[derive(Clone, Copy)]
pub(crate) enum Change<S> {
    Push(S),
    Pop,
    Replace(S),
    /// Replaces the top state with two, of which the second is on top.
    ReplaceWithTwo(S, S),
    /// Pops back past the lowest state that is the first or descends from it, and then pushes the second.
    Leave(S, S),
}

#[derive(Clone, Copy)]
pub(crate) enum Transition<S> {
    Now(Change<S>),
    /// The picture fades out first, and in again afterwards.
    Faded(Change<S>),
}

pub(crate) struct Machine<S> {
    /// The stack is never empty.
    stack: Vec<S>,
    age: f64,
    /// The change that waits for the fade to reach black.
    pending: Option<Change<S>>,
    darkness: f64,
    /// A counter that rises with each change of the stack.
    changes: u64,
}

impl<S: State> Machine<S> {
    pub fn new(first: S, context: &mut S::Context) -> Self {
        let mut machine =
            Self { stack: Vec::new(), age: 0.0, pending: None, darkness: 0.0, changes: 0 };
        machine.change(Change::Push(first), context);
        machine
    }

    pub fn top(&self) -> S {
        self.stack[self.stack.len() - 1]
    }

    pub fn holds(&self, state: S) -> bool {
        active(&self.stack).contains(&state)
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn darkness(&self) -> f64 {
        self.darkness
    }

    pub fn is_fading_out(&self) -> bool {
        self.pending.is_some()
    }

    /// Returns false if no state has a use for the event.
    pub fn handle(&mut self, event: &S::Event, context: &mut S::Context) -> bool {
        for state in self.top().lineage() {
            match state.handle(event, context) {
                Reaction::Pass => {}
                Reaction::Done => return true,
                Reaction::Go(transition) => {
                    self.go(transition, context);
                    return true;
                }
            }
        }
        false
    }

    pub fn update(&mut self, seconds: f64, context: &mut S::Context) {
        self.age += seconds;
        let fading = if self.pending.is_some() { seconds } else { -seconds };
        self.darkness = (self.darkness + fading / FADE).clamp(0.0, 1.0);
        if let Some(change) = self.pending.take_if(|_| self.darkness == 1.0) {
            self.change(change, context);
        } else if let Some(transition) =
            self.top().update(self.age).filter(|_| self.pending.is_none())
        {
            self.go(transition, context);
        }
    }

    /// An immediate transition overrules one that is waiting, which was meant for another stack.
    pub fn go(&mut self, transition: Transition<S>, context: &mut S::Context) {
        match transition {
            Transition::Now(change) => self.change(change, context),
            Transition::Faded(change) => self.pending = Some(change),
        }
    }

    fn change(&mut self, change: Change<S>, context: &mut S::Context) {
        let before = self.stack.clone();
        let (kept, pushed) = match change {
            Change::Push(state) => (before.len(), vec![state]),
            Change::Pop => ((before.len() - 1).max(1), vec![]),
            Change::Replace(state) => (before.len() - 1, vec![state]),
            Change::ReplaceWithTwo(lower, upper) => (before.len() - 1, vec![lower, upper]),
            Change::Leave(left, state) => {
                let first =
                    before.iter().position(|state| state.lineage().any(|parent| parent == left));
                (first.unwrap_or(before.len()), vec![state])
            }
        };
        self.stack.truncate(kept);
        self.stack.extend(pushed);
        let were = active(&before);
        let are = active(&self.stack);
        let left = were.iter().rev().filter(|state| !are.contains(state));
        left.for_each(|state| state.exit(context));
        are.iter().filter(|state| !were.contains(state)).for_each(|state| state.enter(context));
        (self.age, self.pending, self.changes) = (0.0, None, self.changes + 1);
    }
}

/// Returns the stack's states and their ancestors, each parent before its children.
fn active<S: State>(stack: &[S]) -> Vec<S> {
    let mut all = Vec::new();
    for state in stack {
        let new: Vec<S> = state.lineage().filter(|state| !all.contains(state)).collect();
        all.extend(new.into_iter().rev());
    }
    all
}
