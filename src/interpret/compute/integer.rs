//! Component-wise operations on integers and booleans.

use super::lane::{Lane, LaneFunction};
use crate::interpret::image::RESIDENT;
use crate::interpret::value::{Cell, RegionId, Taint};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

pub const fn core(opcode: Op) -> Option<LaneFunction> {
    Some(match opcode {
        Op::IAdd => |l| l.bits(l.unsigned(0).wrapping_add(l.unsigned(1))),
        Op::ISub => |l| l.bits(l.unsigned(0).wrapping_sub(l.unsigned(1))),
        Op::IMul => |l| l.bits(l.unsigned(0).wrapping_mul(l.unsigned(1))),
        Op::SNegate => |l| l.bits(l.unsigned(0).wrapping_neg()),
        Op::UDiv => |l| l.bits_or_undefined(l.unsigned(0).checked_div(l.unsigned(1))),
        Op::UMod => |l| l.bits_or_undefined(l.unsigned(0).checked_rem(l.unsigned(1))),
        Op::SDiv => {
            |l| l.bits_or_undefined(l.signed(0).checked_div(l.signed(1)).map(|it| it as u64))
        }
        Op::SRem => |l| remainder(l, false),
        Op::SMod => |l| remainder(l, true),
        Op::ShiftLeftLogical => |l| shift(l, |by| l.unsigned(0) << by),
        Op::ShiftRightLogical => |l| shift(l, |by| l.unsigned(0) >> by),
        Op::ShiftRightArithmetic => |l| shift(l, |by| (l.signed(0) >> by) as u64),
        Op::BitwiseAnd | Op::LogicalAnd => |l| absorbing(l, 0, l.unsigned(0) & l.unsigned(1)),
        Op::LogicalOr => |l| absorbing(l, 1, l.unsigned(0) | l.unsigned(1)),
        Op::BitwiseOr => |l| l.bits(l.unsigned(0) | l.unsigned(1)),
        Op::BitwiseXor => |l| l.bits(l.unsigned(0) ^ l.unsigned(1)),
        Op::Not | Op::LogicalNot => |l| l.bits(!l.unsigned(0)),
        Op::BitCount => |l| l.bits(l.unsigned(0).count_ones().into()),
        Op::BitReverse => |l| l.bits(l.unsigned(0).reverse_bits() >> (64 - l.from.width())),
        Op::BitFieldInsert => |l| {
            field(l, 2, |offset, mask| {
                l.unsigned(0) & !(mask << offset) | (l.unsigned(1) & mask) << offset
            })
        },
        Op::BitFieldUExtract => |l| field(l, 1, |offset, mask| l.unsigned(0) >> offset & mask),
        Op::BitFieldSExtract => |l| {
            field(l, 1, |offset, mask| {
                let sign = mask ^ mask >> 1;
                (l.unsigned(0) >> offset & mask ^ sign).wrapping_sub(sign)
            })
        },
        Op::IEqual | Op::LogicalEqual => |l| l.truth(l.unsigned(0) == l.unsigned(1)),
        Op::INotEqual | Op::LogicalNotEqual => |l| l.truth(l.unsigned(0) != l.unsigned(1)),
        Op::ULessThan => |l| l.truth(l.unsigned(0) < l.unsigned(1)),
        Op::ULessThanEqual => |l| l.truth(l.unsigned(0) <= l.unsigned(1)),
        Op::UGreaterThan => |l| l.truth(l.unsigned(0) > l.unsigned(1)),
        Op::UGreaterThanEqual => |l| l.truth(l.unsigned(0) >= l.unsigned(1)),
        Op::SLessThan => |l| l.truth(l.signed(0) < l.signed(1)),
        Op::SLessThanEqual => |l| l.truth(l.signed(0) <= l.signed(1)),
        Op::SGreaterThan => |l| l.truth(l.signed(0) > l.signed(1)),
        Op::SGreaterThanEqual => |l| l.truth(l.signed(0) >= l.signed(1)),
        // Every texel is resident. What a device makes of a code that no lookup gave is not known.
        Op::ImageSparseTexelsResident => |l| {
            let code = l.arguments[0];
            let is_of_lookup = code.bits == RESIDENT.bits && code.taint.has(RESIDENT.taint);
            let mut truth = l.truth(true);
            truth.taint = truth.taint.without(RESIDENT.taint.when(is_of_lookup));
            truth.tainted(Taint::UNMODELLED.when(!is_of_lookup))
        },
        Op::PtrEqual => |l| l.truth(same_bits(l.arguments[0], l.arguments[1])),
        Op::PtrNotEqual => |l| l.truth(!same_bits(l.arguments[0], l.arguments[1])),
        Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => |l| l.bits(l.unsigned(0)),
        Op::SConvert => |l| l.bits(l.signed(0) as u64),
        _ => return None,
    })
}

pub const fn glsl(operation: Glsl) -> Option<LaneFunction> {
    Some(match operation {
        Glsl::SAbs => |l| l.bits(l.signed(0).unsigned_abs()),
        Glsl::SSign => |l| l.bits(l.signed(0).signum() as u64),
        Glsl::UMin => |l| l.bits(l.unsigned(0).min(l.unsigned(1))),
        Glsl::UMax => |l| l.bits(l.unsigned(0).max(l.unsigned(1))),
        Glsl::SMin => |l| l.bits(l.signed(0).min(l.signed(1)) as u64),
        Glsl::SMax => |l| l.bits(l.signed(0).max(l.signed(1)) as u64),
        Glsl::UClamp => |l| l.bits_or_undefined(clamp([0, 1, 2].map(|at| l.unsigned(at)))),
        Glsl::SClamp => {
            |l| l.bits_or_undefined(clamp([0, 1, 2].map(|at| l.signed(at))).map(|it| it as u64))
        }
        Glsl::FindILsb => |l| highest_bit(l, l.unsigned(0) & l.unsigned(0).wrapping_neg()),
        Glsl::FindUMsb => |l| highest_bit(l, l.unsigned(0)),
        Glsl::FindSMsb => |l| highest_bit(l, (l.signed(0) ^ l.signed(0) >> 63) as u64),
        _ => return None,
    })
}

/// The two members of the result of an operation with a carry or a high half.
pub fn extended(opcode: Op) -> Option<[LaneFunction; 2]> {
    let (low, high): (Op, LaneFunction) = match opcode {
        Op::IAddCarry => (Op::IAdd, |l| {
            l.truth(l.unsigned(0) > !l.unsigned(1) & l.from.mask())
        }),
        Op::ISubBorrow => (Op::ISub, |l| l.truth(l.unsigned(0) < l.unsigned(1))),
        Op::UMulExtended => (Op::IMul, |l| {
            let product = u128::from(l.unsigned(0)) * u128::from(l.unsigned(1));
            l.bits((product >> l.from.width()) as u64)
        }),
        Op::SMulExtended => (Op::IMul, |l| {
            let product = i128::from(l.signed(0)) * i128::from(l.signed(1));
            l.bits((product >> l.from.width()) as u64)
        }),
        _ => return None,
    };
    Some([core(low)?, high])
}

/// For an operation that promises not to wrap: takes its operands and then its result, and leaves
/// the result undefined where it did.
pub fn wrap_check(opcode: Op, signed: bool) -> Option<LaneFunction> {
    fn kept(l: &Lane, signed: bool, exact: fn(i128, i128) -> Option<i128>) -> Cell {
        let wide = |at| {
            if signed {
                l.signed(at).into()
            } else {
                l.unsigned(at).into()
            }
        };
        l.bits_or_undefined((exact(wide(0), wide(1)) == Some(wide(2))).then(|| l.unsigned(2)))
    }
    fn shifted(value: i128, by: i128) -> Option<i128> {
        value.checked_mul(1 << (by & 63))
    }
    Some(match (opcode, signed) {
        (Op::IAdd, true) => |l| kept(l, true, i128::checked_add),
        (Op::IAdd, false) => |l| kept(l, false, i128::checked_add),
        (Op::ISub, true) => |l| kept(l, true, i128::checked_sub),
        (Op::ISub, false) => |l| kept(l, false, i128::checked_sub),
        (Op::IMul, true) => |l| kept(l, true, i128::checked_mul),
        (Op::IMul, false) => |l| kept(l, false, i128::checked_mul),
        (Op::ShiftLeftLogical, true) => |l| kept(l, true, shifted),
        (Op::ShiftLeftLogical, false) => |l| kept(l, false, shifted),
        (Op::SNegate, true) => {
            |l| l.bits_or_undefined((l.unsigned(0) != l.from.sign_bit()).then(|| l.unsigned(2)))
        }
        _ => return None,
    })
}

/// The side that is not chosen may be undefined.
#[inline(always)]
pub fn select(l: &Lane) -> Cell {
    let [condition, if_true, if_false, _] = l.arguments;
    if condition.is_undefined() && same_bits(if_true, if_false) {
        return if_true.tainted(if_false.taint);
    }
    if condition.bits != 0 {
        if_true
    } else {
        if_false
    }
    .tainted(condition.taint)
}

/// Takes the old value, the new one and the comparator.
pub fn compare_exchange(l: &Lane) -> Cell {
    l.bits(l.unsigned((l.unsigned(0) == l.unsigned(2)).into()))
}

/// Takes two pointers and their stride.
pub fn elements_apart(l: &Lane) -> Cell {
    let distance = l.unsigned(0).wrapping_sub(l.unsigned(1)) as i64;
    let elements = distance.checked_div(l.unsigned(2) as i64);
    let region = l.arguments[0].region;
    let is_one_array = region == l.arguments[1].region && region != RegionId::OUT_OF_BOUNDS;
    l.bits_or_undefined(elements.filter(|_| is_one_array).map(|it| it as u64))
}

/// The dot products of two words of four bytes each. Some take a third operand to add to.
pub fn packed_dot(opcode: Op) -> Option<LaneFunction> {
    fn dot(l: &Lane, signed: [bool; 2]) -> i128 {
        let byte = |at: usize, place: u32| match signed[at] {
            true => i128::from((l.unsigned(at) >> (8 * place)) as i8),
            false => i128::from((l.unsigned(at) >> (8 * place)) as u8),
        };
        (0..4).map(|place| byte(0, place) * byte(1, place)).sum()
    }
    fn saturated(l: &Lane, signed: [bool; 2]) -> Cell {
        let half = i128::from(l.into.sign_bit());
        let (start, range) = match signed[0] {
            true => (l.into.signed(l.unsigned(2)).into(), -half..half),
            false => (i128::from(l.unsigned(2)), 0..2 * half),
        };
        // Only the last addition saturates.
        let product = Some(dot(l, signed)).filter(|it| range.contains(it));
        l.bits_or_undefined(product.map(|it| (start + it).clamp(range.start, range.end - 1) as u64))
    }
    Some(match opcode {
        Op::SDot => |l| l.bits(dot(l, [true; 2]) as u64),
        Op::UDot => |l| l.bits(dot(l, [false; 2]) as u64),
        Op::SUDot => |l| l.bits(dot(l, [true, false]) as u64),
        Op::SDotAccSat => |l| saturated(l, [true; 2]),
        Op::UDotAccSat => |l| saturated(l, [false; 2]),
        Op::SUDotAccSat => |l| saturated(l, [true, false]),
        _ => return None,
    })
}

fn same_bits(a: Cell, b: Cell) -> bool {
    (a.bits, a.region) == (b.bits, b.region)
}

/// An operand that decides the result alone makes the other harmless, as it is when a compiler
/// drops a short circuit.
#[inline(always)]
fn absorbing(l: &Lane, decisive: u64, result: u64) -> Cell {
    let deciding = l.arguments[..2]
        .iter()
        .filter(|it| it.bits == decisive && !it.is_undefined());
    match deciding.min_by_key(|it| it.taint != Taint::NONE) {
        Some(operand) => Cell::new(decisive, operand.taint),
        None => l.bits(result),
    }
}

fn remainder(l: &Lane, takes_divisors_sign: bool) -> Cell {
    let (dividend, divisor) = (l.signed(0), l.signed(1));
    let rest = dividend.checked_rem(divisor).map(|rest| {
        let adjusts = takes_divisors_sign && rest != 0 && (rest < 0) != (divisor < 0);
        (if adjusts { rest + divisor } else { rest }) as u64
    });
    // Vulkan leaves the result for a negative operand undefined.
    l.bits_or_undefined(rest)
        .tainted(Taint::ARBITRARY.when(dividend < 0 || divisor < 0))
}

#[inline(always)]
fn shift(l: &Lane, by: impl Fn(u64) -> u64) -> Cell {
    let amount = l.unsigned(1);
    l.bits_or_undefined((amount < l.from.width().into()).then(|| by(amount)))
}

/// The offset is the argument at `first`, and the count the next one.
fn field(l: &Lane, first: usize, with: impl Fn(u64, u64) -> u64) -> Cell {
    let (offset, count) = (l.unsigned(first), l.unsigned(first + 1));
    let fits = offset.saturating_add(count) <= l.from.width().into();
    l.bits_or_undefined(fits.then(|| with(offset % 64, ((1u128 << count) - 1) as u64)))
}

fn clamp<T: Ord>([value, least, most]: [T; 3]) -> Option<T> {
    (least <= most).then(|| value.clamp(least, most))
}

fn highest_bit(l: &Lane, of: u64) -> Cell {
    l.bits(of.checked_ilog2().map_or(u64::MAX, u64::from))
}
