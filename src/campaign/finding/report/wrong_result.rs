//! What a report says of a wrong result: the inputs, the values that differ, and where they begin to.

use super::assembly::Assembly;
use super::numbers::{lanes_of, listed, with_bits};
use super::outputs::{Output, outputs};
use crate::campaign::document::{Language, Part, Text};
use crate::campaign::finding::evidence::Evidence;
use crate::interpret::{Trace, Value};
use crate::ir::{Id, Module, Op, Opcode, StorageClass, Type, op};
use crate::system::wording::counted;

/// Of the table of values. The finding's files hold them all.
const MAX_ROWS: usize = 8;
/// Longer inputs are folded away.
const MAX_INPUT_LINES: usize = 16;

/// The right values of a module's results, on the inputs that show its fault.
pub struct RightValues<'a> {
    pub assembly: &'a Assembly,
    pub trace: Trace,
}

impl RightValues<'_> {
    pub fn of(&self, id: Id) -> Option<Vec<Value>> {
        let module = &self.assembly.module;
        lanes_of(module, module.type_of(id)?, self.trace.held(id)?)
    }
}

pub fn inputs(evidence: &Evidence) -> Vec<Part> {
    let Some(text) = &evidence.inputs else {
        return Vec::new();
    };
    let is_preamble = |it: &&str| it.is_empty() || it.starts_with('#') || it.starts_with("format");
    let lines = Vec::from_iter(text.lines().skip_while(is_preamble));
    let is_input = |it: &&str| it.starts_with(' ') && !it.trim_start().starts_with("seed");
    if !lines.iter().any(is_input) {
        return Vec::new();
    }
    let listing = Part::Listing(Language::Plain, lines.join("\n"));
    let file = evidence.names.inputs;
    let shown = match lines.len() {
        0..=MAX_INPUT_LINES => listing,
        count => Part::Folded(format!("{file}, {}", counted(count, "line")), vec![listing]),
    };
    vec![Part::Heading("Inputs"), shown]
}

/// Empty for any other fault.
pub fn outputs_of(evidence: &Evidence) -> Vec<Output> {
    let both = evidence.expected.as_ref().zip(evidence.actual.as_ref());
    both.map_or(Vec::new(), |(expected, got)| outputs(expected, got))
}

pub fn values(evidence: &Evidence, outputs: &[Output]) -> Vec<Part> {
    let (fault, names) = (evidence.fault, evidence.names);
    let differing = Vec::from_iter(outputs.iter().filter(|it| it.differs()));
    let row = |it: &&Output| Vec::from([&it.place, &it.expected, &it.got].map(Text::quoted));
    let head = Vec::from(["Where", "Expected", "Got"].map(Text::plain));
    let rows = [head]
        .into_iter()
        .chain(differing.iter().take(MAX_ROWS).map(row));
    let mut parts = vec![Part::Heading("Expected and got")];
    parts.extend((!differing.is_empty()).then(|| Part::Table(rows.collect())));
    // Others may differ within their rounding, and the message names one that may not.
    let is_said = matches!(differing[..], [Output { expected, got, .. }]
        if fault.message.contains(&format!(" is {expected} in the "))
            && fault.message.contains(&format!(" and {got} ")));
    parts.extend((!is_said).then(|| Part::Listing(Language::Plain, fault.message.clone())));
    let mut source = match differing.len().saturating_sub(MAX_ROWS) {
        0 => Text::default(),
        left => Text::plain(format!("{left} more are in "))
            .code(names.expected)
            .words(" and ")
            .code(names.actual)
            .words(". "),
    };
    source = match &fault.device {
        Some(device) => source
            .words("An interpreter computed what is expected, and ")
            .code(device)
            .words(" what was got."),
        None => source
            .words("An interpreter ran the module and the compiler's output, ")
            .code(names.output)
            .words("."),
    };
    if evidence.amber.is_some() {
        source = source
            .words(" ")
            .code(names.amber)
            .words(" is the test for Amber.");
    }
    parts.push(source.into());
    parts
}

/// The value that a module stores, if that is all that it writes where it can be seen.
fn only_stored(module: &Module) -> Option<Id> {
    use StorageClass::{Function, Private, Workgroup};
    let is_inner = |pointer| {
        matches!(
            module.ty_of(pointer),
            Type::Pointer {
                storage: Function | Private | Workgroup,
                ..
            }
        )
    };
    let mut writes = module.arena().filter(|&inst| {
        let opcode = module.opcode(inst);
        opcode.is(op::WRITES) && !is_inner(module.id_at(inst, 0))
    });
    let store = writes.next().filter(|&it| module.opcode(it) == Op::Store)?;
    writes.next().is_none().then(|| module.id_at(store, 1))
}

/// The instruction that the cause is named after, with its operands.
pub fn culprit(
    id: Id,
    right: &RightValues,
    outputs: &[Output],
    output: Option<&Assembly>,
) -> Option<Vec<Part>> {
    let (assembly, module) = (right.assembly, &right.assembly.module);
    let row = |name, value: String| vec![name, Text::quoted(value)];
    let mut rows = vec![vec![Text::default(), Text::plain("Value")]];
    let mut operands = Vec::new();
    for (_, operand) in module.id_operands(module.def(id)?) {
        if let Some(value) = right.of(operand).filter(|_| !operands.contains(&operand)) {
            rows.push(row(Text::quoted(assembly.name(operand)), with_bits(&value)));
            operands.push(operand);
        }
    }
    let is_stored = only_stored(module) == Some(id);
    if let Some(value) = right.of(id) {
        rows.push(row(Text::plain("Right result"), with_bits(&value)));
        // Only where the output is this very value does it tell what was computed for it.
        let expected = outputs.iter().map(|it| it.expected.clone());
        if is_stored && expected.eq(value.iter().map(Value::to_string)) {
            let got = Vec::from_iter(outputs.iter().map(|it| &it.got));
            rows.push(row(Text::plain("Got"), listed(&got)));
        }
    }
    let mut parts = vec![
        Part::Heading("The instruction at fault"),
        Part::Listing(Language::Assembly, assembly.definition(id)?.into()),
    ];
    parts.extend((rows.len() > 1).then_some(Part::Table(rows)));
    let in_its_place = output.filter(|_| is_stored).and_then(|output| {
        let stored = only_stored(&output.module)?;
        // A translator copies its outputs out of variables of its own.
        (output.module.opcode_of(stored)? != Op::Load).then(|| output.definition(stored))?
    });
    let in_its_place = in_its_place.filter(|&it| Some(it) != assembly.definition(id));
    parts.extend(in_its_place.map(|it| {
        Text::plain("In its place the output has ")
            .code(it)
            .words(".")
            .into()
    }));
    Some(parts)
}
