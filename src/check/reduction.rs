//! For any deterministic test, a reduction offers only modules that are valid, new and, if meaning
//! matters, defined. It gives the same each time, and reducing its result changes neither the
//! module nor its inputs.

use std::collections::BTreeSet;
use std::fmt;

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::{Failure, TestedPlan};
use crate::ir::Module;
use crate::judge::reduce::{Answer, Meaning, Reducer, Test, instruction_count};
use crate::judge::{Agreement, Inputs, Run};
use crate::module::{Shader, Validator};
use crate::system::cancel::Cancel;

const MAX_TESTS: usize = 400;

/// A plan, and a test to reduce its variant by.
pub type Input = TestedPlan<TestChoice>;

/// Picks the test.
#[derive(Clone, Copy, Debug, Default, Arbitrary, Serialize, Deserialize)]
pub struct TestChoice {
    /// Bit 0 has meaning matter. Bit 1 makes the test depend on the module's length too, and bit 2
    /// on the inputs.
    sort: u8,
    /// The instructions whose opcodes must stay, counted from the end.
    places: [u8; 3],
}

fn opcodes(words: &[u32]) -> Vec<u32> {
    let module = Module::from_words(words);
    let opcodes = |it: Module| Vec::from_iter(it.arena().map(|inst| it.opcode(inst) as u32));
    module.map(opcodes).unwrap_or_default()
}

/// A module, and the inputs on which it fails.
type Example = (Vec<u32>, Option<Inputs>);

/// Accepts the modules that hold some opcodes, and notes what it should not have been offered.
struct Watchful<'a> {
    case: Case<'a>,
    wanted: &'a [u32],
    /// Of the length.
    parity: Option<usize>,
    needs_inputs: bool,
    /// Whether it passes the sets that hold no number but 0 and 1.
    is_picky: bool,
    offered: BTreeSet<(Vec<u32>, Vec<String>)>,
    best: Example,
    complaint: Option<String>,
}

impl Watchful<'_> {
    fn objection(&mut self, module: &[u32], sets: &[Inputs]) -> Result<(), String> {
        let require = |holds: bool, problem: &str| holds.then_some(()).ok_or(problem.to_owned());
        self.case.validate(module).map_err(|it| it.to_string())?;
        let shader = Shader::from_words(module).map_err(|it| it.to_string())?;
        let is_defined = |it| Run::with_inputs(&shader, it, Agreement::Refinement).is_conclusive();
        let offer = (
            module.to_vec(),
            sets.iter().map(Inputs::to_string).collect(),
        );
        require(self.offered.insert(offer), "it came before")?;
        require(sets.is_empty() != self.needs_inputs, "it lacks inputs")?;
        require(sets.iter().all(is_defined), "it is undefined")?;
        // Where meaning matters, a plainer module may be longer.
        let has_grown = instruction_count(module) > instruction_count(&self.best.0);
        require(
            !has_grown || self.needs_inputs,
            "it is larger than the best",
        )
    }
}

impl Test for Watchful<'_> {
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer {
        if let Err(problem) = self.objection(module, sets) {
            self.complaint = Some(format!("a candidate should not be offered: {problem}"));
            return Answer::Stop;
        }
        let present = opcodes(module);
        let is_large = |it: &str| it.contains(|digit| ('2'..='9').contains(&digit));
        let has_large_value = |set: &&Inputs| {
            let text = set.to_string();
            let values = text
                .lines()
                .filter_map(|it| it.split('#').next()?.split_once(" = "));
            let mut numbers = values.filter_map(|it| it.1.split_once(' '));
            numbers.any(|it| is_large(it.1))
        };
        let shown_on = sets.iter().find(|it| !self.is_picky || has_large_value(it));
        if self.parity.is_some_and(|it| it != module.len() % 2)
            || shown_on.is_none() && self.needs_inputs
            || !self.wanted.iter().all(|it| present.contains(it))
        {
            return Answer::Passes;
        }
        self.best = (module.to_vec(), shown_on.cloned());
        Answer::Fails(shown_on.cloned())
    }
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    let choice = case.setting("test", input.test);
    let variant = case.variant(&[]);
    case.check_valid(&variant)?;
    let failure = |problem: &dyn fmt::Display| case.failure(variant.sequence().steps(), problem);
    let present = opcodes(variant.words());
    let wanted = choice.places.iter();
    let wanted = wanted.filter_map(|&it| present.iter().rev().cycle().nth(it.into()));
    let wanted = Vec::from_iter(wanted.copied());
    let run = Run::new(case.shader, 0, Agreement::Refinement);
    let stored = (choice.sort & 1 == 1 && run.is_conclusive()).then(|| run.inputs());
    let reducer = Reducer {
        validator: &Validator::built_in(),
        environment: case.shader.environment(),
        profile: &Default::default(),
        meaning: stored.as_ref().map_or(Meaning::Any, |_| Meaning::Defined),
        max_tests: MAX_TESTS,
        cancel: &Cancel::default(),
    };
    let reduce = |start: &Example| {
        let mut test = Watchful {
            case,
            wanted: &wanted,
            parity: (choice.sort & 2 == 2).then_some(variant.words().len() % 2),
            needs_inputs: stored.is_some(),
            is_picky: choice.sort & 4 == 4,
            offered: BTreeSet::from([(start.0.clone(), Vec::new())]),
            best: start.clone(),
            complaint: None,
        };
        let is_minimal = reducer.reduce(&start.0, start.1.as_ref(), &mut test);
        test.complaint.map_or(Ok(()), |it| Err(failure(&it)))?;
        Ok((test.best, is_minimal.map_err(|it| failure(&it))?))
    };

    let start = (variant.words().to_vec(), stored.clone());
    let result = reduce(&start)?;
    if reduce(&start)? != result {
        return Err(failure(&"reducing it twice gives two results"));
    }
    if result.1 && reduce(&result.0)?.0 != result.0 {
        return Err(failure(&"reducing the reduced module changes it"));
    }
    Ok(())
}
