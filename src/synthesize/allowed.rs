//! What a shader may hold, as a plain description that knows nothing of profiles.

use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op};

/// An instruction of the core or of GLSL.std.450.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Core(Op),
    Glsl(Glsl),
}

impl From<Op> for Code {
    fn from(opcode: Op) -> Self {
        Self::Core(opcode)
    }
}

impl From<Glsl> for Code {
    fn from(function: Glsl) -> Self {
        Self::Glsl(function)
    }
}

/// What a consumer may lack that no opcode or capability names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    SwitchFallThrough,
    CombinedImageSamplers,
    PointerPhis,
    PointerSelects,
    CompositeSelects,
    NarrowIntegerConstants,
    WideSwitches,
    UnsignedNegations,
    ComponentDecorations,
    InvariantOutputs,
    WorkgroupCounts,
    AliasedParameters,
    PaddedLayouts,
}

/// Whatever it refuses is never written, as long as it takes all of [`ESSENTIAL`].
pub trait Allowed {
    fn code(&self, code: Code) -> bool;
    fn capability(&self, capability: Capability) -> bool;
    /// Of SPIR-V 1. It takes 0 always.
    fn minor_version(&self, minor: u8) -> bool;
    fn feature(&self, feature: Feature) -> bool;
}

/// What any shader may need to declare its interface, read its inputs and show its results.
#[rustfmt::skip]
pub const ESSENTIAL: &[Op] = {
    use Op::*;
    &[
        Capability, MemoryModel, EntryPoint, ExecutionMode, Decorate, MemberDecorate,
        TypeVoid, TypeBool, TypeInt, TypeFloat, TypeVector, TypeArray, TypeStruct, TypePointer,
        TypeFunction, Constant, ConstantTrue, ConstantFalse, ConstantComposite, Variable, Load,
        Store, AccessChain, Function, FunctionEnd, Label, Return, CompositeExtract, Select,
        Bitcast, IAdd, IMul, FAdd, IEqual, INotEqual,
    ]
};
