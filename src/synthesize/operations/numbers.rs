//! The operations on numbers whose operands depend on each other, or that have two results.

use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op, StorageClass};
use crate::synthesize::allowed::Code;
use crate::synthesize::known::{INEXACT, Value};
use crate::synthesize::needs::Need;
use crate::synthesize::types::{FLOAT, INT, Scalar, Ty, UINT};
use crate::synthesize::writer::Writer;

pub fn clamp(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let (value, scalar) = (w.operand(ty, Need::Any), ty.scalar());
    let greater = match code {
        Code::Glsl(Glsl::UClamp) => Glsl::UMax,
        Code::Glsl(Glsl::SClamp) => Glsl::SMax,
        _ => Glsl::NMax,
    };
    // Floats that may be equal may also be crossed by rounding.
    let [low, high] = if w.dice.percent(30) && w.allows(greater) && ty.is_integer() {
        let ends = [(); 2].map(|()| w.operand(ty, Need::Any));
        [ends[0], w.apply(greater, ty, &ends)]
    } else {
        let bounds = Need::Any.bounds(scalar, scalar);
        let [a, b] = [(); 2].map(|()| w.bits_within(scalar, &bounds));
        let are_crossed = match greater {
            Glsl::UMax => a > b,
            Glsl::SMax => scalar.signed_value(a) > scalar.signed_value(b),
            _ => scalar.decode(a).total_cmp(&scalar.decode(b)).is_gt(),
        };
        if are_crossed { [b, a] } else { [a, b] }.map(|it| w.uniform_constant(ty, it))
    };
    Some(w.apply(code, ty, &[value, low, high]))
}

/// The offset and the count add up to 32 at most.
pub fn bit_field(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let mut operands = vec![w.operand(ty, Need::Any)];
    if code == Code::Core(Op::BitFieldInsert) {
        operands.push(w.operand(ty, Need::Any));
    }
    let number = w.dice.pick(&[UINT, INT]);
    let most = w.dice.pick(&[0, 7, 15, 16, 31]);
    let first = w.operand(number, Need::Between(0, most));
    let room = 32 - first.known.most;
    let second = match w.dice.percent(25) {
        true => w.uniform_constant(number, room),
        false => w.operand(number, Need::Between(0, room)),
    };
    let is_offset_first = w.dice.percent(60);
    operands.extend(if is_offset_first {
        [first, second]
    } else {
        [second, first]
    });
    Some(w.apply(code, ty, &operands))
}

fn second_result(code: Code, ty: Ty) -> Ty {
    match code {
        Code::Glsl(Glsl::Frexp | Glsl::FrexpStruct) => ty.of(Scalar::Signed(32)),
        _ => ty,
    }
}

/// Gives one member of the resulting struct, and leaves the other for later.
pub fn two_results(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let count = if ty.is_float() { 1 } else { 2 };
    let operands = Vec::from_iter((0..count).map(|_| w.operand(ty, Need::Exact)));
    let other = second_result(code, ty);
    let pair = w.shapes.structure(&[ty, other]);
    let pair = w.apply(code, pair, &operands);
    let kept = u32::from(w.dice.percent(60) && other == ty);
    let left = w.extract(pair, &[1 - kept]);
    w.defer(left, false);
    Some(w.extract(pair, &[kept]))
}

/// `Modf` and `Frexp`, which write their second result through a pointer.
pub fn split(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let operand = w.operand(ty, Need::Exact);
    let place = w.variable(StorageClass::Function, second_result(code, ty), None);
    let first = w.opaque(code, ty, &[operand.id, place.base], &[]);
    let second = w.load(&place);
    w.defer(second, false);
    Some(first)
}

/// The bits of the floats from 1 up to 2.
fn bits_of_one_to_two(float: Scalar) -> Need {
    Need::Between(float.encode(1.0), float.encode(2.0) - 1)
}

pub fn bit_cast(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let from = w.draw_type(|_, it| {
        let is_as_large = it.width() * it.lanes() == ty.width() * ty.lanes();
        let suits_float = it.is_integer() && it.lanes() == ty.lanes();
        it != ty && it.is_number() && is_as_large && (ty.is_integer() || suits_float)
    })?;
    let operand = match (from.is_float(), ty.is_float()) {
        // Arithmetic need not keep the sign of a zero, so the bits are those of an input.
        (true, _) => w.uniform_input(from),
        (_, true) => w.operand(from, bits_of_one_to_two(ty.scalar())),
        _ => w.operand(from, Need::Any),
    };
    Some(w.apply(code, ty, &[operand]))
}

pub fn pack_double(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let operand = if ty.is_float() {
        let high = Need::Between(1f64.to_bits() >> 32, (2f64.to_bits() >> 32) - 1);
        let words = [Need::Any, high].map(|it| w.operand(UINT, it));
        w.apply(Op::CompositeConstruct, UINT.times(2), &words)
    } else {
        let double = w.draw_type(|_, it| it == Ty::Lanes(Scalar::Float(64), 1))?;
        w.uniform_input(double)
    };
    Some(w.apply(code, ty, &[operand]))
}

/// Of two vectors, or of four bytes packed in each of two words. Only those saturate, as the sum
/// that comes before must not overflow.
pub fn dot_product(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let saturates = !matches!(code, Code::Core(Op::SDot | Op::UDot | Op::SUDot));
    if !saturates && (ty.width() != 32 || w.dice.percent(60)) {
        let left = w.draw_type(|_, it| {
            let has_its_sign = it.is_unsigned() == (code == Op::UDot.into());
            it.is_integer() && it.is_vector() && it.width() <= ty.width() && has_its_sign
        })?;
        let right = match code {
            Code::Core(Op::SUDot) => left.of(Scalar::Unsigned(left.width())),
            _ => left,
        };
        let capability = match (left.width(), left.lanes()) {
            (8, 4) => Capability::DotProductInput4x8Bit,
            _ => Capability::DotProductInputAll,
        };
        w.try_require(capability).then_some(())?;
        let operands = [left, right].map(|it| w.operand(it, Need::Any));
        return Some(w.apply(code, ty, &operands));
    }
    w.try_require(Capability::DotProductInput4x8BitPacked)
        .then_some(())?;
    let mut operands = Vec::from([(); 2].map(|()| w.operand(UINT, Need::Any)));
    if saturates {
        operands.push(w.operand(ty, Need::Any));
    }
    Some(w.apply_with(code, ty, &operands, &[0]))
}

pub fn matrix_product(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let scalar = ty.scalar();
    let matrix = |columns, rows| Ty::Matrix {
        scalar,
        columns,
        rows,
    };
    // Some matrix of the shader gives the side that the result does not.
    let is_model = |it: &Ty| it.is_matrix() && it.scalar() == scalar;
    let given = w.tree.subject.map(|it| it.ty).filter(is_model);
    let model = given.or_else(|| w.draw_type(|_, it| is_model(&it)))?;
    let inner = w.shapes.count(model);
    let (outer, rows) = (w.shapes.count(ty), w.shapes.part(ty, 0).lanes());
    let types: &[Ty] = match code {
        Code::Core(Op::MatrixTimesVector) => &[matrix(inner, outer), ty.times(inner)],
        Code::Core(Op::VectorTimesMatrix) => &[ty.times(inner), matrix(outer, inner)],
        Code::Core(Op::MatrixTimesMatrix) => &[matrix(inner, rows), matrix(outer, inner)],
        Code::Core(Op::OuterProduct) => &[ty.times(rows), ty.times(outer)],
        _ => &[matrix(rows, outer)],
    };
    let operands = Vec::from_iter(types.iter().map(|&it| w.operand(it, Need::Any)));
    Some(w.apply(code, ty, &operands))
}

/// Of a matrix whose diagonal outweighs the rest, so that it is far from singular.
pub fn inverse(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let (column, mut columns) = (w.shapes.part(ty, 0), Vec::new());
    for place in 0..column.lanes() {
        let weight = |row| if row == place { 4.5 } else { 0.0 };
        let weights = (0..column.lanes()).map(|row| w.float_constant(ty.times(1), weight(row)));
        let weights = Vec::from_iter(weights);
        let terms = [
            w.operand(column, Need::Within(-0.75, 0.75)),
            w.composite_constant(column, &weights),
        ];
        columns.push(w.apply(Op::FAdd, column, &terms));
    }
    let matrix = w.apply(Op::CompositeConstruct, ty, &columns);
    let mut result = w.apply(code, ty, &[matrix]);
    result.known = result.known.sized(1.0, INEXACT);
    Some(result)
}

pub fn interpolate(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let mut operands = vec![w.port(ty)?.base];
    match code {
        Code::Glsl(Glsl::InterpolateAtSample) => operands.push(w.uniform_constant(INT, 0).id),
        Code::Glsl(Glsl::InterpolateAtOffset) => {
            operands.push(w.operand(FLOAT.times(2), Need::Within(-0.5, 0.25)).id);
        }
        _ => {}
    }
    Some(w.opaque(code, ty, &operands, &[]))
}
