//! Transformations: the contract that each kind meets, and a folder for each family of kinds.

/// Leaves a precondition with a reason unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $reason:literal $(,)?) => {
        if !$condition {
            return Err($crate::transform::Inapplicable::from($reason));
        }
    };
}

mod carried;
mod context;
mod contract;
mod descriptors;
mod disguise;
#[cfg(test)]
pub(crate) mod fixture;
mod ids;
mod propose;
mod refusal;
mod registry;
mod rules;

mod control_flow;
mod declarations;
mod expressions;
mod functions;
mod hints;
mod loops;
mod memory;
mod newer_features;
mod opaque;
mod switches;
mod synonyms;
mod values;

pub use context::Context;
pub use contract::{Applied, Transformation};
pub use ids::{FreshIds, OverflowIds};
pub use propose::{Choices, Donor, Donors, Filter, Proposer};
pub use refusal::{Inapplicable, Risk, RiskPolicy, Rule, Skipped};

/// What nearly every kind needs.
mod prelude {
    pub use super::ids::{IdPairs, id_pair, withhold};
    pub use super::propose::ValueClass;
    pub use super::rules::Relevance;
    pub use super::{Context, FreshIds, Inapplicable, Proposer, Risk, Transformation};
    pub use crate::ir::build::{Build, Declaration, Declare, Lanes, Numbered};
    pub use crate::ir::{
        Block, Capability, Decoration, Function, Id, Inst, Instruction, Op, Opcode, Position,
        StorageClass, Type, Use, op,
    };
    pub use crate::module::Kind;
    pub use crate::module::facts::Trust;
    pub(crate) use crate::module::wire;
}
