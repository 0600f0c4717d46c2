//! Says which controls are chords. A chord is a control whose name joins the names of others by `+`, as
//! `left+jump` does. It stands for those controls held together, and they are its members.

/// The chords among a list of controls, whose first control is the idle one.
#[derive(Clone, Debug, Default, PartialEq)]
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

    /// Returns the chord whose members a name joins, in any order. The name is compared with `names`, which
    /// are those of the controls, exactly as both are given.
    pub(crate) fn find(&self, name: &str, names: &[String]) -> Option<usize> {
        let joined = joined_by(name, names)?;
        self.members.iter().position(|members| *members == joined)
    }
}

/// Returns the controls that a name joins, in rising order, or None if it is not the name of a chord.
fn joined_by(name: &str, names: &[String]) -> Option<Vec<usize>> {
    let find = |piece: &str| (1..names.len()).find(|&control| names[control] == piece.trim());
    let mut joined: Vec<usize> = Vec::new();
    for piece in name.split('+') {
        joined.push(find(piece).filter(|control| !joined.contains(control))?);
    }
    joined.sort_unstable();
    (joined.len() > 1).then_some(joined)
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
