//! The rows for subgroups. They hold for any size of subgroup, and whichever lanes are active.

use super::row::{Row, core_by, is_float_32, is_integer_32};
use crate::ir::Capability::{self, *};
use crate::ir::spirv::{BuiltIn, GroupOperation, Scope};
use crate::ir::{Id, Op, StorageClass};
use crate::synthesize::allowed::Code;
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::recipe::Stage;
use crate::synthesize::types::{BOOL, Ty, UINT};
use crate::synthesize::writer::Writer;

const BALLOT: Ty = UINT.times(4);

const fn subgroup(
    opcode: Op,
    gives: fn(Ty) -> bool,
    write: fn(&mut Writer, Code, Ty) -> Option<Value>,
    capabilities: &'static [Capability],
) -> Row {
    core_by(opcode, gives, write)
        .only_in(Stage::Compute)
        .since(3)
        .needs(capabilities)
        .collective()
        .weight(8)
}

const fn vote(opcode: Op) -> Row {
    subgroup(opcode, |it| it == BOOL, one_operand, &[GroupNonUniformVote])
}

const fn on_ballot(opcode: Op, gives: fn(Ty) -> bool) -> Row {
    subgroup(opcode, gives, read_ballot, &[GroupNonUniformBallot])
        .with(&[Op::GroupNonUniformBallot])
}

const fn scan(opcode: Op, gives: fn(Ty) -> bool) -> Row {
    subgroup(opcode, gives, combine, &[GroupNonUniformArithmetic])
}

const fn from_lane(opcode: Op, capabilities: &'static [Capability]) -> Row {
    use Op::*;
    subgroup(opcode, is_plain, read_lane, capabilities).with(&[
        GroupNonUniformBallot,
        GroupNonUniformBallotBitExtract,
        ULessThan,
        LogicalAnd,
        BitwiseXor,
        BitwiseAnd,
        ISub,
    ])
}

/// Other widths need a feature that no capability names.
fn is_plain(ty: Ty) -> bool {
    is_integer_32(ty) || is_float_32(ty)
}

#[rustfmt::skip]
pub const SUBGROUPS: &[Row] = &[
    subgroup(Op::GroupNonUniformElect, |it| it == BOOL, one_operand, &[GroupNonUniform]),
    vote(Op::GroupNonUniformAll),
    vote(Op::GroupNonUniformAny),
    vote(Op::GroupNonUniformAllEqual),
    subgroup(Op::GroupNonUniformBallot, |it| it == BALLOT, one_operand, &[GroupNonUniformBallot]),
    subgroup(Op::GroupNonUniformBroadcastFirst, is_plain, one_operand, &[GroupNonUniformBallot]),
    on_ballot(Op::GroupNonUniformInverseBallot, |it| it == BOOL),
    on_ballot(Op::GroupNonUniformBallotBitExtract, |it| it == BOOL),
    on_ballot(Op::GroupNonUniformBallotBitCount, |it| it == UINT),
    on_ballot(Op::GroupNonUniformBallotFindLSB, |it| it == UINT),
    on_ballot(Op::GroupNonUniformBallotFindMSB, |it| it == UINT),
    scan(Op::GroupNonUniformIAdd, is_integer_32).weight(40),
    scan(Op::GroupNonUniformIMul, is_integer_32),
    scan(Op::GroupNonUniformSMin, is_integer_32).signed(),
    scan(Op::GroupNonUniformSMax, is_integer_32).signed(),
    scan(Op::GroupNonUniformUMin, |it| is_integer_32(it) && it.is_unsigned()),
    scan(Op::GroupNonUniformUMax, |it| is_integer_32(it) && it.is_unsigned()),
    scan(Op::GroupNonUniformBitwiseAnd, is_integer_32),
    scan(Op::GroupNonUniformBitwiseOr, is_integer_32),
    scan(Op::GroupNonUniformBitwiseXor, is_integer_32),
    scan(Op::GroupNonUniformFAdd, is_float_32),
    scan(Op::GroupNonUniformFMul, is_float_32),
    scan(Op::GroupNonUniformFMin, is_float_32),
    scan(Op::GroupNonUniformFMax, is_float_32),
    scan(Op::GroupNonUniformLogicalAnd, Ty::is_bool),
    scan(Op::GroupNonUniformLogicalOr, Ty::is_bool),
    scan(Op::GroupNonUniformLogicalXor, Ty::is_bool),
    from_lane(Op::GroupNonUniformBroadcast, &[GroupNonUniformBallot]),
    from_lane(Op::GroupNonUniformShuffle, &[GroupNonUniformBallot, GroupNonUniformShuffle]),
    from_lane(Op::GroupNonUniformShuffleXor, &[GroupNonUniformBallot, GroupNonUniformShuffle]),
    from_lane(Op::GroupNonUniformShuffleUp, &[GroupNonUniformBallot, GroupNonUniformShuffleRelative]),
    from_lane(Op::GroupNonUniformShuffleDown, &[GroupNonUniformBallot, GroupNonUniformShuffleRelative]),
    from_lane(Op::GroupNonUniformQuadBroadcast, &[GroupNonUniformBallot, GroupNonUniformQuad]),
    from_lane(Op::GroupNonUniformQuadSwap, &[GroupNonUniformBallot, GroupNonUniformQuad]),
];

fn in_subgroup(w: &mut Writer, code: impl Into<Code>, ty: Ty, operands: &[Id]) -> Value {
    let scope = w.uint(Scope::Subgroup as u32).id;
    w.opaque(code, ty, &[&[scope], operands].concat(), &[])
}

/// The group operation is a literal between two ids.
fn with_operation(w: &mut Writer, code: Code, ty: Ty, how: GroupOperation, ids: &[Id]) -> Value {
    let result = in_subgroup(w, code, ty, &[]);
    let written = w
        .body
        .code
        .pop()
        .map(|it| it.literal(how as u32).ids(ids.iter().copied()));
    w.body.code.extend(written);
    result
}

fn one_operand(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let operands: &[Id] = match code {
        Code::Core(Op::GroupNonUniformElect) => &[],
        Code::Core(Op::GroupNonUniformAllEqual) => &[w.operand(UINT, Need::Between(0, 1)).id],
        Code::Core(Op::GroupNonUniformBroadcastFirst) => &[w.operand(ty, Need::Any).id],
        _ => &[w.operand(BOOL, Need::Any).id],
    };
    Some(in_subgroup(w, code, ty, operands))
}

fn any_operation(w: &mut Writer) -> GroupOperation {
    use GroupOperation::*;
    w.dice.pick(&[Reduce, InclusiveScan, ExclusiveScan])
}

fn active_lanes(w: &mut Writer) -> Id {
    let truth = w.uniform_constant(BOOL, 1).id;
    in_subgroup(w, Op::GroupNonUniformBallot, BALLOT, &[truth]).id
}

fn own_lane(w: &mut Writer) -> Value {
    let place = w.built_in(
        BuiltIn::SubgroupLocalInvocationId,
        UINT,
        StorageClass::Input,
    );
    w.load(&place)
}

fn read_ballot(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    // An empty ballot has no first bit.
    if let Code::Core(Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB) = code {
        let ballot = active_lanes(w);
        return Some(in_subgroup(w, code, ty, &[ballot]));
    }
    let truth = w.operand(BOOL, Need::Any).id;
    let ballot = in_subgroup(w, Op::GroupNonUniformBallot, BALLOT, &[truth]).id;
    Some(match code {
        Code::Core(Op::GroupNonUniformBallotBitCount) => {
            let how = any_operation(w);
            with_operation(w, code, ty, how, &[ballot])
        }
        Code::Core(Op::GroupNonUniformBallotBitExtract) => {
            let first = w.uint(0).id;
            in_subgroup(w, code, ty, &[ballot, first])
        }
        _ => in_subgroup(w, code, ty, &[ballot]),
    })
}

fn combine(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let (operand, how) = (w.operand(ty, Need::Small).id, any_operation(w));
    // A device with quads has subgroups of at least four.
    let needed = [GroupNonUniformClustered, GroupNonUniformQuad];
    if w.dice.percent(20) && needed.iter().all(|&it| w.allowed.capability(it)) {
        needed.into_iter().for_each(|it| w.require(it));
        let size = w.dice.pick(&[1, 2, 2, 4]);
        let operands = [operand, w.uint(size).id];
        return Some(with_operation(
            w,
            code,
            ty,
            GroupOperation::ClusteredReduce,
            &operands,
        ));
    }
    let how = match (code, how) {
        // The first lane would get an infinity.
        (
            Code::Core(Op::GroupNonUniformFMin | Op::GroupNonUniformFMax),
            GroupOperation::ExclusiveScan,
        ) => GroupOperation::InclusiveScan,
        _ => how,
    };
    Some(with_operation(w, code, ty, how, &[operand]))
}

/// Reads another lane, and keeps its own value where that lane takes no part.
fn read_lane(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let Code::Core(opcode) = code else {
        return None;
    };
    let (value, own) = (w.operand(ty, Need::Any), own_lane(w));
    let number = w.dice.below(3);
    let argument = match opcode {
        Op::GroupNonUniformShuffle => w.operand(UINT, Need::Between(0, 3)),
        _ => w.uint(number),
    };
    let lane = match opcode {
        Op::GroupNonUniformShuffleXor => w.apply(Op::BitwiseXor, UINT, &[own, argument]),
        Op::GroupNonUniformShuffleUp => w.apply(Op::ISub, UINT, &[own, argument]),
        Op::GroupNonUniformShuffleDown => w.apply(Op::IAdd, UINT, &[own, argument]),
        Op::GroupNonUniformQuadSwap => {
            let flipped = w.uint(number + 1);
            w.apply(Op::BitwiseXor, UINT, &[own, flipped])
        }
        Op::GroupNonUniformQuadBroadcast => {
            let mask = w.uint(!3);
            let quad = w.apply(Op::BitwiseAnd, UINT, &[own, mask]);
            w.apply(Op::IAdd, UINT, &[quad, argument])
        }
        _ => argument,
    };
    let size = w.built_in(BuiltIn::SubgroupSize, UINT, StorageClass::Input);
    let size = w.load(&size);
    let exists = w.apply(Op::ULessThan, BOOL, &[lane, size]);
    let asked = [
        active_lanes(w),
        w.apply(Op::Select, UINT, &[exists, lane, own]).id,
    ];
    let is_active = in_subgroup(w, Op::GroupNonUniformBallotBitExtract, BOOL, &asked);
    let takes_part = w.apply(Op::LogicalAnd, BOOL, &[exists, is_active]);
    let theirs = in_subgroup(w, code, ty, &[value.id, argument.id]);
    // Before SPIR-V 1.4, a scalar condition selects only between scalars.
    let [theirs, ours] = [theirs, value].map(|it| match ty.is_vector() {
        true => w.extract(it, &[ty.lanes() - 1]),
        false => it,
    });
    Some(w.apply(Op::Select, ours.ty, &[takes_part, theirs, ours]))
}
