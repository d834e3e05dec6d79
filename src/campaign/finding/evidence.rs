//! What shows a wrong result. Working it out takes a run of the interpreter.

use super::model::{Finding, REDUCED};
use crate::consumer::trial::stand_in;
use crate::ir::bytes_from_words;
use crate::judge::{Agreement, Fault, FaultClass, Inputs, Run};
use crate::module::Shader;

/// The names of the files that show what is wrong with one module.
pub struct Names {
    pub inputs: &'static str,
    pub expected: &'static str,
    pub actual: &'static str,
    pub amber: &'static str,
    pub output: &'static str,
}

pub const OF_VARIANT: Names = Names {
    inputs: Inputs::FILE,
    expected: "expected.txt",
    actual: "actual.txt",
    amber: "test.amber",
    output: "output.spv",
};

pub const OF_REDUCED: Names = Names {
    inputs: "reduced-inputs.txt",
    expected: "reduced-expected.txt",
    actual: "reduced-actual.txt",
    amber: "reduced.amber",
    output: "reduced-output.spv",
};

impl Names {
    pub fn all(&self) -> [&'static str; 5] {
        [
            self.inputs,
            self.expected,
            self.actual,
            self.amber,
            self.output,
        ]
    }
}

/// The texts are absent for any other fault, but for the inputs on which a device failed.
pub struct Evidence<'a> {
    pub module: &'a [u32],
    pub fault: &'a Fault,
    pub names: &'static Names,
    pub inputs: Option<String>,
    /// The module's, on those inputs.
    pub run: Option<Run>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub amber: Option<String>,
    /// What Amber needs on its command line for that script.
    pub amber_flags: Vec<String>,
}

impl<'a> Evidence<'a> {
    /// Of the variant.
    pub fn of(finding: &'a Finding) -> Self {
        let (original, fault) = (&finding.case.original, &finding.record.fault);
        Self::new(original, &finding.variant, fault, &OF_VARIANT)
    }

    /// Of the reduced module, if that has a wrong result.
    pub fn of_reduced(finding: &'a Finding) -> Option<Self> {
        let fault = finding.record.reduced_fault.as_ref()?;
        let (original, module) = (
            finding.case.without_facts().original,
            finding.reduced.as_ref()?,
        );
        Some(Self::new(&original, module, fault, &OF_REDUCED))
    }

    /// Of the module that a report shows.
    pub fn of_smallest(finding: &'a Finding) -> Self {
        let reduced = (finding.smallest().0 == REDUCED).then(|| Self::of_reduced(finding));
        reduced.flatten().unwrap_or_else(|| Self::of(finding))
    }

    fn new(original: &Shader, module: &'a [u32], fault: &'a Fault, names: &'static Names) -> Self {
        let shader = |words| stand_in(original, words).ok();
        let inputs = fault.inputs.as_ref();
        let mut evidence = Self {
            module,
            fault,
            names,
            run: None,
            inputs: inputs.map(Inputs::to_string),
            expected: None,
            actual: None,
            amber: None,
            amber_flags: Vec::new(),
        };
        let wrong = inputs.filter(|_| fault.class == FaultClass::WrongResult);
        if let Some((given, module)) = wrong.and_then(|it| Some((it, shader(module)?))) {
            let run = Run::with_inputs(&module, given, Agreement::Refinement);
            // A compiler's output fails on any device. Without one, the device itself is at fault.
            let at_fault = shader(&fault.output).unwrap_or(module);
            (evidence.expected, evidence.actual) = (Some(run.to_string()), fault.actual.clone());
            evidence.amber = run.to_amber(&at_fault);
            evidence.amber_flags = Run::amber_flags(&at_fault).into();
            evidence.run = Some(run);
        }
        evidence
    }

    pub fn into_files(self) -> impl Iterator<Item = (&'static str, Option<Vec<u8>>)> {
        let texts = [self.inputs, self.expected, self.actual, self.amber];
        let output = &self.fault.output;
        let output = (!output.is_empty()).then(|| bytes_from_words(output));
        let contents = texts.into_iter().map(|it| it.map(String::into_bytes));
        self.names.all().into_iter().zip(contents.chain([output]))
    }
}
