//! What shows a wrong result. Working it out takes a run of the interpreter.

use spirv_morph::{Agreement, Run};

use super::Finding;
use crate::subject::stand_in;

/// All is absent for any other fault.
#[derive(Default)]
pub struct Evidence {
    pub inputs: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub amber: Option<String>,
}

impl Evidence {
    pub fn of(finding: &Finding) -> Self {
        let fault = &finding.record.fault;
        let shader = |words| stand_in(&finding.case.original, words).ok();
        let Some((seed, variant)) = fault
            .seed
            .and_then(|it| Some((it, shader(&finding.variant)?)))
        else {
            return Self::default();
        };
        let run = Run::new(&variant, seed, Agreement::Refinement);
        // A compiler's output fails on any device. Without one, the device itself is at fault.
        let at_fault = shader(&fault.output).unwrap_or(variant);
        Self {
            inputs: Some(run.inputs()),
            expected: Some(run.to_string()),
            actual: fault.actual.clone(),
            amber: run.to_amber(&at_fault),
        }
    }

    pub fn into_files(self) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
        let files = [
            ("inputs.txt", self.inputs),
            ("expected.txt", self.expected),
            ("actual.txt", self.actual),
            ("test.amber", self.amber),
        ];
        files
            .into_iter()
            .filter_map(|(name, text)| Some((name, text?.into_bytes())))
    }
}
