//! What a finding consists of.

use super::record::{FORMAT, Record, Repeatability, Setup};
use crate::consumer::pipeline::Pipeline;
use crate::consumer::subject::Subject;
use crate::consumer::trial::{Sets, Specimen};
use crate::engine::Replayer;
use crate::judge::panics::catch;
use crate::judge::{Case, Fault, Inputs, Signature};

pub const VARIANT: &str = "variant.spv";
pub const REDUCED: &str = "reduced.spv";
pub const ARTIFACT: &str = "artifact";

/// One fault of a consumer, with all that it takes to show it again.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) case: Case,
    pub(crate) variant: Vec<u32>,
    /// A smaller module with the same signature. It no longer means what the original does.
    pub(crate) reduced: Option<Vec<u32>>,
    /// libFuzzer's input, for a finding of a fuzz binary.
    pub(crate) artifact: Vec<u8>,
    pub(crate) record: Record,
    /// What a device was given, where format 1 does not tell which set it failed on.
    pub(super) suspects: Vec<Inputs>,
}

impl Finding {
    /// A failure as it was found. `versions` are those of the consumer's tools.
    pub(crate) fn new(
        subject: Subject,
        specimen: Specimen,
        fault: Fault,
        versions: &[String],
    ) -> Self {
        let case = specimen.case.clone();
        Self {
            variant: specimen.module.to_vec(),
            reduced: None,
            suspects: Vec::new(),
            artifact: specimen.artifact.to_vec(),
            record: Record {
                format: FORMAT,
                signature: subject.conditions.policy.signature_in(&fault, &case),
                aliases: Vec::new(),
                avoided: Vec::new(),
                repeatability: Repeatability::Unconfirmed,
                steps_found: case.sequence.len(),
                number: 0,
                inputs_seed: match specimen.sets {
                    Sets::Drawn(first) => first,
                    Sets::Stored(_) => 0,
                },
                tools: Self::tools(versions, &fault),
                fault,
                reduced_fault: None,
                is_irreducible: false,
                culprit: None,
                pass: None,
                trail: Default::default(),
                setup: Setup::of(subject),
            },
            case,
        }
    }

    pub(crate) fn tools(versions: &[String], fault: &Fault) -> Vec<String> {
        let own = format!("spirv-morph {}", env!("CARGO_PKG_VERSION"));
        let theirs = versions.iter().chain(&fault.tools).chain(&fault.device);
        theirs.cloned().chain([own]).collect()
    }

    /// The variant of a case, or the original if the fault is a panic of this very engine.
    pub(crate) fn variant_of(case: &Case) -> Vec<u32> {
        let replay = catch(|| Replayer::new().replay(&case.original, &case.sequence));
        replay.map_or_else(
            |_| case.original.to_words(),
            |it| it.variant.words().to_vec(),
        )
    }

    /// The original, and the steps that make the variant.
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// The module that the consumer gets wrong: what the case gives, with the triggers of any other
    /// causes rewritten.
    pub fn variant(&self) -> &[u32] {
        &self.variant
    }

    /// What it does wrong.
    pub fn fault(&self) -> &Fault {
        &self.record.fault
    }

    /// The line by which it is grouped and listed.
    pub fn signature(&self) -> &Signature {
        &self.record.signature
    }

    pub(crate) fn is_reduced(&self) -> bool {
        self.reduced.is_some() || self.record.is_irreducible
    }

    /// Of its smallest module, in words.
    pub(crate) fn size(&self) -> usize {
        self.reduced.as_ref().unwrap_or(&self.variant).len()
    }

    pub(crate) fn specimen(&self) -> Specimen<'_> {
        let sets = match (&self.record.fault.inputs, &self.suspects[..]) {
            (Some(inputs), _) => Sets::Stored(std::slice::from_ref(inputs)),
            (None, []) => Sets::Drawn(self.record.inputs_seed),
            (None, suspects) => Sets::Stored(suspects),
        };
        Specimen {
            case: &self.case,
            module: &self.variant,
            is_whole: self.record.avoided.is_empty(),
            artifact: &self.artifact,
            sets,
        }
    }

    /// What the reduced module is tried on.
    pub(crate) fn reduced_sets(&self) -> Sets<'_> {
        let fault = self.record.reduced_fault.as_ref();
        match fault.and_then(|it| it.inputs.as_ref()) {
            Some(inputs) => Sets::Stored(std::slice::from_ref(inputs)),
            None => self.specimen().sets,
        }
    }

    /// The command that was run, or the one that the consumer says does the same.
    pub(crate) fn command(&self) -> Option<Pipeline> {
        let told = || Pipeline::try_from(self.record.fault.command.clone()).ok();
        self.record
            .setup
            .description
            .pipeline()
            .cloned()
            .or_else(told)
    }
}
