//! A finding as Markdown, to paste into a bug tracker.

use super::difference::disassembly;
use super::evidence::{Evidence, Names, OF_REDUCED};
use super::model::{Finding, REDUCED, VARIANT};
use super::record::Repeatability;
use crate::judge::FaultClass;
use crate::system::wording::{counted, printable};

/// Of any one listing. A tracker refuses a report that is much longer.
const MAX_LINES: usize = 400;

/// A fence that nothing in the text can close.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn inline(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    match fence(&text, 1) {
        fence if fence.len() == 1 => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    let text = printable(text);
    let shown = Vec::from_iter(text.lines().take(MAX_LINES)).join("\n");
    let left = text.lines().count().saturating_sub(MAX_LINES);
    let rest = (left > 0).then(|| format!("\n\n({} more)", counted(left, "line")));
    format!(
        "{fence}{language}\n{shown}\n{fence}{}",
        rest.unwrap_or_default()
    )
}

impl Finding {
    /// The finding as Markdown, for a bug tracker. Making it starts no program.
    pub fn report(&self) -> String {
        let evidence = &Evidence::of_smallest(self);
        let mut parts = vec![
            format!("# {}", inline(&self.record.signature.to_string())),
            self.summary(),
            block("text", &evidence.fault.message),
        ];
        let tools = self
            .record
            .tools
            .iter()
            .map(|it| format!("- {}", inline(it)));
        parts.extend(["## Versions".into(), Vec::from_iter(tools).join("\n")]);
        parts.push("## To reproduce".into());
        parts.extend(self.reproduction(evidence));
        parts.extend(self.values(evidence));
        parts.extend(self.trail());
        if !self.case.sequence.is_empty() {
            parts.extend([
                "## Difference from the original".into(),
                format!(
                    "`{VARIANT}` is `original.spv` ({}) after {}, and must behave the same.",
                    inline(&self.case.name),
                    counted(self.case.sequence.len(), "step")
                ),
                block("diff", &self.difference().unified()),
                block("text", &self.case.sequence.to_string()),
            ]);
        }
        parts.join("\n\n") + "\n"
    }

    fn summary(&self) -> String {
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
        let who = fault.stage.as_deref().map_or("The consumer".into(), inline);
        let caveat = match self.record.repeatability {
            Repeatability::Confirmed => "",
            Repeatability::Flaky => " **Flaky:** it does not fail every time.",
            Repeatability::Unconfirmed => " It has not been run again or shrunk yet.",
        };
        let environment = self.case.original.environment();
        // An installed validator passed it when it was found, and is not asked again.
        let setup = &self.record.setup;
        let is_valid = setup.validator.is_some()
            || setup
                .conditions(None)
                .validator
                .validate(&self.variant, environment)
                .is_ok();
        let validity = if is_valid { "valid" } else { "**not** valid" };
        format!("{who} {what} a module that is {validity} for `{environment}`.{caveat}")
    }

    fn reproduction(&self, evidence: &Evidence) -> Vec<String> {
        let (name, words) = self.smallest();
        let (major, minor) = self.case.original.version();
        let mut commands = vec![format!(
            "spirv-as --preserve-numeric-ids --target-env spv{major}.{minor} {name}asm -o {name}"
        )];
        commands.extend(self.commands(evidence));
        let mut parts = vec![
            format!("Use `{name}`, or save this as `{name}asm`:"),
            block("text", &disassembly(words)),
            block("sh", &commands.join("\n")),
        ];
        if commands.len() == 1 && self.record.fault.device.is_some() {
            parts.push("Then make a compute pipeline of it, and dispatch it.".into());
        }
        parts
    }

    /// The guilty pass, and the files of the stages.
    fn trail(&self) -> Vec<String> {
        let (trail, mut parts) = (&self.record.trail, Vec::new());
        if let (Some(pass), Some(fault)) = (&self.record.pass, &trail.pass_fault) {
            parts.push(format!("The first pass to go wrong is {}:", inline(pass)));
            parts.push(block("text", &fault.to_string()));
        }
        let commands = self.commands_of_pass();
        if !commands.is_empty() {
            parts.extend([
                "It does so alone:".into(),
                block("sh", &commands.join("\n")),
            ]);
        }
        let files = Vec::from_iter(trail.files.iter().map(|it| inline(&it.name)));
        if !files.is_empty() {
            parts.insert(0, "## Where it goes wrong".into());
            parts.push(format!(
                "Kept from that module's run: {}.",
                files.join(", ")
            ));
        }
        parts
    }

    /// For a wrong result, the lines in which the two sets of values differ.
    fn values(&self, evidence: &Evidence) -> Vec<String> {
        let (Some(expected), Some(actual)) = (&evidence.expected, &evidence.actual) else {
            return Vec::new();
        };
        let Names {
            inputs,
            amber,
            output,
            ..
        } = evidence.names;
        let module = match evidence.names.inputs == OF_REDUCED.inputs {
            true => REDUCED,
            false => VARIANT,
        };
        let lines = similar::TextDiff::from_lines(expected, actual);
        let changed = lines
            .unified_diff()
            .context_radius(0)
            .header(evidence.names.expected, evidence.names.actual)
            .to_string();
        let device = self.record.fault.device.as_deref().map(inline);
        let amber = evidence.amber.as_ref().map_or(String::new(), |_| {
            format!(" `{amber}` runs the same for Amber.")
        });
        vec![
            "## Values".into(),
            format!(
                "Of `{module}` on the inputs in `{inputs}`, as computed by {}.{amber} Values that depend on rounding may differ too.",
                device.unwrap_or(format!("an interpreter from the output, `{output}`"))
            ),
            block("diff", &changed),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(block("", "a\n```\n<b>"), "````\na\n```\n<b>\n````");
        assert_eq!(inline("`a`\n# b"), "`` `a` # b ``");
    }
}
