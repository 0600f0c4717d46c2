//! Flags and counters: their values, the tests on them, and the changes to them.

/// The values of all variables, each in a few bits.
pub(super) type Values = u128;

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub is_flag: bool,
    pub start: u8,
    pub most: u8,
    /// The position of the variable's lowest bit in `Values`.
    pub shift: u32,
}

impl Variable {
    pub(super) fn bits(&self) -> u32 {
        u8::BITS - self.most.leading_zeros()
    }

    pub(super) fn get(&self, values: Values) -> u8 {
        ((values >> self.shift) & ((1 << self.bits()) - 1)) as u8
    }

    pub(super) fn put(&self, values: Values, value: u8) -> Values {
        values ^ (Values::from(self.get(values) ^ value) << self.shift)
    }
}

/// A condition on variables, which holds if all of its tests do.
#[derive(Default)]
pub(super) struct Condition {
    pub text: String,
    /// Each tested variable's index, with a flag for each of its values that is true if the value passes.
    pub tests: Vec<(usize, Vec<bool>)>,
}

type Comparison = fn(&i64, &i64) -> bool;

/// The comparison signs. The longer ones come first, since `<=` contains both `<` and `=`.
const COMPARISONS: [(&str, Comparison); 7] = [
    ("<=", i64::le),
    (">=", i64::ge),
    ("!=", i64::ne),
    ("==", i64::eq),
    ("<", i64::lt),
    (">", i64::gt),
    ("=", i64::eq),
];

/// Why a condition cannot be read.
pub(super) enum Misread {
    Unknown(String),
    Malformed,
}

impl Condition {
    /// Parses a condition such as `key and not torch and lives > 0`.
    pub(super) fn parse(text: &str, variables: &[Variable]) -> Result<Self, Misread> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut condition = Self { text: words.join(" "), tests: Vec::new() };
        for test in words.split(|word| *word == "and") {
            let (is_negated, test) = match test {
                ["not", rest @ ..] => (true, rest.join(" ")),
                _ => (false, test.join(" ")),
            };
            let split = COMPARISONS
                .iter()
                .find_map(|(sign, compare)| Some((test.split_once(sign)?, *compare)));
            let ((name, number), compare) = split.unwrap_or(((&test, "0"), i64::ne));
            let number = match number.trim() {
                "true" => 1,
                "false" => 0,
                number => number.parse().map_err(|_| Misread::Malformed)?,
            };
            let name = Some(name.trim()).filter(|name| is_name(name)).ok_or(Misread::Malformed)?;
            let found = variables.iter().position(|variable| variable.name == name);
            let at = found.ok_or_else(|| Misread::Unknown(name.to_owned()))?;
            let passes = |value: u8| compare(&value.into(), &number) != is_negated;
            match condition.tests.iter_mut().find(|(tested, _)| *tested == at) {
                Some((_, passing)) => {
                    (0..=u8::MAX).zip(passing).for_each(|(value, pass)| *pass &= passes(value))
                }
                None => condition.tests.push((at, (0..=variables[at].most).map(passes).collect())),
            }
        }
        Ok(condition)
    }

    pub(super) fn is_always(&self) -> bool {
        self.tests.is_empty()
    }

    pub(super) fn holds(&self, variables: &[Variable], values: Values) -> bool {
        self.tests.iter().all(|(at, passing)| passing[usize::from(variables[*at].get(values))])
    }

    /// True if some values of the variables would pass both conditions.
    pub(super) fn can_hold_with(&self, other: &Self) -> bool {
        self.tests.iter().chain(&other.tests).all(|(at, passing)| {
            let others =
                other.tests.iter().find(|(tested, _)| tested == at).map_or(passing, |test| &test.1);
            passing.iter().zip(others).any(|(one, other)| *one && *other)
        })
    }

    pub(super) fn describe(&self) -> String {
        if self.is_always() { String::new() } else { format!("if {}", self.text) }
    }
}

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        && !["and", "or", "not"].contains(&name)
}

/// Changes to variables, each as a variable's index and a number. `set` is applied before `add`.
#[derive(Default)]
pub(super) struct Effects {
    pub set: Vec<(usize, u8)>,
    pub add: Vec<(usize, i16)>,
}

impl Effects {
    /// Returns the values after the changes. A counter stops at zero and at its maximum.
    pub(super) fn apply(&self, variables: &[Variable], values: Values) -> Values {
        let values =
            self.set.iter().fold(values, |values, &(at, value)| variables[at].put(values, value));
        self.add.iter().fold(values, |values, &(at, step)| {
            let variable = &variables[at];
            let sum = i16::from(variable.get(values)) + step;
            variable.put(values, sum.clamp(0, variable.most.into()) as u8)
        })
    }

    pub(super) fn describe(&self, variables: &[Variable]) -> String {
        let set = self.set.iter().map(|&(at, value)| match &variables[at] {
            Variable { name, is_flag: false, .. } => format!("{name} = {value}"),
            Variable { name, .. } => {
                format!("{} {name}", if value > 0 { "sets" } else { "clears" })
            }
        });
        let add = self.add.iter().map(|&(at, step)| format!("{} {step:+}", variables[at].name));
        Vec::from_iter(set.chain(add)).join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_agree_with_trying_every_value() {
        let variable = |name: &str, most, shift| Variable {
            name: name.into(),
            is_flag: most == 1,
            start: 0,
            most,
            shift,
        };
        let variables = [variable("key", 1, 0), variable("lives", 5, 1)];
        let mut random = fastrand::Rng::with_seed(9);
        let all = Vec::from_iter((0..2).flat_map(|key| (0..6).map(move |lives| [key, lives])));
        let mut draw = || {
            let mut tests = Vec::new();
            let mut passing = all.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..2);
                let number = random.i64(-1..7);
                let not = random.bool();
                let (sign, compare) = COMPARISONS[random.usize(..7)];
                let gap = [" ", ""][random.usize(..2)];
                let negation = if not { "not " } else { "" };
                tests.push(format!("{negation}{}{gap}{sign}{gap}{number}", variables[at].name));
                passing.retain(|values| compare(&values[at], &number) != not);
            }
            (Condition::parse(&tests.join(" and "), &variables).ok().unwrap(), passing)
        };
        for _ in 0..2000 {
            let (one, passing) = draw();
            let (other, others) = draw();
            for &[key, lives] in &all {
                let values = variables[1].put(variables[0].put(0, key as u8), lives as u8);
                let holds = one.holds(&variables, values);
                assert_eq!(holds, passing.contains(&[key, lives]), "{}", one.text);
            }
            let overlap = passing.iter().any(|values| others.contains(values));
            assert_eq!(one.can_hold_with(&other), overlap);
        }
        for text in ["", "key or lives", "lives >", "not", "key and", "3 < lives"] {
            let parsed = Condition::parse(text, &variables);
            assert!(matches!(parsed, Err(Misread::Malformed)), "{text}");
        }
    }
}
