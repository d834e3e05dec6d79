//! All that decides a shader: one number for its style, and one for each statement of `main`.

use super::dice::Dice;

/// The stage of a synthesised shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A compute shader, for a dispatch of one workgroup.
    Compute,
    /// A vertex shader.
    Vertex,
    /// A fragment shader.
    Fragment,
}

/// A statement draws only on its own number, so changing one leaves the others much as they were.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub style: u64,
    /// None leaves it to the style.
    pub stage: Option<Stage>,
    pub statements: Vec<u64>,
}

impl Recipe {
    /// Small shaders get past a compiler's common faults, and large ones reach more of the rest.
    const SIZES: [usize; 8] = [4, 8, 12, 16, 24, 32, 40, 48];

    pub fn of_seed(seed: u64, stage: Option<Stage>, size: Option<usize>) -> Self {
        let mut dice = Dice::new(seed);
        let (style, drawn) = (dice.next(), dice.pick(&Self::SIZES));
        Self {
            style,
            stage,
            statements: (0..size.unwrap_or(drawn)).map(|_| dice.next()).collect(),
        }
    }
}
