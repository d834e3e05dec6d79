//! A pattern of instructions, such as `SDiv(_, constant)` or `FDiv(x, x)`.

use std::fmt;

use super::operation::Operation;
use super::scene::Scene;
use crate::ir::{Id, Instruction};

/// How deep a term that is read may nest.
const MOST_DEPTH: usize = 16;
/// Beyond this many operands that it demands something of, their order is not searched.
const MOST_UNORDERED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Any,
    /// One value wherever the letter stands.
    Same(char),
    Applied(Application),
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Application {
    /// Any one of them, in order.
    pub operations: Vec<Operation>,
    /// None, if any will do for each.
    pub arguments: Vec<Term>,
}

type Letters = Vec<(char, Id)>;

impl Term {
    fn fits(&self, scene: &Scene, value: Id, letters: &mut Letters) -> bool {
        match self {
            Self::Any => true,
            Self::Constant => scene.may_be_constant(value),
            Self::Same(letter) => match letters.iter().find(|it| it.0 == *letter) {
                Some(&(_, first)) => {
                    let origins = scene.origins(first);
                    scene.origins(value).iter().any(|it| origins.contains(it))
                }
                None => {
                    letters.push((*letter, value));
                    true
                }
            },
            Self::Applied(application) => scene.origins(value).iter().any(|&it| {
                let line = scene.parent.definition(it);
                line.is_some_and(|it| application.fit(scene, it, letters).is_some())
            }),
        }
    }

    fn read(text: &str, depth: usize) -> Option<Self> {
        match text.as_bytes() {
            b"_" => Some(Self::Any),
            b"constant" => Some(Self::Constant),
            &[letter] if letter.is_ascii_lowercase() => Some(Self::Same(letter.into())),
            _ => Application::read_within(text, depth.checked_sub(1)?).map(Self::Applied),
        }
    }
}

impl Application {
    /// In the one form that all with its meaning have.
    pub fn new(mut operations: Vec<Operation>, mut arguments: Vec<Term>) -> Self {
        operations.sort();
        operations.dedup();
        if operations.iter().all(|it| it.is_unordered()) {
            arguments.sort();
        }
        if operations.iter().all(|it| it.is_variadic()) {
            arguments.retain(|it| *it != Term::Any);
        }
        if arguments.iter().all(|it| *it == Term::Any) {
            arguments.clear();
        }
        Self {
            operations,
            arguments,
        }
    }

    /// If a line fits, the positions of the operands that something is demanded of.
    pub fn fit(
        &self,
        scene: &Scene,
        line: &Instruction,
        letters: &mut Letters,
    ) -> Option<Vec<usize>> {
        let operation = scene.operation(line);
        // A reduction takes a projection away unless it matters.
        let forms = [operation, operation.unprojected()];
        if !forms.iter().any(|it| self.operations.contains(it)) {
            return None;
        }
        let demands = self.arguments.iter().enumerate();
        let demands = Vec::from_iter(demands.filter(|it| *it.1 != Term::Any));
        let is_free = operation.is_unordered() && demands.len() <= MOST_UNORDERED;
        assign(scene, &demands, &scene.arguments(line), is_free, letters)
    }

    /// How much it demands.
    pub fn size(&self) -> usize {
        let size = |term: &Term| match term {
            Term::Any => 0,
            Term::Same(_) | Term::Constant => 1,
            Term::Applied(it) => 1 + it.size(),
        };
        1 + self.arguments.iter().map(size).sum::<usize>()
    }

    pub fn is_nested(&self) -> bool {
        (self.arguments.iter()).any(|it| matches!(it, Term::Applied(_)))
    }

    /// Whether two differ only in the flavours of their operations.
    pub fn is_akin(&self, other: &Self) -> bool {
        let stem = |it: &Self| it.operations.first().map(|it| it.stem());
        let are_akin = |pair: (&Term, &Term)| match pair {
            (Term::Applied(first), Term::Applied(second)) => first.is_akin(second),
            (first, second) => first == second,
        };
        stem(self) == stem(other)
            && self.arguments.len() == other.arguments.len()
            && self.arguments.iter().zip(&other.arguments).all(are_akin)
            || self.counts_rounds() && other.counts_rounds()
    }

    /// Whether it is the step of a loop's counter, up or down.
    fn counts_rounds(&self) -> bool {
        let text = self.to_string();
        ["IAdd(Phi, constant)", "ISub(Phi, constant)"].contains(&text.as_str())
    }

    /// Whether it is a minimum, a maximum or both, which compilers make of each other.
    pub fn is_bound(&self) -> bool {
        let is_bound = |it: &Operation| matches!(it.stem().as_str(), "Min" | "Max" | "Clamp");
        !self.is_nested() && self.operations.iter().all(is_bound)
    }

    /// Whether two are different forms of one computation.
    pub fn is_respelled_as(&self, other: &Self) -> bool {
        let plain = |it: &Self| Vec::from_iter(it.operations.iter().map(|it| it.plain_spelling()));
        self.operations != other.operations && plain(self) == plain(other)
    }

    pub fn read(text: &str) -> Option<Self> {
        Self::read_within(text, MOST_DEPTH)
    }

    fn read_within(text: &str, depth: usize) -> Option<Self> {
        let (names, arguments) = match text.split_once('(') {
            Some((names, rest)) => (names, items(rest.strip_suffix(')')?)),
            None => (text, Vec::new()),
        };
        let arguments = arguments.into_iter().map(|it| Term::read(it, depth));
        Some(Self::new(
            read_operations(names)?,
            arguments.collect::<Option<_>>()?,
        ))
    }
}

/// Gives each demand an operand of its own that meets it.
fn assign(
    scene: &Scene,
    demands: &[(usize, &Term)],
    operands: &[(usize, Id)],
    is_free: bool,
    letters: &mut Letters,
) -> Option<Vec<usize>> {
    let Some(((place, term), rest)) = demands.split_first() else {
        return Some(Vec::new());
    };
    let known = letters.len();
    for (index, &(position, value)) in operands.iter().enumerate() {
        if (is_free || index == *place) && term.fits(scene, value, letters) {
            let mut others = operands.to_vec();
            if is_free {
                others.remove(index);
            }
            if let Some(positions) = assign(scene, rest, &others, is_free, letters) {
                return Some([vec![position], positions].concat());
            }
        }
        letters.truncate(known);
    }
    None
}

/// The parts of a list, which may have commas within brackets.
pub fn items(text: &str) -> Vec<&str> {
    let mut depth = 0_i64;
    let is_separator = |letter| {
        depth += i64::from(letter == '(') - i64::from(letter == ')');
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

pub fn read_operations(text: &str) -> Option<Vec<Operation>> {
    text.split('|')
        .map(|it| Operation::named(it.trim()))
        .collect()
}

pub fn joined(parts: &[impl fmt::Display], separator: &str) -> String {
    Vec::from_iter(parts.iter().map(ToString::to_string)).join(separator)
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("_"),
            Self::Constant => f.write_str("constant"),
            Self::Same(letter) => write!(f, "{letter}"),
            Self::Applied(application) => write!(f, "{application}"),
        }
    }
}

impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(&self.operations, "|"))?;
        match self.arguments.is_empty() {
            true => Ok(()),
            false => write!(f, "({})", joined(&self.arguments, ", ")),
        }
    }
}
