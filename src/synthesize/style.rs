//! What one shader favours and what it leaves out.
//!
//! Each shader gets new weights, and only some of the extras. Then its operations meet often
//! enough to be combined, and no one fault or missing feature of a compiler stops every shader.

use super::allowed::{Allowed, Feature};
use super::dice::Dice;
use super::recipe::Stage;
use super::types::{Scalar, Shapes, Ty};
use crate::ir::{Capability, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// Signed operations on unsigned types, and operands of differing signedness.
    MixedSigns,
    SpecConstants,
    Nulls,
    Undefs,
    UniformBuffers,
    PushConstants,
    /// Padding and row-major matrices.
    OddLayouts,
    /// Two variables for one buffer, and two parameters for one variable.
    Aliases,
    VariablePointers,
    Atomics,
    Images,
    SparseImages,
    Subgroups,
    Derivatives,
    Discards,
    BuiltIns,
    /// A dispatch may have a second workgroup.
    TwoWorkgroups,
    /// Decorations and operands that promise, ask or allow something.
    Hints,
    RelaxedPrecision,
    /// NaN, infinities and the sign of zero.
    PreservedSpecials,
    PreservedDenormals,
    DebugInstructions,
}

/// In how many shaders of a hundred.
const CHANCES: [(Extra, u32); 22] = [
    (Extra::MixedSigns, 40),
    (Extra::SpecConstants, 30),
    (Extra::Nulls, 30),
    (Extra::Undefs, 20),
    (Extra::UniformBuffers, 40),
    (Extra::PushConstants, 25),
    (Extra::OddLayouts, 35),
    (Extra::Aliases, 40),
    (Extra::VariablePointers, 12),
    (Extra::Atomics, 40),
    (Extra::Images, 20),
    (Extra::SparseImages, 20),
    (Extra::Subgroups, 70),
    (Extra::Derivatives, 70),
    (Extra::Discards, 50),
    (Extra::BuiltIns, 50),
    (Extra::TwoWorkgroups, 40),
    (Extra::PreservedDenormals, 8),
    (Extra::Hints, 35),
    (Extra::RelaxedPrecision, 8),
    (Extra::PreservedSpecials, 45),
    (Extra::DebugInstructions, 12),
];

pub struct Style {
    pub stage: Stage,
    /// Of the version of SPIR-V.
    pub minor: u8,
    pub workgroup: [u32; 3],
    /// Of a hundred mutable variables, how many are phis rather than memory.
    pub phis: u32,
    /// The types that values may have, each with its weight.
    pub types: Vec<(Ty, u32)>,
    extras: u32,
}

impl Style {
    pub fn draw(
        dice: &mut Dice,
        stage: Option<Stage>,
        allowed: &dyn Allowed,
        shapes: &mut Shapes,
    ) -> Self {
        use Stage::*;
        let drawn = dice.pick(&[
            Compute, Compute, Compute, Compute, Compute, Fragment, Fragment, Vertex,
        ]);
        let extras = CHANCES.map(|(extra, chance)| u32::from(dice.percent(chance)) << extra as u32);
        let groups = [
            [2, 1, 1],
            [4, 1, 1],
            [2, 2, 1],
            [3, 1, 2],
            [8, 1, 1],
            [1, 5, 1],
        ];
        let mut style = Self {
            stage: stage.unwrap_or(drawn),
            minor: dice.pick(&[0, 0, 1, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6]),
            workgroup: [1; 3],
            phis: dice.pick(&[0, 50, 100, 100]),
            types: Vec::new(),
            extras: extras.iter().sum(),
        };
        while style.minor > 0 && !allowed.minor_version(style.minor) {
            style.minor -= 1;
        }
        if dice.percent(50) && style.stage == Fragment {
            style.extras |= 1 << Extra::Images as u32;
        }
        if dice.percent(45) && style.stage == Compute {
            style.workgroup = dice.pick(&groups);
        } else {
            // These show little with one invocation.
            style.leave_out(Extra::Subgroups);
            style.leave_out(Extra::TwoWorkgroups);
        }
        if !allowed.code(Op::UMod.into()) {
            style.leave_out(Extra::TwoWorkgroups);
        }
        if style.minor < 4 || !allowed.capability(Capability::DenormPreserve) {
            style.leave_out(Extra::PreservedDenormals);
        }
        if !allowed.code(Op::Phi.into()) {
            style.phis = 0;
        }
        if style.minor < 4 || !allowed.capability(Capability::SignedZeroInfNanPreserve) {
            style.leave_out(Extra::PreservedSpecials);
        }
        style.draw_types(dice, allowed);
        style.draw_aggregates(dice, shapes);
        style
    }

    pub fn has(&self, extra: Extra) -> bool {
        self.extras >> extra as u32 & 1 == 1
    }

    fn leave_out(&mut self, extra: Extra) {
        self.extras &= !(1 << extra as u32);
    }

    /// The invocations of a whole dispatch.
    pub fn records(&self) -> u32 {
        self.invocations() << u32::from(self.has(Extra::TwoWorkgroups))
    }

    /// Of one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup.iter().product()
    }

    fn draw_types(&mut self, dice: &mut Dice, allowed: &dyn Allowed) {
        use Scalar::*;
        let mut scalars = vec![(Bool, 4)];
        for scalar in [Unsigned(32), Signed(32), Float(32)] {
            scalars.push((scalar, dice.pick(&[4, 8, 8, 12])));
        }
        for scalar in [Signed(8), Signed(16), Signed(64), Float(16), Float(64)] {
            let weight = dice.pick(&[2, 4, 8]);
            if dice.percent(18) && self.supports(scalar, allowed) {
                scalars.push((scalar, weight));
                if let Signed(width) = scalar {
                    scalars.push((Unsigned(width), weight));
                }
            }
        }
        let vectors = dice.pick(&[1, 1, 2, 6]);
        let has_matrices = dice.percent(35) && allowed.code(Op::TypeMatrix.into());
        for (scalar, weight) in scalars {
            let lanes = [(1, 12), (2, vectors), (3, vectors), (4, vectors)];
            let types = lanes.map(|(lanes, share)| (Ty::Lanes(scalar, lanes), weight * share));
            self.types.extend(types);
            if has_matrices && matches!(scalar, Float(_)) {
                let (side, other) = (dice.between(2, 4), dice.between(2, 4));
                for (columns, rows) in [(side, side), (side, other), (other, side)] {
                    let matrix = Ty::Matrix {
                        scalar,
                        columns,
                        rows,
                    };
                    self.types.push((matrix, 2 * weight));
                }
            }
        }
    }

    /// Narrow types are read from storage buffers as they are, which is core from SPIR-V 1.3 on.
    fn supports(&self, scalar: Scalar, allowed: &dyn Allowed) -> bool {
        let is_narrow_integer = matches!(scalar, Scalar::Signed(..32));
        let conversions = [Op::UConvert, Op::FConvert, Op::Extension];
        capabilities_of(scalar)
            .iter()
            .all(|&it| allowed.capability(it))
            && conversions.iter().all(|&it| allowed.code(it.into()))
            && (scalar.width() > 32 || self.minor >= 3)
            && (!is_narrow_integer || allowed.feature(Feature::NarrowIntegerConstants))
    }

    /// Each may hold the one before it. They stay small, as every part of one is observed.
    fn draw_aggregates(&mut self, dice: &mut Dice, shapes: &mut Shapes) {
        let mut inner = None;
        for round in 0..dice.between(1, 4) {
            let parts = self.types.iter().copied();
            let parts = Vec::from_iter(parts.filter(|it| it.0.scalar() != Scalar::Bool));
            let part = |dice: &mut Dice| dice.weighted(parts.iter().copied());
            let nested = inner.take().filter(|_| dice.percent(70));
            let Some(first) = nested.or_else(|| part(dice)) else {
                return;
            };
            let ty = if dice.percent(50) {
                let longest = if nested.is_some() { 2 } else { 5 };
                shapes.array(first, dice.between(2, longest))
            } else {
                let mut members = vec![first];
                for _ in 0..dice.below(3) {
                    // Members of one type are the easiest to mistake for each other.
                    let member = part(dice).filter(|_| nested.is_some() || dice.percent(60));
                    let place = dice.below(members.len() as u32 + 1);
                    members.insert(place as usize, member.unwrap_or(first));
                }
                shapes.structure(&members)
            };
            inner = Some(ty).filter(|_| nested.is_none() || round == 1);
            self.types.push((ty, 16));
        }
    }
}

/// What it takes to compute with a scalar, and then to keep it in a storage buffer.
pub fn capabilities_of(scalar: Scalar) -> &'static [Capability] {
    use Capability::*;
    match (scalar, scalar.width()) {
        (Scalar::Float(_), 16) => &[Float16, StorageBuffer16BitAccess],
        (Scalar::Float(_), 64) => &[Float64],
        (_, 8) => &[Int8, StorageBuffer8BitAccess],
        (_, 16) => &[Int16, StorageBuffer16BitAccess],
        (_, 64) => &[Int64],
        _ => &[],
    }
}
