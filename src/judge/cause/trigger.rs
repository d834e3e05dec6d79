//! What a module must have for one fault to show, as a signature spells it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::features::Evidence;
use super::mark::Mark;
use super::operation::Operation;
use super::scene::Scene;
use super::term::{items, joined, read_operations};
use crate::judge::{FaultClass, Signature};

const ARROW: &str = " -> ";

/// Such as `SDiv(_, constant) -> ShiftRightArithmetic`, or `default falls through`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Trigger {
    /// What is rewritten to avoid the fault.
    pub(super) lead: Mark,
    /// What else the module must have.
    pub(super) others: Vec<Mark>,
    /// What the compiler writes in the lead's place: any one of these. It tells two faults on one
    /// instruction apart.
    pub(super) effect: Vec<Operation>,
}

impl Trigger {
    pub fn read(text: &str) -> Option<Self> {
        let (marks, effect) = match text.split_once(ARROW) {
            Some((marks, effect)) => (marks, read_operations(effect)?),
            None => (text, Vec::new()),
        };
        let marks: Option<Vec<_>> = items(marks).into_iter().map(Mark::read).collect();
        Some(Self {
            effect,
            ..Self::of(marks?)?
        })
    }

    /// The one that a signature spells, if it is not a message.
    pub fn in_signature(signature: &Signature) -> Option<Self> {
        let (detail, is_crash) = (signature.detail(), signature.is_of(FaultClass::Crash));
        let after_signal = detail.split_once(Signature::ON).filter(|_| is_crash);
        Self::read(after_signal.map_or(detail, |it| it.1))
    }

    pub(super) fn of(marks: impl IntoIterator<Item = Mark>) -> Option<Self> {
        let mut marks = marks.into_iter();
        Some(Self {
            lead: marks.next()?,
            others: marks.collect(),
            effect: Vec::new(),
        })
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        [&self.lead].into_iter().chain(&self.others)
    }

    fn is_mixed(&self) -> bool {
        self.marks().any(Mark::is_mixed_signedness)
    }

    pub fn is_in(&self, scene: &Scene) -> bool {
        self.marks().all(|it| it.is_in(scene))
    }

    pub fn is_any_in(triggers: &[Self], module: &[u32]) -> bool {
        let scene = triggers.first().and_then(|_| Scene::new(module));
        scene.is_some_and(|scene| triggers.iter().any(|it| it.is_in(&scene)))
    }

    pub fn is_avoidable(&self) -> bool {
        !matches!(self.lead, Mark::Setting(_) | Mark::AnyUse)
    }

    /// Whether it is a turn of flow or a layout, which no compiler is likely to make of another.
    pub fn is_rare_form(&self) -> bool {
        matches!(self.lead, Mark::Feature(_)) && self.lead.evidence() == Evidence::Fair
    }

    /// Whether one comes down to a freedom of types that the other needs too.
    pub(super) fn needs_the_same_types(&self, other: &Self) -> bool {
        let covers = |wide: &Self, narrow: &Self| {
            wide.lead.is_about_types() && narrow.marks().any(|it| *it == wide.lead)
        };
        covers(self, other) || covers(other, self)
    }

    /// Whether the message that it leads to only tells what used a value.
    pub(super) fn has_any_message(&self) -> bool {
        self.others.contains(&Mark::AnyUse)
    }

    /// Whether what a compiler made of a module could hold this fault's work.
    pub(super) fn may_have_acted(&self, input: &Scene, output: Option<&Scene>) -> bool {
        let Some(output) = output.filter(|_| !self.effect.is_empty()) else {
            return true;
        };
        let count = output.count(&self.effect);
        count > 0 && count != input.count(&self.effect)
    }

    /// Whether it says more of a fault than a validator's message does. A fault that has such a
    /// trigger makes a value of the wrong kind, and the message depends on what uses that.
    pub fn outweighs_a_message(&self) -> bool {
        let is_pattern = matches!(&self.lead, Mark::Expression(it)
            if it.is_nested() || !it.arguments.is_empty() && !it.operations.contains(&Operation::Core(crate::ir::Op::Phi)));
        is_pattern
            || self.lead.is_mixed_signedness()
            || self.lead.is_far_handle()
            || self.has_any_message()
    }

    /// Whether two need the same rare form of a module, and no two different rules.
    pub(super) fn needs_the_same_form(&self, other: &Self) -> bool {
        let is_form = |it: &&Mark| {
            matches!(it, Mark::Feature(_))
                && it.evidence() == Evidence::Strong
                && !it.is_about_types()
        };
        let are_akin = match (&self.lead, &other.lead) {
            (Mark::Expression(first), Mark::Expression(second)) => first.is_akin(second),
            _ => true,
        };
        let form = self.marks().find(is_form);
        are_akin && form.is_some() && form == other.marks().find(is_form)
    }

    /// Whether two faults with these triggers are most likely one. `is_one_pass` says that they
    /// are known to lie in the same pass.
    pub(super) fn is_akin(&self, other: &Self, is_one_pass: bool) -> bool {
        let is_shared =
            |it: &Mark| it.evidence() == Evidence::Strong && other.marks().any(|other| other == it);
        let patterns = match (&self.lead, &other.lead) {
            (Mark::Expression(first), Mark::Expression(second)) => {
                let are_misfits = self.has_any_message() && other.has_any_message();
                let are_mixed = self.is_mixed() && other.is_mixed();
                first.is_akin(second)
                    && (first.is_nested() || is_one_pass || are_misfits || are_mixed)
                    || are_mixed && first.is_bound() && second.is_bound()
            }
            _ => false,
        };
        // A nested pattern is one rule of the compiler's, whatever else it needs.
        let is_rule = |it: &Self| matches!(&it.lead, Mark::Expression(it) if it.is_nested());
        let may_share = is_one_pass && !(is_rule(self) && is_rule(other));
        self == other
            || self.lead.is_twin_of(&other.lead)
            || patterns
            || may_share && self.marks().any(is_shared)
    }
}

impl TryFrom<String> for Trigger {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::read(&text).ok_or_else(|| format!("`{text}` is no trigger"))
    }
}

impl From<Trigger> for String {
    fn from(trigger: Trigger) -> Self {
        trigger.to_string()
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(&Vec::from_iter(self.marks()), ", "))?;
        match self.effect.is_empty() {
            true => Ok(()),
            false => write!(f, "{ARROW}{}", joined(&self.effect, "|")),
        }
    }
}
