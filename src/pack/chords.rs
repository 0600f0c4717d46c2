//! Says which controls are chords. A chord is a control whose name joins the names of others by `+`, as
//! `left+jump` does. It stands for those controls held together, and they are its members.

/// The chords among a list of controls, whose first control is the idle one.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct Chords {
    /// The members of each control in rising order. A control that is no chord has none.
    members: Vec<Vec<usize>>,
}

impl Chords {
    /// A name is a chord's only if it joins two or more different controls, none of them the idle one, and
    /// no earlier name joins the same ones. Any other name with a `+`, such as `c++`, is a plain control's.
    pub(crate) fn of(controls: &[String]) -> Self {
        let names: Vec<String> = controls.iter().map(|name| name.to_lowercase()).collect();
        let mut members = Vec::with_capacity(names.len());
        for name in &names {
            let is_idle = members.is_empty();
            let joined = joined_by(name, &names).filter(|joined| !members.contains(joined));
            members.push(joined.filter(|_| !is_idle).unwrap_or_default());
        }
        Self { members }
    }

    /// Returns a chord's members in rising order, and nothing for any other control.
    pub(crate) fn members(&self, control: usize) -> &[usize] {
        self.members.get(control).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_chord(&self, control: usize) -> bool {
        !self.members(control).is_empty()
    }

    /// True if holding `control` holds `other`: they are the same, or `other` is a member of that chord.
    pub(crate) fn holds(&self, control: usize, other: usize) -> bool {
        control == other || self.members(control).contains(&other)
    }

    /// Returns the chords, in the order of the controls.
    pub(crate) fn all(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.members.len()).filter(|&control| self.is_chord(control))
    }

    /// Returns the controls that are neither idle nor chords, in order.
    pub(crate) fn plain(&self) -> impl Iterator<Item = usize> + Clone {
        (1..self.members.len()).filter(|&control| !self.is_chord(control))
    }

    /// Returns the chord that holds `control` and the most other pressed controls, or else `control` itself.
    /// `place_of` gives a pressed control's place among the presses, below 64. A later place wins a tie.
    pub(crate) fn widest(
        &self,
        control: usize,
        place_of: impl Fn(usize) -> Option<usize>,
    ) -> usize {
        let rank = |chord: usize| {
            let members = self.members(chord);
            let own = members.iter().filter(|&&member| self.holds(control, member)).count();
            if own != self.members(control).len().max(1) {
                return None;
            }
            let mut others = members.iter().filter(|&&member| !self.holds(control, member));
            let places =
                others.try_fold(0u64, |bits, &other| Some(bits | 1 << place_of(other)?))?;
            Some((members.len(), places))
        };
        let complete = self.all().filter(|&chord| rank(chord).is_some());
        complete.max_by_key(|&chord| rank(chord)).unwrap_or(control)
    }

    /// Returns the control that is left of a chord once `released` is let go, if there is such a control.
    pub(crate) fn without(&self, chord: usize, released: usize) -> Option<usize> {
        let mut rest = self.members(chord).iter().filter(|&&member| !self.holds(released, member));
        match rest.clone().count() {
            0 | 1 => Some(rest.next().copied().unwrap_or_default()),
            _ => self.all().find(|&other| self.members(other).iter().eq(rest.clone())),
        }
    }

    /// Names each chord that has no name by its members' names, such as those of their keys, if all have one.
    pub(crate) fn fill_names(&self, mut names: Vec<String>) -> Vec<String> {
        for chord in self.all() {
            let parts = Vec::from_iter(self.members(chord).iter().map(|&at| names[at].as_str()));
            if names[chord].is_empty() && !parts.contains(&"") {
                names[chord] = parts.join("+");
            }
        }
        names
    }

    /// Returns the chord whose members a name joins, in any order. The name is compared with `names`, which
    /// are those of the controls, exactly as both are given.
    pub(crate) fn find(&self, name: &str, names: &[String]) -> Option<usize> {
        let joined = joined_by(name, names)?;
        self.members.iter().position(|members| *members == joined)
    }
}

/// Returns the controls that a name joins, in rising order, or None if it is not the name of a chord.
fn joined_by(name: &str, names: &[String]) -> Option<Vec<usize>> {
    if !name.contains('+') {
        return None;
    }
    let find = |piece: &str| (1..names.len()).find(|&control| names[control] == piece.trim());
    let mut joined: Vec<usize> = Vec::new();
    for piece in name.split('+') {
        joined.push(find(piece).filter(|control| !joined.contains(control))?);
    }
    joined.sort_unstable();
    Some(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(controls: &[&str]) -> Vec<Vec<usize>> {
        Chords::of(&Vec::from_iter(controls.iter().map(|&name| name.to_owned()))).members
    }

    #[test]
    fn a_chord_joins_other_controls_in_any_order_case_and_spacing() {
        let found = members(&["none", "Jump + left", "left", "jump", "fire", "fire+left+jump"]);
        assert_eq!(found, [&[][..], &[2, 3], &[], &[], &[], &[2, 3, 4]]);
    }

    #[test]
    fn any_other_name_with_a_plus_is_a_plain_controls() {
        for name in ["+", "c++", "c+", "+c", "a+c", "c+c", "none+c", "d+c", "c+d+c"] {
            let found = members(&["none", "c", "d", "c+d", name]);
            assert_eq!(found[3..], [vec![1, 2], vec![]], "{name}");
        }
        assert!(members(&["c+d", "c", "d"]).iter().all(Vec::is_empty));
    }
}
