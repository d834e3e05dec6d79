//! What a compiler made of a module: the guilty pass alone if that is known, or else all of it.

use super::assembly::Assembly;
use crate::campaign::document::{Language, Part, Text};
use crate::campaign::finding::difference::unified;
use crate::campaign::finding::model::Finding;
use crate::campaign::finding::trail::{AFTER_PASS, BEFORE_PASS};
use crate::ir::words_from_bytes;
use crate::system::wording::counted;

/// A longer difference is folded away.
const MAX_LINES: usize = 24;

/// A module, after the name of its file.
pub type Named<'a> = (&'a str, &'a Assembly);

fn difference(modules: [Named; 2]) -> Option<Part> {
    let [before, after] = modules.map(|it| it.1.gist());
    let text = unified([(modules[0].0, &before), (modules[1].0, &after)]);
    let (lines, listing) = (
        text.lines().count(),
        Part::Listing(Language::Difference, text),
    );
    let title = format!("The difference, {}", counted(lines, "line"));
    match lines {
        0 => None,
        1..=MAX_LINES => Some(listing),
        _ => Some(Part::Folded(title, vec![listing])),
    }
}

impl Finding {
    /// `whole` is the module and the output, if they are to be compared.
    pub(super) fn changes(&self, whole: Option<[Named; 2]>) -> Vec<Part> {
        let trail = &self.record.trail;
        let kept = |name| {
            let file = trail.files.iter().find(|it| it.name == name)?;
            words_from_bytes(&file.bytes).ok()
        };
        let around_pass = kept(BEFORE_PASS)
            .zip(kept(AFTER_PASS))
            .and_then(|(before, after)| {
                let before = Assembly::of(&before)?;
                let after = before.successor(&after)?;
                Some((before, after))
            });
        let mut parts = Vec::from_iter(match around_pass {
            Some((before, after)) => difference([(BEFORE_PASS, &before), (AFTER_PASS, &after)]),
            None => whole.and_then(difference),
        });
        // A later pass may have turned its fault into another.
        if let Some(fault) = &trail.pass_fault
            && fault.class != self.fault().class
        {
            parts.push(Text::plain("Right after that pass, the fault is this:").into());
            parts.push(Part::Listing(Language::Plain, fault.to_string()));
        }
        let commands = self.commands_of_pass();
        if !commands.is_empty() {
            parts.push(Text::plain("The pass goes wrong by itself too:").into());
            parts.push(Part::Listing(Language::Shell, commands.join("\n")));
        }
        if !trail.files.is_empty() {
            let files =
                Text::plain("Kept in the folder: ").codes(trail.files.iter().map(|it| &it.name));
            parts.push(files.words(".").into());
        }
        let heading = match self.record.pass {
            Some(_) => "The pass",
            None => "What was made of it",
        };
        if !parts.is_empty() {
            parts.insert(0, Part::Heading(heading));
        }
        parts
    }
}
