//! A fuzzer's bytes, read as a choice of module and a list of steps to propose.
//!
//! Records have a fixed size, so changing one byte changes one step.

use std::sync::OnceLock;

use arbitrary::{Arbitrary, Unstructured};

use crate::engine::{Corpus, Synthesizer};
use crate::module::{Kind, Shader};
use crate::transform::{Choices, Proposer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Arbitrary)]
pub struct PlanStep {
    /// A kind's wire number. Any other value stands for some kind too.
    pub kind: u16,
    pub site: u16,
    pub operands: u32,
}

impl PlanStep {
    pub const BYTES: usize = 8;

    pub fn kind(self) -> Kind {
        let number = u32::from(self.kind);
        // Kinds are numbered from 1 without a gap, and then up to the last without one.
        let last = Kind::ALL.last().map_or(0, |kind| kind.number());
        let from_last = Kind::ALL
            .len()
            .wrapping_sub(last.wrapping_sub(number) as usize);
        let guesses = [number as usize, from_last].map(|it| Kind::ALL.get(it.wrapping_sub(1)));
        if let Some(&kind) = guesses
            .into_iter()
            .flatten()
            .find(|it| it.number() == number)
        {
            return kind;
        }
        let index = Kind::ALL.binary_search_by_key(&number, |kind| kind.number());
        Kind::ALL[index.unwrap_or_else(|_| jump_hash(number.into(), Kind::ALL.len()))]
    }

    pub fn is_statement(self) -> bool {
        self.kind & Plan::STATEMENT != 0
    }

    /// Whether the step led to a transformation of its kind.
    pub fn take(self, proposer: &mut Proposer) -> bool {
        proposer.take_step(self.kind(), Choices::new(self.site.into(), self.operands))
    }
}

/// Where a plan's original and donors come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Corpus,
    CorpusWithSynthesisedDonors,
    Synthesiser,
}

impl Source {
    /// The high byte of a first record's kind that makes it a mark, and no step. It takes only one
    /// value, so that the inputs that were stored before there were marks keep their meaning.
    const MARK: u8 = 0xA5;

    /// What a plan asks for, by the kind of its first record.
    pub fn marked_by(kind: u16) -> Self {
        match kind.to_be_bytes() {
            [Self::MARK, 0xC0..=0xFF] => Self::CorpusWithSynthesisedDonors,
            [Self::MARK, _] => Self::Synthesiser,
            _ => Self::Corpus,
        }
    }

    /// The kind of the first record that asks for it, if it takes one.
    pub fn mark(self) -> Option<u16> {
        let low = match self {
            Self::Corpus => return None,
            Self::CorpusWithSynthesisedDonors => 0xC0,
            Self::Synthesiser => 0,
        };
        Some(u16::from_be_bytes([Self::MARK, low]))
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub module: u16,
    pub steps: Vec<PlanStep>,
    synthesised: OnceLock<Option<Shader>>,
}

impl Plan {
    /// Where the original is synthesised, a record whose kind has this bit is one of its
    /// statements. No wire number has it.
    pub const STATEMENT: u16 = 0x8000;

    pub fn new(module: u16, steps: Vec<PlanStep>) -> Self {
        Self {
            module,
            steps,
            synthesised: OnceLock::new(),
        }
    }

    pub fn source(&self) -> Source {
        Source::marked_by(self.steps.first().map_or(0, |it| it.kind))
    }

    /// All but the mark.
    pub fn records(&self) -> &[PlanStep] {
        &self.steps[usize::from(self.source() != Source::Corpus)..]
    }

    pub fn ask_for_synthesis(&mut self) {
        let mark = Source::Synthesiser.mark().map(|kind| PlanStep {
            kind,
            site: 0,
            operands: 0,
        });
        self.steps = mark.iter().chain(self.records()).copied().collect();
    }

    /// The shader of its statements, with the module's number as the style. It is made once.
    pub fn synthesised(&self, synthesizer: &Synthesizer) -> Option<&Shader> {
        let statements = self
            .records()
            .iter()
            .filter(|it| it.is_statement())
            .map(|it| u64::from(it.operands) << 32 | u64::from(it.site) << 16 | u64::from(it.kind));
        // A fuzzer keeps its inputs short for as long as it finds anything, so some cost no bytes.
        let module = u64::from(self.module);
        let first = (0..=module % 4).map(|place| mix(module << 8 | place));
        let make = || (synthesizer.with_statements(self.module, first.chain(statements))).ok();
        self.synthesised.get_or_init(make).as_ref()
    }

    /// Reads steps until the input ends. A derived `Vec` would stop after one, on average.
    pub fn read(input: &mut Unstructured) -> arbitrary::Result<Self> {
        let module = input.arbitrary()?;
        let steps = (0..input.len() / PlanStep::BYTES).map(|_| input.arbitrary());
        Ok(Self::new(module, steps.collect::<Result<_, _>>()?))
    }

    /// The shader whose name scores highest with the plan's choice, so that a new one takes an
    /// equal share of all plans and leaves the others as they were.
    pub fn shader<'c>(&self, corpus: &'c Corpus) -> Option<(&'c str, &'c Shader)> {
        let score = |name: &str| {
            name.bytes().fold(
                mix(self.module.into()),
                |it, byte| mix(it ^ u64::from(byte)),
            )
        };
        corpus.iter().max_by_key(|&(name, _)| score(name))
    }
}

/// The finaliser of MurmurHash3.
pub fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 33).wrapping_mul(0xFF51_AFD7_ED55_8CCD);
    let bits = (bits ^ bits >> 33).wrapping_mul(0xC4CE_B9FE_1A85_EC53);
    bits ^ bits >> 33
}

/// Lamping and Veach's consistent hash: one more bucket takes an equal share from each of the
/// others, and no other key moves.
fn jump_hash(key: u64, buckets: usize) -> usize {
    let (mut state, mut bucket) = (key, 0);
    loop {
        state = mix(state.wrapping_add(1));
        let next = ((bucket + 1) << 32) / ((state >> 32) + 1);
        if next >= buckets as u64 {
            return bucket as usize;
        }
        bucket = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wire_number_means_its_kind_and_all_kinds_get_a_fair_share() {
        let kind = |kind| {
            PlanStep {
                kind,
                site: 0,
                operands: 0,
            }
            .kind()
        };
        assert_eq!(
            (kind(1), kind(88)),
            (Kind::MoveBlockDown, Kind::WrapVectorSynonym)
        );
        let mut shares = std::collections::BTreeMap::<Kind, usize>::new();
        (0..=u16::MAX).for_each(|value| *shares.entry(kind(value)).or_default() += 1);
        let fair = 65536 / Kind::ALL.len();
        assert_eq!(shares.len(), Kind::ALL.len());
        assert!(
            shares.values().all(|share| share.abs_diff(fair) < fair / 4),
            "{shares:?}"
        );
    }

    #[test]
    fn a_new_kind_only_takes_values_for_itself() {
        for key in 0..5000 {
            assert!([jump_hash(key, 88), 88].contains(&jump_hash(key, 89)));
        }
    }

    #[test]
    fn a_new_shader_only_takes_plans_for_itself() {
        let all = Corpus::built_in();
        let fewer: Corpus = all
            .iter()
            .skip(1)
            .map(|(name, it)| (name.into(), it.clone()))
            .collect();
        let mut chosen = std::collections::BTreeSet::new();
        for module in 0..1000 {
            let name = |corpus| Plan::new(module, Vec::new()).shader(corpus).unwrap().0;
            assert!([name(&fewer), all.iter().next().unwrap().0].contains(&name(&all)));
            chosen.insert(name(&all));
        }
        assert_eq!(chosen.len(), all.iter().len());
    }
}
