//! One program of a command line, and which of them a fault can be laid on.

use std::ffi::OsString;
use std::path::Path;

use super::placeholder::{MODULE_EXTENSION, Piece, pieces};
use crate::judge::{Fault, FaultClass};
use crate::system::os_text::unescape;

/// One command, with the names of the files that it reads and writes.
pub struct Stage<'a> {
    pub typed: &'a [String],
    /// From 1.
    pub number: usize,
    pub name: String,
    pub input: String,
    pub output: Option<String>,
}

fn program_of(words: &[String]) -> String {
    let name = Path::new(&words[0]).file_name().unwrap_or_default();
    name.display().to_string()
}

impl<'a> Stage<'a> {
    /// The stage with this number, among `count`.
    pub(super) fn new(typed: &'a [String], number: usize, count: usize, input: &str) -> Self {
        let program = program_of(typed);
        let (name, stem) = match count {
            1 => (program, "out".to_owned()),
            _ => (
                format!("stage {number} ({program})"),
                format!("out{number}"),
            ),
        };
        let mut pieces = typed.iter().flat_map(|it| pieces(it));
        let output = pieces.find_map(|piece| match piece {
            Piece::Output { extension } => Some(format!("{stem}.{extension}")),
            _ => None,
        });
        Self {
            typed,
            number,
            name,
            input: input.to_owned(),
            output,
        }
    }

    /// The words to run, with its files in `folder`. Without `{}`, the input comes last.
    pub fn words(&self, folder: &Path) -> Vec<OsString> {
        let mut names_input = false;
        let mut words = Vec::from_iter(self.typed.iter().map(|word| {
            let mut filled = OsString::new();
            for piece in pieces(word) {
                names_input |= matches!(piece, Piece::Input);
                match piece {
                    Piece::Text(text) => filled.push(unescape(text)),
                    Piece::Input => filled.push(folder.join(&self.input)),
                    Piece::Output { .. } => {
                        filled.push(folder.join(self.output.as_deref().unwrap_or("")))
                    }
                }
            }
            filled
        }));
        if !names_input {
            words.push(folder.join(&self.input).into());
        }
        words
    }

    /// Of the file that it writes.
    pub fn extension(&self) -> Option<&str> {
        Some(self.output.as_deref()?.rsplit_once('.')?.1)
    }

    /// The name of the SPIR-V module that it writes.
    pub fn module(&self) -> Option<&str> {
        self.output
            .as_deref()
            .filter(|_| self.extension() == Some(MODULE_EXTENSION))
    }

    /// Whether a fault's `stage` names this one alone, or as the last of several.
    pub(super) fn is_last_in(&self, name: &str) -> bool {
        let numbers = name.split(" (").next().unwrap_or_default();
        self.name == name
            || numbers.starts_with("stages ") && numbers.ends_with(&format!(" {}", self.number))
    }
}

/// The stages that may have caused a fault that showed in the last of `ran`.
///
/// Text is never judged, so whoever wrote it stays under suspicion for what comes of it. So does
/// the writer of a module that was not judged right: `is_cleared` tells which were.
pub fn suspects<'s, 'a>(
    ran: &'s [Stage<'a>],
    fault: &Fault,
    is_cleared: impl Fn(&Stage) -> bool,
) -> Vec<&'s Stage<'a>> {
    let Some((last, earlier)) = ran.split_last() else {
        return Vec::new();
    };
    let may_be_handed_on = match fault.class {
        FaultClass::Rejection | FaultClass::WrongResult => true,
        FaultClass::InvalidOutput => !fault.output.is_empty(),
        // No input excuses these.
        FaultClass::Crash | FaultClass::Hang | FaultClass::OutOfMemory | FaultClass::Flood => false,
    };
    let writers = earlier.iter().rev().filter(|it| it.output.is_some());
    let mut suspects = Vec::from_iter(writers.take_while(|it| may_be_handed_on && !is_cleared(it)));
    suspects.reverse();
    suspects.push(last);
    suspects
}

/// Names them in the fault, and says why if there are several.
pub fn lay_on(suspects: &[&Stage], fault: &mut Fault) {
    let [earlier @ .., writer, last] = suspects else {
        fault.stage = suspects.first().map(|it| it.name.clone());
        return;
    };
    let numbers = Vec::from_iter(
        earlier
            .iter()
            .chain([writer])
            .map(|it| it.number.to_string()),
    );
    let programs = Vec::from_iter(suspects.iter().map(|it| program_of(it.typed)));
    let (numbers, programs) = (numbers.join(", "), programs.join(", "));
    fault.stage = Some(format!("stages {numbers} and {} ({programs})", last.number));
    let (last, writer) = (&last.name, &writer.name);
    let note = match fault.class {
        FaultClass::Rejection => format!(
            "\nnote: {last} refused what {writer} wrote, which nothing else has judged: either may be at fault"
        ),
        _ => format!(
            "\nnote: this showed after {last}, but what {writer} wrote could not be judged: either may be at fault"
        ),
    };
    fault.message += &note;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_laid_on_each_writer_since_the_last_module() {
        let commands = ["a {out}", "b {out.x}", "check", "d {out.y}", "e {out}"];
        let commands = commands.map(|it| Vec::from_iter(it.split(' ').map(String::from)));
        let stages = commands.iter().zip(1..);
        let stages = Vec::from_iter(stages.map(|(words, number)| Stage::new(words, number, 5, "")));
        let named = |count: usize, class| {
            let mut fault = Fault::new(class, "no");
            let alone = fault.signature(&Default::default());
            let suspects = suspects(&stages[..count], &fault, |it| it.module().is_some());
            lay_on(&suspects, &mut fault);
            assert_eq!(fault.message.contains("either"), suspects.len() > 1);
            assert_eq!(fault.signature(&Default::default()), alone);
            let name = fault.stage.clone().unwrap();
            let last = stages.iter().position(|it| it.is_last_in(&name));
            assert_eq!(last, Some(count - 1));
            name
        };
        assert_eq!(
            named(5, FaultClass::WrongResult),
            "stages 2, 4 and 5 (b, d, e)"
        );
        assert_eq!(named(3, FaultClass::Rejection), "stages 2 and 3 (b, check)");
        assert_eq!(named(2, FaultClass::Rejection), "stage 2 (b)");
        assert_eq!(named(5, FaultClass::Crash), "stage 5 (e)");
        // It wrote nothing.
        assert_eq!(named(5, FaultClass::InvalidOutput), "stage 5 (e)");
    }
}
