//! The input of the properties that make something smaller while a test accepts it.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use super::case::describe;
use crate::engine::generate::Plan;

/// Making smaller is quadratic at worst, so plans are kept short.
const MAX_PLAN_STEPS: usize = 24;

/// A plan, and the choice of a test for what it gives.
pub struct TestedPlan<Choice> {
    pub(super) test: Choice,
    pub(super) plan: Plan,
}

impl<'a, Choice: Arbitrary<'a>> Arbitrary<'a> for TestedPlan<Choice> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let (test, mut plan) = (bytes.arbitrary()?, Plan::read(bytes)?);
        plan.steps.truncate(MAX_PLAN_STEPS);
        Ok(Self { test, plan })
    }
}

impl<Choice: fmt::Debug> fmt::Debug for TestedPlan<Choice> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.plan, &[], f)?;
        write!(f, "tested by {:?}", self.test)
    }
}
