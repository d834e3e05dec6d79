//! The line of text by which findings are grouped and listed.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::fault::{Fault, FaultClass, IT_SAID};
use super::message;
use crate::module::{Kind, Sequence};
use crate::system::wording::printable;

/// One line that names a cause: its class, perhaps the pass or stage, and the message or the shape
/// of code that it goes by. See [`Fault::signature`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Signature(String);

/// Reads a line as a known list or a finding holds it.
impl From<String> for Signature {
    fn from(line: String) -> Self {
        Self::from_line(&line)
    }
}

impl Signature {
    /// A signature by a rule of your own.
    pub fn new(class: FaultClass, detail: &str) -> Self {
        Self::from_line(&format!("{class}: {detail}"))
    }

    /// Parts a crash's signal from its trigger.
    pub(super) const ON: &str = " on ";

    /// The class, the place and the detail of `CLASS in PLACE: DETAIL`.
    fn parts(&self) -> (&str, Option<&str>, &str) {
        let (head, detail) = self.0.split_once(": ").unwrap_or(("", &self.0));
        match head.split_once(" in ") {
            Some((class, place)) => (class, Some(place), detail),
            None => (head, None, detail),
        }
    }

    pub(crate) fn class(&self) -> Option<FaultClass> {
        let mut classes = FaultClass::ALL.into_iter();
        classes.find(|it| it.to_string() == self.parts().0)
    }

    pub(crate) fn is_of(&self, class: FaultClass) -> bool {
        self.class() == Some(class)
    }

    /// The pass or stage.
    pub(crate) fn place(&self) -> Option<&str> {
        self.parts().1
    }

    pub(crate) fn pass(&self) -> Option<&str> {
        self.place().filter(|_| self.stages().next().is_none())
    }

    /// The number and the program of each stage in a place such as `stages 1 and 2 (a, b)`.
    pub(crate) fn stages(&self) -> impl Iterator<Item = (&str, &str)> {
        let lists = (self.place()).and_then(|it| it.strip_suffix(')')?.split_once(" ("));
        let (numbers, programs) = lists.unwrap_or_default();
        let numbers = numbers.split(|it: char| !it.is_ascii_digit());
        (numbers.filter(|it| !it.is_empty())).zip(programs.split(", "))
    }

    pub(crate) fn detail(&self) -> &str {
        self.parts().2
    }

    pub(crate) fn placed(self, place: Option<&str>) -> Self {
        let ((class, _, detail), Some(place)) = (self.parts(), place) else {
            return self;
        };
        Self::from_line(&format!("{class} in {}: {detail}", place.replace(':', " ")))
    }

    pub(super) fn from_line(line: &str) -> Self {
        Self(printable(
            &Vec::from_iter(line.split_whitespace()).join(" "),
        ))
    }

    fn of(fault: &Fault, sequence: &Sequence) -> Self {
        let detail = match fault.class {
            FaultClass::WrongResult => leading_kinds(sequence),
            // What a program had printed when it was stopped says nothing of the cause.
            FaultClass::Hang | FaultClass::OutOfMemory | FaultClass::Flood => String::new(),
            FaultClass::Crash => {
                message::crash_site(&fault.message).unwrap_or_else(|| message::gist(&fault.message))
            }
            FaultClass::Rejection | FaultClass::InvalidOutput => message::gist(&fault.message),
        };
        match (detail.is_empty(), &fault.stage) {
            (true, Some(stage)) => Self::new(fault.class, &format!("in {stage}")),
            (true, None) => Self::new(fault.class, "no message"),
            (false, _) => Self::new(fault.class, &detail),
        }
    }
}

impl Fault {
    /// What a fault goes by before its module is reduced. `sequence` made the module.
    ///
    /// A crash goes by its site, and an error by its message without warnings, names and numbers.
    /// A wrong result has neither. A campaign names it by what is left once it is reduced, and one
    /// that cannot be reduced goes by the kinds in `sequence`, which should be shrunk.
    pub fn signature(&self, sequence: &Sequence) -> Signature {
        Signature::of(self, sequence)
    }

    /// Whether nothing but its module can tell it from another fault of its class.
    pub(crate) fn is_nameless(&self) -> bool {
        match self.class {
            // Vulkan's codes say nothing of a cause, and a driver may say no more than that.
            FaultClass::Crash | FaultClass::Rejection if self.device.is_some() => {
                !self.message.contains(IT_SAID)
            }
            FaultClass::Crash => {
                let gist = message::gist(&self.message);
                let signal = gist.strip_prefix("killed by ");
                message::crash_site(&self.message).is_none()
                    && signal.is_some_and(|it| !it.contains(' '))
            }
            class => class == FaultClass::WrongResult,
        }
    }

    /// A consumer's own check may hold any module to the meaning of the original.
    pub(crate) fn is_reducible(&self) -> bool {
        self.class != FaultClass::WrongResult || self.inputs.is_some()
    }

    /// Whether two faults look alike whatever sequences led to them: what shrinking must hold.
    pub fn resembles(&self, other: &Self) -> bool {
        let no_steps = Sequence::default();
        self.signature(&no_steps) == other.signature(&no_steps)
            && (self.class != FaultClass::WrongResult || self.stage == other.stage)
    }

    /// Whether a fault of another version of the consumer is this one. A crash may have moved
    /// within its file.
    pub(crate) fn recurs_as(&self, later: &Self) -> bool {
        let moved = || {
            let gist = |it: &Self| message::crash_gist(&it.message);
            gist(self).is_some() && gist(self) == gist(later)
        };
        self.resembles(later) || self.class == later.class && moved()
    }
}

/// The kinds of a sequence, without those that only prepare for others, unless that leaves none.
fn leading_kinds(sequence: &Sequence) -> String {
    let all = BTreeSet::from_iter(sequence.steps().iter().map(|step| step.kind()));
    let names = |keep: fn(Kind) -> bool| {
        let kept = all.iter().filter(|kind| keep(**kind));
        Vec::from_iter(BTreeSet::from_iter(kept.map(|kind| kind.name()))).join(", ")
    };
    [names(|kind| !only_prepares(kind)), names(|_| true)]
        .into_iter()
        .find(|names| !names.is_empty())
        .unwrap_or_else(|| "the original itself".to_owned())
}

fn only_prepares(kind: Kind) -> bool {
    kind.family() == "declarations"
        || matches!(
            kind,
            Kind::SplitBlock
                | Kind::AddLoopPreheader
                | Kind::AddEarlyTerminatorWrapper
                | Kind::AddFunction
                | Kind::AddRunTimeSource
                | Kind::ComputeDataSynonymFactClosure
                | Kind::RecordSynonymousConstants
                | Kind::ReplaceIdWithSynonym
        )
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::wire;

    #[test]
    fn a_wrong_result_goes_by_its_leading_kinds_and_always_has_a_group() {
        let signature = |steps: &[wire::Step]| {
            let fault = Fault::new(FaultClass::WrongResult, "x is 1 and 2");
            fault.signature(&Sequence::new(steps.to_vec())).to_string()
        };
        let steps = [
            wire::AddTypeBoolean::default().into(),
            wire::SplitBlock::default().into(),
            wire::MoveBlockDown::default().into(),
            wire::AddDeadBreak::default().into(),
            wire::MoveBlockDown::default().into(),
        ];
        assert_eq!(
            signature(&steps),
            "wrong result: add_dead_break, move_block_down"
        );
        assert_eq!(
            signature(&steps[..2]),
            "wrong result: add_type_boolean, split_block"
        );
        assert_eq!(signature(&[]), "wrong result: the original itself");
    }

    #[test]
    fn a_driver_s_failure_has_a_name_only_if_the_driver_said_something() {
        let is_nameless = |class, message: &str| {
            let mut fault = Fault::new(class, message);
            fault.device = Some("a device".into());
            fault.is_nameless()
        };
        let crash = "the driver crashed while compiling the shader (signal: 6 (SIGABRT))";
        assert!(is_nameless(FaultClass::Crash, crash));
        assert!(!is_nameless(
            FaultClass::Crash,
            &format!("{crash}{IT_SAID}LLVM ERROR")
        ));
        assert!(is_nameless(
            FaultClass::Rejection,
            "the driver failed: VK_ERROR_UNKNOWN"
        ));
    }

    #[test]
    fn a_crash_that_moved_within_its_file_recurs_under_another_signature() {
        let crash = |text| Fault::crash_in(text).unwrap();
        let old = crash("panicked at src/a.rs:1:1:\nindex 3 is out of range");
        let moved = crash("panicked at src/a.rs:9:1:\nindex 4 is out of range");
        assert!(!old.resembles(&moved) && old.recurs_as(&moved));
        assert!(!old.recurs_as(&crash("panicked at src/a.rs:9:1:\nunreachable")));
        assert!(old.resembles(&crash("panicked at src/a.rs:1:1:\nother words")));
    }
}
