//! How a broken property is reported.

use std::fmt;

use crate::Sequence;

/// A property does not hold: a bug in this crate, unless the module itself is at fault.
pub struct Failure(pub(super) Box<Report>);

#[derive(Default)]
pub(super) struct Report {
    pub module: String,
    pub problem: String,
    pub sequence: Sequence,
    /// The first step after which the property is broken.
    pub culprit: Option<usize>,
}

impl Failure {
    pub(super) fn at_step(mut self, index: Option<usize>) -> Self {
        self.0.culprit = index;
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report {
            module,
            problem,
            sequence,
            culprit,
        } = &*self.0;
        writeln!(f, "module: {module}")?;
        if !sequence.is_empty() {
            writeln!(f, "steps:\n{}", sequence.to_string().trim_end())?;
        }
        if let Some((index, step)) = culprit.and_then(|it| Some((it, sequence.steps().get(it)?))) {
            writeln!(f, "first broken by step {}: {step}", index + 1)?;
        }
        write!(f, "problem: {problem}")
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
