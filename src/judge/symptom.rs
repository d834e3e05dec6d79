//! The way in which a wrong result shows, which a reduction holds so as not to slip to another.

use serde::{Deserialize, Serialize};

use crate::interpret::Difference;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Symptom {
    /// A value or an event differs. Faults of other classes have this one too.
    #[default]
    Plain,
    Undefined,
    Endless,
    Interface,
}

impl Symptom {
    pub fn of(difference: &Difference) -> Self {
        match difference {
            Difference::Value { .. } | Difference::Event { .. } => Self::Plain,
            Difference::Undefined(_) => Self::Undefined,
            Difference::Endless(_) => Self::Endless,
            Difference::MissingEntryPoint(_) | Difference::Interface(_) => Self::Interface,
        }
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::Plain
    }

    /// A wrong index or loop bound is a wrong value first, so that is nearer to the fault.
    pub fn may_become(self, other: Self) -> bool {
        self == other || other.is_plain() && self != Self::Interface
    }
}
