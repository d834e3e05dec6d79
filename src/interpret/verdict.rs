//! What a comparison of two runs can say.

use std::fmt;

use super::stop::Halt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// For a variant: every defined value must keep its bits.
    Exact,
    /// For a compiler's output, which may round, sample and schedule in its own way.
    Refinement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    Different(Difference),
    Inconclusive(Inconclusive),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Difference {
    #[error("{element} is {first} {} and {second} {}", sides[0], sides[1])]
    Value {
        element: String,
        /// Where each value was seen, as in "in the first".
        sides: [&'static str; 2],
        first: String,
        second: String,
    },
    #[error("where the first has {first}, the second has {second}")]
    Event { first: String, second: String },
    #[error("only the second {0}")]
    Undefined(Halt),
    #[error("only the second does not end: a loop has no end in sight after {0} rounds")]
    Endless(u64),
    #[error("the second lacks the {0}")]
    MissingEntryPoint(String),
    #[error(transparent)]
    Interface(super::contract::Breach),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Inconclusive {
    #[error("the first has no entry point")]
    NoEntryPoint,
    #[error(
        "it leaves no defined value in an output, a buffer or an image, so there is nothing to compare"
    )]
    NothingToCompare,
    #[error("the first {0}")]
    First(Halt),
    /// Out of fuel or memory, or outside the model.
    #[error("the second {0}")]
    Second(Halt),
    #[error("{0}, but that depends on inexact float arithmetic")]
    Inexact(Difference),
    #[error("{0}, but that depends on a result that is undefined")]
    Arbitrary(Difference),
    #[error("{0}, but that depends on an operation that the interpreter does not model")]
    Unmodelled(Difference),
    #[error("{0}, but that depends on the order of invocations")]
    Scheduling(Difference),
    #[error("{0}, but that depends on how the device groups invocations")]
    Subgroups(Difference),
}

impl Verdict {
    fn weight(&self) -> u8 {
        match self {
            Self::Same => 0,
            Self::Inconclusive(_) => 1,
            Self::Different(_) => 2,
        }
    }

    /// The verdict on two things together: the earlier of the worst.
    pub fn and(self, other: Self) -> Self {
        if other.weight() > self.weight() {
            other
        } else {
            self
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => write!(f, "same"),
            Self::Different(difference) => write!(f, "different: {difference}"),
            Self::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
        }
    }
}
