//! A finding as a report that a compiler's maintainer reads in a minute.
//!
//! It leads with what is wrong in the compiler. How we came upon that is of no use in fixing it,
//! so it comes last, folded away.

mod assembly;
mod changes;
mod names;
mod numbers;
mod outputs;
#[cfg(test)]
mod tests;
mod wrong_result;

use assembly::Assembly;
use numbers::with_bits;
use wrong_result::RightValues;

use super::difference::{disassembly, unified};
use super::evidence::Evidence;
use super::model::{Finding, REDUCED, VARIANT};
use super::record::Repeatability;
use crate::campaign::document::{Language, POINTER, Part, Text, markdown};
use crate::ir::Id;
use crate::judge::FaultClass;
use crate::judge::reduce::{has_compact_ids, instruction_count};
use crate::module::validate::version_of;
use crate::system::wording::counted;

impl Finding {
    /// The finding as Markdown, for a bug tracker. Making it starts no program.
    pub fn report(&self) -> String {
        let title = Part::Title(Text::quoted(&self.record.signature));
        markdown(&[vec![title], self.account()].concat())
    }

    /// The report below its title.
    pub(in crate::campaign) fn account(&self) -> Vec<Part> {
        let (evidence, (name, words)) = (&Evidence::of_smallest(self), self.smallest());
        let is_reduced = name == REDUCED || self.record.is_irreducible;
        let assembly = is_reduced.then(|| Assembly::of(words)).flatten();
        let run = evidence.run.as_ref().filter(|_| evidence.module == words);
        let right = assembly
            .as_ref()
            .zip(run)
            .map(|(assembly, run)| RightValues {
                assembly,
                trace: run.baseline.trace(run.shader.program()),
            });
        let output = right
            .as_ref()
            .and_then(|it| it.assembly.successor(&evidence.fault.output));
        let outputs = wrong_result::outputs_of(evidence);

        let mut parts = vec![self.headline().into()];
        let has_values = run.is_some() && evidence.actual.is_some();
        if !has_values {
            parts.extend(self.message(&evidence.fault.message, assembly.is_some()));
        }
        parts.extend(self.module(assembly.as_ref(), right.as_ref()));
        parts.extend(wrong_result::inputs(evidence));
        if has_values {
            parts.extend(wrong_result::values(evidence, &outputs));
        }
        if let Some((id, right)) = self.record.culprit.zip(right.as_ref()) {
            let culprit = wrong_result::culprit(Id(id), right, &outputs, output.as_ref());
            parts.extend(culprit.unwrap_or_default());
        }
        let whole = assembly.as_ref().zip(output.as_ref());
        parts.extend(self.changes(whole.map(|it| [(name, it.0), (evidence.names.output, it.1)])));
        parts.extend(self.reproduction(evidence));
        parts.extend(self.history());
        parts
    }

    fn headline(&self) -> Text {
        let fault = &self.record.fault;
        let what = match fault.class {
            FaultClass::Crash => "crashes on",
            FaultClass::Hang => "does not finish with",
            FaultClass::OutOfMemory => "runs out of memory on",
            FaultClass::Rejection => "rejects",
            FaultClass::InvalidOutput => "writes invalid output for",
            FaultClass::WrongResult => "changes the meaning of",
            FaultClass::Flood => "writes without end for",
        };
        let who = fault.stage.as_ref().or(fault.device.as_ref());
        let who = who.map_or(Text::plain("The consumer"), Text::quoted);
        let environment = self.case.original.environment();
        // An installed validator passed it when it was found, and is not asked again.
        let setup = &self.record.setup;
        let is_valid = setup.validator.is_some()
            || (setup.conditions(None).validator)
                .validate(self.smallest().1, environment)
                .is_ok();
        let text = who.words(format!(" {what} a module that is "));
        let text = if is_valid {
            text
        } else {
            text.strong("not").words(" ")
        };
        let text = text.words("valid for ").code(environment).words(".");
        let text = match &self.record.pass {
            Some(pass) => text
                .words(" The first pass to go wrong is ")
                .code(pass)
                .words("."),
            None => text,
        };
        match self.record.repeatability {
            Repeatability::Confirmed => text,
            Repeatability::Flaky => {
                (text.words(" ").strong("Flaky:")).words(" it does not fail every time.")
            }
            Repeatability::Unconfirmed => text.words(" It has not been run again or shrunk yet."),
        }
    }

    /// What the consumer said, unless the title has said it all.
    fn message(&self, message: &str, shows_reduced: bool) -> Vec<Part> {
        if self.record.signature.to_string().ends_with(message.trim()) {
            return Vec::new();
        }
        let listing = Part::Listing(Language::Plain, message.into());
        let source = Text::plain("That is from the run of ")
            .code(VARIANT)
            .words(".");
        let names_ids = shows_reduced && message.contains('%');
        Vec::from_iter(
            [listing]
                .into_iter()
                .chain(names_ids.then(|| source.into())),
        )
    }

    /// Only a reduced module has `assembly`. A variant keeps its numbers, which the steps, the
    /// difference and the consumer's message go by.
    fn module(&self, assembly: Option<&Assembly>, right: Option<&RightValues>) -> Vec<Part> {
        let (name, words) = self.smallest();
        let size = counted(instruction_count(words), "instruction");
        let about = Text::quoted(name).words(format!(" has {size}."));
        let mut parts = vec![Part::Heading("The module")];
        match assembly {
            Some(assembly) => {
                let culprit = self.record.culprit.map(Id);
                let comment = |id| {
                    let value = right.filter(|_| !assembly.module.is_constant(id));
                    let value = value.and_then(|it| it.of(id)).map(|it| with_bits(&it));
                    let pointer = (Some(id) == culprit).then(|| format!("{POINTER} at fault"));
                    let both = Vec::from_iter(value.into_iter().chain(pointer));
                    (!both.is_empty()).then(|| both.join("  "))
                };
                let values = right.map_or("", |_| {
                    " A comment gives the right value: the last, in the first invocation that has one."
                });
                parts.extend([
                    about
                        .words(" Routine declarations are left out here.")
                        .words(values)
                        .into(),
                    Part::Listing(Language::Assembly, assembly.excerpt(culprit, comment)),
                ]);
            }
            None => parts.push(about.words(" It has not been reduced.").into()),
        }
        // Names give the ids other numbers, and a failure may hang on those.
        let (text, flag) = match assembly.filter(|_| has_compact_ids(words)) {
            Some(assembly) => (assembly.whole(), ""),
            None => (disassembly(words), " --preserve-numeric-ids"),
        };
        let (major, minor) = version_of(words).unwrap_or(self.case.original.version());
        let command = format!("spirv-as{flag} --target-env spv{major}.{minor} {name}asm -o {name}");
        parts.push(Part::Folded(
            format!("All of it, as {name}asm"),
            vec![
                Part::Listing(Language::Assembly, text),
                Part::Listing(Language::Shell, command),
            ],
        ));
        parts
    }

    fn reproduction(&self, evidence: &Evidence) -> Vec<Part> {
        let how = match self.commands(evidence) {
            commands if !commands.is_empty() => Part::Listing(Language::Shell, commands.join("\n")),
            _ => Text::plain("Give the module to the consumer.").into(),
        };
        let tools = Text::plain("Versions: ").codes(&self.record.tools);
        vec![Part::Heading("To reproduce"), how, tools.words(".").into()]
    }

    fn history(&self) -> Vec<Part> {
        let (case, heading) = (&self.case, Part::Heading("How it was found"));
        let original = Text::quoted("original.spv")
            .words(" (")
            .code(&case.name)
            .words(")");
        if case.sequence.is_empty() {
            return vec![heading, original.words(" fails as it is.").into()];
        }
        let steps = counted(case.sequence.len(), "step");
        let about = (original.words(" becomes ").code(VARIANT))
            .words(format!(" by {steps} that must not change what it does."));
        let texts = [&case.original.to_words(), &self.variant].map(|it| disassembly(it));
        let difference = unified([("original.spv", &texts[0]), (VARIANT, &texts[1])]);
        let details = vec![
            Part::Listing(Language::Plain, case.sequence.to_string()),
            Part::Listing(Language::Difference, difference),
        ];
        vec![
            heading,
            about.into(),
            Part::Folded("The steps, and the difference".into(), details),
        ]
    }
}
