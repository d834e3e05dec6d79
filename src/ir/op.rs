//! What an opcode may do: the one table that every layer asks.
//!
//! It knows opcodes alone. What depends on operands, such as a divisor that is a constant, is for
//! the caller to refine. An opcode that is not listed has no property, so nothing moves it.

use rspirv::spirv::Op;

/// Something that is true of an opcode, whatever its operands.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    bit: u32,
    with_implied: u32,
}

impl Property {
    const fn new(number: u32, implied: &[Property]) -> Self {
        Self {
            bit: 1 << number,
            with_implied: 1 << number | bits(implied),
        }
    }
}

const fn bits(properties: &[Property]) -> u32 {
    match properties {
        [] => 0,
        [first, rest @ ..] => first.with_implied | bits(rest),
    }
}

/// Its outcome does not depend on which invocations run it together. An opcode without this
/// is convergent, as is any that the table does not list.
pub const LOCAL: Property = Property::new(0, &[]);
/// Reads no memory and changes nothing.
pub const PURE: Property = Property::new(1, &[LOCAL]);
/// Arithmetic, logic, a conversion or work on a composite.
pub const COMPUTES: Property = Property::new(2, &[PURE]);
/// Has undefined behaviour for some operands, so it must not run where it did not before.
pub const MAY_TRAP: Property = Property::new(3, &[]);
/// Can give an undefined value although its operands are defined.
pub const MAY_BE_UNDEFINED: Property = Property::new(4, &[]);
/// Defined operands give a defined result, which a device may round.
pub const TOTAL: Property = Property::new(5, &[]);
/// Defined operands give the same result however often a device works it out.
pub const EXACT: Property = Property::new(6, &[TOTAL]);
/// Vulkan lets it disregard the sign of a zero, NaN and infinities, unless a mode says not.
pub const FAST_MATH: Property = Property::new(7, &[]);
/// Hands its operands on unchanged.
pub const FORWARDS: Property = Property::new(8, &[]);
/// Does not look at the signedness of its operands' types.
pub const ANY_SIGN: Property = Property::new(9, &[]);
/// Its result may be decorated `RelaxedPrecision`.
pub const NUMERIC: Property = Property::new(10, &[]);
/// Its result may be decorated `NoContraction`.
pub const ARITHMETIC: Property = Property::new(11, &[]);
/// Any module may use it in an `OpSpecConstantOp`.
pub const SPECIALIZES: Property = Property::new(12, &[]);
/// A kernel may use it in an `OpSpecConstantOp`.
pub const KERNEL_SPECIALIZES: Property = Property::new(13, &[]);
/// An access chain without an element operand.
pub const CHAIN: Property = Property::new(14, &[]);
/// Writes through a pointer.
pub const WRITES: Property = Property::new(15, &[]);
/// A core atomic.
pub const ATOMIC: Property = Property::new(16, &[]);
/// Reads texels.
pub const READS_IMAGE: Property = Property::new(17, &[]);
/// Takes a derivative, or a level of detail from one.
pub const DERIVATIVE: Property = Property::new(18, &[]);
/// Declares a construct.
pub const MERGE: Property = Property::new(19, &[LOCAL]);
/// Ends a block, and names where to go on.
pub const BRANCH: Property = Property::new(20, &[LOCAL]);
/// Ends a block, and has no target.
pub const EXIT: Property = Property::new(21, &[]);

macro_rules! table {
    ($($first:ident $(..= $last:ident)?: $($property:ident)|+,)*) => {{
        let mut table = [0; Op::AtomicFAddEXT as usize + 1];
        $(
            let ends = [Op::$first $(, Op::$last)?];
            let mut number = ends[0] as usize;
            while number <= ends[ends.len() - 1] as usize {
                assert!(table[number] == 0, "an opcode has one row");
                table[number] = bits(&[$($property),+]);
                number += 1;
            }
        )*
        table
    }};
}

static TABLE: &[u32] = &table! {
    Nop: LOCAL,
    Undef: PURE | MAY_BE_UNDEFINED,
    ExtInst: MAY_BE_UNDEFINED,
    ConstantTrue..=ConstantComposite: EXACT,
    ConstantNull..=SpecConstantComposite: EXACT,
    FunctionCall: LOCAL | FORWARDS,
    Variable..=Load: LOCAL,
    Store..=CopyMemorySized: LOCAL | WRITES,
    AccessChain..=InBoundsAccessChain: PURE | MAY_TRAP | CHAIN | KERNEL_SPECIALIZES,
    PtrAccessChain: LOCAL | KERNEL_SPECIALIZES,
    ArrayLength: PURE,
    GenericPtrMemSemantics: LOCAL,
    InBoundsPtrAccessChain: LOCAL | KERNEL_SPECIALIZES,
    VectorExtractDynamic..=VectorInsertDynamic: COMPUTES | MAY_TRAP | NUMERIC,
    VectorShuffle: COMPUTES | MAY_BE_UNDEFINED | FORWARDS | NUMERIC | SPECIALIZES,
    CompositeConstruct: COMPUTES | EXACT | FORWARDS,
    CompositeExtract: COMPUTES | EXACT | SPECIALIZES,
    CompositeInsert: COMPUTES | EXACT | FORWARDS | SPECIALIZES,
    CopyObject: COMPUTES | EXACT | FORWARDS,
    Transpose: COMPUTES | TOTAL | NUMERIC,
    SampledImage: LOCAL,
    ImageSampleImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSampleExplicitLod: LOCAL | READS_IMAGE,
    ImageSampleDrefImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSampleDrefExplicitLod: LOCAL | READS_IMAGE,
    ImageSampleProjImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSampleProjExplicitLod: LOCAL | READS_IMAGE,
    ImageSampleProjDrefImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSampleProjDrefExplicitLod..=ImageFetch: LOCAL | READS_IMAGE,
    ImageGather..=ImageDrefGather: READS_IMAGE,
    ImageRead: LOCAL | READS_IMAGE,
    ImageWrite..=Image: LOCAL,
    ImageQuerySizeLod..=ImageQuerySize: LOCAL,
    ImageQueryLod: DERIVATIVE,
    ImageQueryLevels..=ImageQuerySamples: LOCAL,
    ConvertFToU..=ConvertFToS: COMPUTES | MAY_TRAP | MAY_BE_UNDEFINED | NUMERIC
        | KERNEL_SPECIALIZES | FAST_MATH,
    ConvertSToF..=ConvertUToF: COMPUTES | TOTAL | NUMERIC | KERNEL_SPECIALIZES,
    UConvert: COMPUTES | EXACT | NUMERIC | KERNEL_SPECIALIZES,
    SConvert: COMPUTES | EXACT | NUMERIC | SPECIALIZES,
    FConvert: COMPUTES | TOTAL | NUMERIC | SPECIALIZES | FAST_MATH,
    QuantizeToF16: COMPUTES | FAST_MATH,
    ConvertPtrToU: LOCAL | NUMERIC | KERNEL_SPECIALIZES,
    SatConvertSToU..=SatConvertUToS: COMPUTES | NUMERIC,
    ConvertUToPtr..=GenericCastToPtr: LOCAL | KERNEL_SPECIALIZES,
    GenericCastToPtrExplicit: LOCAL,
    Bitcast: COMPUTES | TOTAL | KERNEL_SPECIALIZES | FAST_MATH,
    SNegate: COMPUTES | EXACT | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FNegate: COMPUTES | TOTAL | NUMERIC | ARITHMETIC | KERNEL_SPECIALIZES | FAST_MATH,
    IAdd: COMPUTES | EXACT | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FAdd: COMPUTES | TOTAL | NUMERIC | ARITHMETIC | KERNEL_SPECIALIZES | FAST_MATH,
    ISub: COMPUTES | EXACT | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FSub: COMPUTES | TOTAL | NUMERIC | ARITHMETIC | KERNEL_SPECIALIZES | FAST_MATH,
    IMul: COMPUTES | EXACT | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FMul: COMPUTES | TOTAL | NUMERIC | ARITHMETIC | KERNEL_SPECIALIZES | FAST_MATH,
    UDiv: COMPUTES | MAY_TRAP | NUMERIC | ARITHMETIC | SPECIALIZES,
    SDiv: COMPUTES | MAY_TRAP | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FDiv: COMPUTES | NUMERIC | ARITHMETIC | KERNEL_SPECIALIZES | FAST_MATH,
    UMod: COMPUTES | MAY_TRAP | NUMERIC | ARITHMETIC | SPECIALIZES,
    SRem..=SMod: COMPUTES | MAY_TRAP | NUMERIC | ARITHMETIC | SPECIALIZES | ANY_SIGN,
    FRem..=FMod: COMPUTES | MAY_BE_UNDEFINED | NUMERIC | ARITHMETIC
        | KERNEL_SPECIALIZES | FAST_MATH,
    VectorTimesScalar..=Dot: COMPUTES | TOTAL | NUMERIC | ARITHMETIC | FAST_MATH,
    IAddCarry..=SMulExtended: COMPUTES | TOTAL | NUMERIC | ARITHMETIC,
    Any..=Unordered: COMPUTES | TOTAL | ARITHMETIC,
    LogicalEqual..=LogicalNot: COMPUTES | EXACT | ARITHMETIC | SPECIALIZES,
    Select: COMPUTES | EXACT | SPECIALIZES,
    IEqual..=SLessThanEqual: COMPUTES | EXACT | SPECIALIZES | ANY_SIGN,
    FOrdEqual..=FUnordGreaterThanEqual: COMPUTES | TOTAL | FAST_MATH,
    ShiftRightLogical..=ShiftLeftLogical: COMPUTES | MAY_BE_UNDEFINED | NUMERIC
        | SPECIALIZES | ANY_SIGN,
    BitwiseOr..=Not: COMPUTES | EXACT | NUMERIC | SPECIALIZES | ANY_SIGN,
    BitFieldInsert..=BitFieldUExtract: COMPUTES | MAY_BE_UNDEFINED | NUMERIC,
    BitReverse..=BitCount: COMPUTES | NUMERIC,
    DPdx..=FwidthCoarse: DERIVATIVE,
    EmitVertex..=EndPrimitive: LOCAL,
    MemoryBarrier: LOCAL,
    AtomicLoad: LOCAL | ATOMIC | NUMERIC,
    AtomicStore: LOCAL | ATOMIC | WRITES,
    AtomicExchange..=AtomicXor: LOCAL | ATOMIC | WRITES | NUMERIC,
    Phi: PURE | TOTAL | FORWARDS,
    LoopMerge..=SelectionMerge: MERGE,
    Branch..=Switch: BRANCH,
    Kill..=Unreachable: EXIT | LOCAL,
    LifetimeStart..=LifetimeStop: LOCAL,
    ImageSparseSampleImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSparseSampleExplicitLod: READS_IMAGE,
    ImageSparseSampleDrefImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSparseSampleDrefExplicitLod: READS_IMAGE,
    ImageSparseSampleProjImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSparseSampleProjExplicitLod: READS_IMAGE,
    ImageSparseSampleProjDrefImplicitLod: READS_IMAGE | DERIVATIVE,
    ImageSparseSampleProjDrefExplicitLod..=ImageSparseDrefGather: READS_IMAGE,
    AtomicFlagTestAndSet..=AtomicFlagClear: ATOMIC | WRITES,
    ImageSparseRead: READS_IMAGE,
    CopyLogical..=PtrNotEqual: PURE,
    TerminateInvocation: EXIT | LOCAL,
    IgnoreIntersectionKHR..=TerminateRayKHR: EXIT | LOCAL,
    EmitMeshTasksEXT: EXIT,
    DemoteToHelperInvocation: LOCAL,
    AtomicFMinEXT..=AtomicFMaxEXT: WRITES,
    AtomicFAddEXT: WRITES,
};

/// Lets an opcode be asked for its row.
pub trait Opcode: Copy {
    fn is(self, property: Property) -> bool;
}

impl Opcode for Op {
    #[inline]
    fn is(self, property: Property) -> bool {
        row(self) & property.bit != 0
    }
}

#[inline]
fn row(opcode: Op) -> u32 {
    TABLE.get(opcode as usize).copied().unwrap_or(0)
}

#[inline]
pub fn is_terminator(opcode: Op) -> bool {
    row(opcode) & (BRANCH.bit | EXIT.bit) != 0
}

#[inline]
pub fn is_merge(opcode: Op) -> bool {
    opcode.is(MERGE)
}

/// A terminator or a merge instruction.
#[inline]
pub fn shapes_flow(opcode: Op) -> bool {
    row(opcode) & (BRANCH.bit | EXIT.bit | MERGE.bit) != 0
}

/// Whether the result points to what the first operand does, or to a part of that.
pub fn narrows_pointer(opcode: Op) -> bool {
    opcode.is(CHAIN) || opcode == Op::CopyObject
}

/// Whether the invocations of a subgroup or a quad work it out together.
pub fn is_subgroup_operation(opcode: Op) -> bool {
    use Op::*;
    (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&opcode)
        || matches!(
            opcode,
            GroupNonUniformRotateKHR | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR
        )
}

/// Whether the id at that position is a block's label.
#[inline]
pub fn names_label(opcode: Op, position: usize) -> bool {
    match opcode {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge => true,
        Op::BranchConditional | Op::Switch => position > 0,
        Op::Phi => position % 2 == 1,
        _ => false,
    }
}

/// Ordered and unordered trade places, so that a NaN gives the same answer.
pub const OPPOSITES: &[[Op; 2]] = &[
    [Op::IEqual, Op::INotEqual],
    [Op::SLessThan, Op::SGreaterThanEqual],
    [Op::SGreaterThan, Op::SLessThanEqual],
    [Op::ULessThan, Op::UGreaterThanEqual],
    [Op::UGreaterThan, Op::ULessThanEqual],
    [Op::FOrdEqual, Op::FUnordNotEqual],
    [Op::FOrdNotEqual, Op::FUnordEqual],
    [Op::FOrdLessThan, Op::FUnordGreaterThanEqual],
    [Op::FOrdGreaterThan, Op::FUnordLessThanEqual],
    [Op::FOrdLessThanEqual, Op::FUnordGreaterThan],
    [Op::FOrdGreaterThanEqual, Op::FUnordLessThan],
];

/// The comparison of numbers that is true where this one is false.
pub fn opposite(opcode: Op) -> Option<Op> {
    let &[first, second] = OPPOSITES.iter().find(|pair| pair.contains(&opcode))?;
    Some(if opcode == first { second } else { first })
}

#[cfg(test)]
mod tests {
    use rspirv::grammar::INSTRUCTION_TABLE;

    use super::*;

    #[test]
    fn no_row_contradicts_itself_or_the_grammar() {
        for grammar in INSTRUCTION_TABLE.iter() {
            let is = |property| grammar.opcode.is(property);
            let has_result = (grammar.operands.iter())
                .any(|it| it.kind == rspirv::grammar::OperandKind::IdResult);
            let holds = [
                !(is(TOTAL) && (is(MAY_TRAP) || is(MAY_BE_UNDEFINED))),
                !(is(PURE) && (is(WRITES) || is(ATOMIC) || is(READS_IMAGE) || !has_result)),
                !(is(LOCAL) && is(DERIVATIVE)),
                !(shapes_flow(grammar.opcode) && has_result),
            ];
            assert_eq!(holds, [true; 4], "{:?}", grammar.opcode);
        }
    }

    #[test]
    fn a_property_brings_those_that_it_implies_and_no_others() {
        assert!(Op::IAdd.is(PURE) && Op::IAdd.is(LOCAL) && Op::IAdd.is(TOTAL));
        assert!(Op::FAdd.is(TOTAL) && !Op::FAdd.is(EXACT));
        assert!(Op::Load.is(LOCAL) && !Op::Load.is(PURE));
        assert!(!Op::ControlBarrier.is(LOCAL) && !Op::GroupNonUniformQuadAnyKHR.is(LOCAL));
    }
}
