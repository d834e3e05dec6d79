//! The rows that move values without computing: into and out of composites, and by choice.

use super::row::{Row, core_by};
use crate::ir::Op;
use crate::ir::build::Declaration;
use crate::synthesize::allowed::{Code, Feature};
use crate::synthesize::known::{Known, Value};
use crate::synthesize::needs::Need;
use crate::synthesize::style::Extra;
use crate::synthesize::types::{BOOL, Scalar, Ty};
use crate::synthesize::writer::Writer;

#[rustfmt::skip]
pub const COMPOSITES: &[Row] = &[
    core_by(Op::CompositeExtract, |_| true, extract).weight(20),
    core_by(Op::CompositeInsert, Ty::is_composite, insert).weight(14),
    core_by(Op::CompositeConstruct, Ty::is_composite, construct).weight(10),
    core_by(Op::VectorShuffle, Ty::is_vector, shuffle).weight(14),
    core_by(Op::VectorExtractDynamic, |it| !it.is_composite(), extract_dynamic),
    core_by(Op::VectorInsertDynamic, Ty::is_vector, insert_dynamic),
    core_by(Op::CopyObject, |_| true, copy).weight(1),
];

#[rustfmt::skip]
pub const CHOICES: &[Row] = &[
    core_by(Op::Select, |_| true, select).weight(20),
    core_by(Op::FunctionCall, |_| true, |w, _, ty| w.call(Some(ty), None))
        .with(&[Op::FunctionParameter, Op::ReturnValue]).weight(3),
];

/// Indices that lead to a part of that type, or else to any part.
fn path_into(w: &mut Writer, whole: Ty, wanted: Option<Ty>) -> (Vec<u32>, Ty) {
    let (mut path, mut ty) = (Vec::new(), whole);
    while let Some(index) = w.step_into(ty, wanted, path.is_empty()) {
        path.push(index);
        ty = w.shapes.part(ty, index);
    }
    (path, ty)
}

/// A composite that is mostly made on the spot, which is what a compiler looks through.
fn source(w: &mut Writer, ty: Ty) -> Value {
    match w.dice.percent(65) && w.tree.operations_left > 0 {
        true => {
            let value = w.value(ty);
            w.guard(value, &Need::Stored.bounds(ty.scalar(), ty.scalar()))
        }
        false => w.operand(ty, Need::Stored),
    }
}

fn extract(w: &mut Writer, _: Code, ty: Ty) -> Option<Value> {
    let holds_it = |w: &Writer, it: Ty| it != ty && w.shapes.contains(it, ty);
    let given = w.tree.subject.map(|it| it.ty).filter(|&it| holds_it(w, it));
    let whole = given.or_else(|| w.draw_type(holds_it))?;
    // Taking a composite apart does not use up the expression.
    w.tree.operations_left += w.dice.below(2);
    let whole = source(w, whole);
    let (path, _) = path_into(w, whole.ty, Some(ty));
    Some(match path.split_last() {
        Some((last, first @ [_, ..])) if w.dice.percent(30) => {
            let part = w.extract(whole, first);
            w.extract(part, &[*last])
        }
        _ => w.extract(whole, &path),
    })
}

fn insert(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    if w.sometimes(Extra::Undefs, 40) && w.allows(Op::Undef) {
        return Some(fill_undefined(w, code, ty));
    }
    let mut whole = source(w, ty);
    for _ in 0..w.dice.pick(&[1, 1, 2]) {
        let (path, part) = path_into(w, ty, None);
        let part = w.operand(part, Need::Stored);
        whole = w.apply_with(code, ty, &[part, whole], &path);
    }
    Some(whole)
}

/// Replaces every part of an undefined value, as LLVM builds a composite.
fn fill_undefined(w: &mut Writer, code: Code, ty: Ty) -> Value {
    let type_id = w.type_id(ty);
    let mut id = w.declare(Declaration::of_value(Op::Undef, type_id, &[]));
    let (count, mut parts) = (w.shapes.count(ty), Vec::new());
    let first = w.dice.below(count);
    for index in (first..count).chain(0..first) {
        let part = w.operand(w.shapes.part(ty, index), Need::Stored);
        id = w.opaque(code, ty, &[part.id, id], &[index]).id;
        parts.push(part);
    }
    let known = Known::after(code, ty, &parts);
    Value { id, ty, known }
}

fn construct(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let (count, mut filled, mut parts) = (w.shapes.count(ty), 0, Vec::new());
    // The parts of one value, in order or nearly so, look like a copy of it.
    let model = w.dice.percent(25).then(|| source(w, ty));
    while filled < count {
        let mut part = w.shapes.part(ty, filled);
        if ty.is_vector() && model.is_none() && w.dice.percent(30) {
            part = ty.times(w.dice.between(1, (count - filled).min(count - 1)));
        }
        let other = w.dice.below(count);
        parts.push(match model {
            Some(model) if w.dice.percent(35) && w.shapes.part(ty, other) == part => {
                w.extract(model, &[other])
            }
            Some(model) => w.extract(model, &[filled]),
            None => w.operand(part, Need::Stored),
        });
        filled += if ty.is_vector() { part.lanes() } else { 1 };
    }
    Some(w.apply(code, ty, &parts))
}

fn vector_like(w: &mut Writer, ty: Ty) -> Ty {
    let given = w.tree.subject.map(|it| it.ty);
    if let Some(given) = given.filter(|it| it.is_vector() && it.scalar() == ty.scalar()) {
        return given;
    }
    match w.dice.percent(50) && ty.is_vector() {
        true => ty,
        false => ty.times(w.dice.between(2, 4)),
    }
}

fn shuffle(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let [first, second] = [(); 2].map(|()| vector_like(w, ty));
    let first = source(w, first);
    let second = match w.dice.percent(35) {
        true => first,
        false => source(w, second),
    };
    let choices = first.ty.lanes() + second.ty.lanes();
    let is_in_order = w.dice.percent(20);
    let lanes = (0..ty.lanes()).map(|lane| match is_in_order && w.dice.percent(80) {
        true => lane,
        false => w.dice.below(choices),
    });
    let lanes = Vec::from_iter(lanes);
    Some(w.apply_with(code, ty, &[first, second], &lanes))
}

fn extract_dynamic(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let vector = vector_like(w, ty);
    let operands = [source(w, vector), w.index_below(vector.lanes())];
    Some(w.apply(code, ty, &operands))
}

fn insert_dynamic(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let operands = [
        source(w, ty),
        w.operand(ty.times(1), Need::Stored),
        w.index_below(ty.lanes()),
    ];
    Some(w.apply(code, ty, &operands))
}

fn copy(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let original = source(w, ty);
    Some(w.apply(code, ty, &[original]))
}

fn select(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let takes_any_type = w.style.minor >= 4;
    if ty.lanes() == 0 && !(takes_any_type && w.allowed.feature(Feature::CompositeSelects)) {
        return None;
    }
    let is_whole = ty.lanes() == 0 || takes_any_type && w.dice.percent(30);
    let condition = if is_whole { BOOL } else { ty.of(Scalar::Bool) };
    // The condition comes first, so that the choices may be what it compared.
    // It costs nothing, unless only another select can give it, which would never end.
    let mut rows = w.rows.iter().map(|it| super::row_at(it.0));
    let has_end = rows.any(|it| it.code != code && !it.is_final && w.may_give(it, condition));
    w.tree.operations_left += u32::from(has_end);
    let given = if w.tree.subject.is_some() { 3 } else { 0 };
    let before = w.tree.nearby.len().saturating_sub(given);
    let condition = match w.dice.percent(80) {
        true => w.value(condition),
        false => w.operand(condition, Need::Any),
    };
    let bounds = Need::Any.bounds(ty.scalar(), ty.scalar());
    let compared = w.tree.nearby[before..].iter().copied();
    let compared = Vec::from_iter(compared.filter(|it| it.ty == ty && bounds.hold(*it)));
    let [a, b] = match compared[..] {
        [.., a, b] if w.dice.percent(50) => w.dice.pick(&[[a, b], [b, a]]),
        _ => [(); 2].map(|()| w.operand(ty, Need::Any)),
    };
    Some(w.apply(code, ty, &[condition, a, b]))
}
