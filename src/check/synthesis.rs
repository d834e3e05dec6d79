//! A synthesised shader is valid, has no undefined behaviour on any inputs, and computes the same
//! after any steps, which leave it valid.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use super::case::Case;
use super::{Failure, semantics};
use crate::interpret::{Mode, ROUND};

/// How many sets of inputs one shader is run on.
const SETS: u64 = 4;

/// As for [`semantics`], but the plan always stands for a synthesised shader.
pub struct Input(semantics::Input);

impl Arbitrary<'_> for Input {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let mut input = semantics::Input::arbitrary(bytes)?;
        input.plan.ask_for_synthesis();
        Ok(Self(input))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Checks the property. Where the harness is held to a corpus, only its last part applies.
pub fn check(Input(input): &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    if case.is_synthesised() {
        let words = case.shader.to_words();
        case.validate(&words).map_err(|it| case.failure(&[], it))?;
        let first = u64::from(case.setting("seed", input.seed));
        for seed in (0..SETS).map(|it| first + it * ROUND / SETS) {
            if let Some(halt) = case.shader.chooser(Mode::Refinement).untamed_halt(seed) {
                let failure =
                    case.failure(&[], format_args!("with seed {seed}, the shader {halt}"));
                return Err(failure.known_as("a synthesised shader does not reach its end"));
            }
        }
    }
    case.check_valid(&case.variant(&[]))?;
    semantics::check(input)
}
