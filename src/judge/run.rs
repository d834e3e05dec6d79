//! Running a shader in the reference interpreter, and comparing another with it.

use std::borrow::Cow;
use std::fmt;

use super::inputs::Inputs;
use super::symptom::Symptom;
use crate::interpret::{self, Baseline, Inconclusive, Mode, Stop};
use crate::module::Shader;

/// How closely a second shader must follow a first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Agreement {
    /// For a compiler's output, which may round, sample and schedule in its own way.
    Refinement,
    /// For a variant: every defined value must keep its bits.
    Exact,
}

impl Agreement {
    fn mode(self) -> Mode {
        match self {
            Self::Refinement => Mode::Refinement,
            Self::Exact => Mode::Exact,
        }
    }
}

/// Whether one run does what another does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// They agree on these inputs.
    Same,
    /// They disagree in a way that nothing excuses.
    Different(Reason),
    /// These inputs do not tell.
    Inconclusive(Reason),
}

/// The ground for a verdict, for a person to read. The wording may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    text: String,
    /// What many reasons share, by which they are counted.
    topic: String,
    pub(super) doubt: Doubt,
    pub(super) symptom: Symptom,
}

/// What a doubt means for the other sets of inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    Other,
    /// The values differ, but these inputs leave the right ones open.
    OpenValue,
    /// A limit was reached, which takes long.
    Slow,
}

impl Doubt {
    fn of(why: &Inconclusive) -> Self {
        match why {
            Inconclusive::Inexact(_) | Inconclusive::Arbitrary(_) => Self::OpenValue,
            Inconclusive::First(halt) | Inconclusive::Second(halt)
                if matches!(halt.stop, Stop::OutOfFuel | Stop::TooLarge) =>
            {
                Self::Slow
            }
            _ => Self::Other,
        }
    }
}

impl Reason {
    pub(crate) fn new(text: impl fmt::Display) -> Self {
        Self::about(&text, &text)
    }

    pub(crate) fn about(topic: impl fmt::Display, text: impl fmt::Display) -> Self {
        Self {
            text: text.to_string(),
            topic: topic.to_string(),
            doubt: Doubt::Other,
            symptom: Symptom::Plain,
        }
    }

    fn of_doubt(why: &Inconclusive) -> Self {
        let topic = match why {
            Inconclusive::First(halt) => format!("the input {}", halt.stop),
            Inconclusive::Second(halt) => format!("the output {}", halt.stop),
            Inconclusive::NoEntryPoint => "the input has no entry point".into(),
            Inconclusive::NothingToCompare => why.to_string(),
            Inconclusive::Inexact(_) => "a difference may come from rounding".into(),
            Inconclusive::Arbitrary(_) => "a difference may come from an undefined result".into(),
            Inconclusive::Unmodelled(_) => {
                "a difference may come from what the interpreter does not model".into()
            }
            Inconclusive::Subgroups(_) => {
                "a difference may come from how the device groups invocations".into()
            }
            Inconclusive::Scheduling(_) => {
                "a difference may come from the order of invocations".into()
            }
        };
        Self {
            doubt: Doubt::of(why),
            ..Self::about(topic, why)
        }
    }

    pub(crate) fn topic(&self) -> &str {
        &self.topic
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Verdict {
    /// The verdict on two things together: the worse, or `self` if neither is worse.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Same, _) | (Self::Inconclusive(_), Self::Different(_)) => other,
            _ => self,
        }
    }

    pub(crate) fn of(verdict: interpret::Verdict) -> Self {
        match verdict {
            interpret::Verdict::Same => Self::Same,
            interpret::Verdict::Different(why) => Self::Different(Reason {
                symptom: Symptom::of(&why),
                ..Reason::new(why)
            }),
            interpret::Verdict::Inconclusive(why) => Self::Inconclusive(Reason::of_doubt(&why)),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => write!(f, "same"),
            Self::Different(reason) => write!(f, "different: {reason}"),
            Self::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
        }
    }
}

/// What each entry point of a shader does in the reference interpreter. It displays as a line for
/// each value that was written.
///
/// ```
/// use spirv_morph::{Agreement, Corpus, Run, Verdict};
///
/// let corpus = Corpus::built_in();
/// let (_, shader) = corpus.iter().next().unwrap();
/// let run = Run::new(shader, 7, Agreement::Exact);
/// assert_eq!(run.compare(shader), Verdict::Same);
/// ```
#[derive(Clone)]
pub struct Run {
    pub(crate) shader: Shader,
    pub(crate) baseline: Baseline,
}

impl Run {
    /// Runs a shader on inputs that are drawn from a seed, to suit it, and true to its facts.
    ///
    /// `agreement` is what [`Self::compare`] demands. It bears on the inputs too: a compiler may
    /// ignore the sign of a zero, so only exact runs are given many.
    pub fn new(shader: &Shader, seed: u64, agreement: Agreement) -> Self {
        Self::drawing(shader, agreement)(seed)
    }

    /// Runs a shader on inputs that were stored or written. Its facts prevail over them.
    pub fn with_inputs(shader: &Shader, inputs: &Inputs, agreement: Agreement) -> Self {
        Self {
            shader: shader.clone(),
            baseline: shader.chooser(agreement.mode()).take(&inputs.0),
        }
    }

    /// [`Self::new`] for many seeds, which is quicker if they come in order.
    pub(crate) fn drawing(shader: &Shader, agreement: Agreement) -> impl FnMut(u64) -> Self {
        let mut chooser = shader.chooser(agreement.mode());
        move |seed| Self {
            shader: shader.clone(),
            baseline: chooser.draw(seed),
        }
    }

    /// Whether there is an entry point, and each one was defined and reached its end.
    pub fn is_conclusive(&self) -> bool {
        self.baseline.inconclusive().is_none()
    }

    /// Whether it was given up at a limit.
    pub(super) fn is_slow(&self) -> bool {
        self.baseline
            .inconclusive()
            .is_some_and(|it| Doubt::of(&it) == Doubt::Slow)
    }

    /// What the run was given: its specialisation constants and stage inputs, and all the memory
    /// that it touched.
    pub fn inputs(&self) -> Inputs {
        Inputs::new(self.baseline.inputs(None))
    }

    /// The inputs on which [`Self::compare`] runs both this shader and another.
    pub fn inputs_with(&self, other: &Shader) -> Inputs {
        let other = other.program();
        Inputs::new(self.baseline.fitted(other).inputs(Some(other)))
    }

    /// On like inputs that a device can be given, as `Baseline::for_device` says.
    pub(crate) fn for_device(&self, subgroup_size: Option<u32>, specialises: bool) -> Self {
        Self {
            shader: self.shader.clone(),
            baseline: self.baseline.for_device(subgroup_size, specialises),
        }
    }

    /// The run that [`Self::compare`] holds another shader to.
    pub(crate) fn fitted(&self, other: &Shader) -> Cow<'_, Self> {
        match self.baseline.fitted(other.program()) {
            Cow::Borrowed(_) => Cow::Borrowed(self),
            Cow::Owned(baseline) => Cow::Owned(Self {
                shader: self.shader.clone(),
                baseline,
            }),
        }
    }

    /// Runs another shader on the same inputs, and judges it. Its own facts play no part.
    ///
    /// A compiler may freeze a specialisation constant. Where the other lacks a `SpecId`, both run
    /// with its default, unless the agreement is exact.
    pub fn compare(&self, other: &Shader) -> Verdict {
        Verdict::of(self.baseline.judge(other.program()))
    }

    /// The run of another shader that [`Self::compare`] judges. It holds the entry points that
    /// both have and that reached their end here.
    pub(crate) fn repeat(&self, other: &Shader) -> Self {
        Self {
            shader: other.clone(),
            baseline: self
                .baseline
                .fitted(other.program())
                .repeat(other.program()),
        }
    }
}

impl Inputs {
    /// A sentence for each line that does not do what it says when `shader` runs: one for an input
    /// that it lacks, a value that does not fit, or one that contradicts a fact.
    pub fn misfits(&self, shader: &Shader) -> Vec<String> {
        let run = Run::with_inputs(shader, self, Agreement::Refinement);
        self.0.misfits(run.baseline.entry_runs(), shader.program())
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.baseline.entry_runs() {
            [] => writeln!(f, "no entry point"),
            entry_runs => entry_runs.iter().try_for_each(|it| write!(f, "{it}")),
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("shader", &self.shader)
            .finish_non_exhaustive()
    }
}
