use smallvec::SmallVec;

use super::aggregates::{constant_of, room_for, row_of};
use super::code::{Code, Written, rehearse, withhold};
use super::route::{Detour, Route};
use super::variable::Variable;
use crate::transform::prelude::*;
use crate::wire::route_through_dynamic_array::{Bound, Writes};

/// Stores the value at one use in a new array, vector or matrix variable, and makes the use name a
/// load from there. The index is the first 32 bits of a source, brought into range. The source is
/// an available value, which is risky unless it is known to be defined, or a load of such a value
/// from anywhere in the module, which is then repeated.
impl Transformation for wire::RouteThroughDynamicArray {
    type Site = Detour;

    const SUMMARY: &str = "Passes an operand through an array, at an index known only at run time.";
    const FOLLOW_UPS: &[Kind] = &[
        Kind::ToggleAccessChainInstruction,
        Kind::ConvertAndBack,
        Kind::RouteThroughAggregate,
    ];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        self.fresh_ids.iter().copied()
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Detour, Inapplicable> {
        let route = Route::described(cx, &self.id_use_descriptor)?;
        let mut interface_risk = None;
        if !cx.available_before(self.source_id, route.point) {
            let variable = loaded_variable(cx, Id(self.source_id));
            let variable =
                variable.ok_or("the source is neither available nor a repeatable load")?;
            cx.check_global_at(variable, route.point)?;
            interface_risk = cx.global_risk_at(variable, route.point);
        }
        let mut detour = route.detour(cx, fresh, &self.fresh_ids, |it| write(self, it, route))?;
        detour.static_risk = interface_risk;
        Ok(detour)
    }

    fn risk(&self, detour: &Detour, cx: &Context) -> Option<Risk> {
        detour.risk(cx)
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let suits = |cx: &Context, _, ty| cx.is_plain(ty) && room_for(cx, ty) > 1;
        let mut sites_left = 3;
        Route::search(p, suits, |p, route| {
            sites_left -= 1;
            let source = match run_time_source(p, route.point) {
                None if sites_left <= 0 => p.int_constant(p.between(0, 4), false),
                found => found,
            };
            route_by(p, route, source?)
        })
        .or_else(|| {
            let source = p.int_constant(1, false)?;
            Route::search(p, suits, |p, route| route_by(p, route, source))
        })
    }

    fn completed(&self, detour: &Detour, _: &Context) -> Self {
        Self {
            fresh_ids: detour.listing.fresh_ids(),
            ..self.clone()
        }
    }

    fn withhold_ids(&mut self, drop: &mut dyn FnMut() -> bool) {
        withhold(&mut self.fresh_ids, drop);
    }
}

fn write(message: &wire::RouteThroughDynamicArray, code: &mut Code, route: Route) -> Written {
    let bound = Bound::try_from(message.bound).map_err(|_| "the bound is unknown")?;
    let writes = Writes::try_from(message.writes).map_err(|_| "the writes are unknown")?;
    let storage = Variable::storage(message.variable_storage_class)?;
    let initializer = Id(message.initializer_id);
    ensure!(
        code.is_constant(initializer) && !code.is_decorated(initializer),
        "the initializer is not a plain constant"
    );
    let array = code.value_before(initializer, route.point)?;
    let length = length(code, array, route.ty);
    let length = length.ok_or("the initializer is not a small array of the value's type")?;
    let uint = code.integers(32, false, 1)?;
    let source = source_bits(code, Id(message.source_id), uint)?;
    let index = in_range(code, bound, source, uint, length)?;

    let element = |code: &mut Code, (variable, storage), index| {
        let pointer_type = code.pointer_type(storage, route.ty)?;
        code.op(Op::AccessChain, pointer_type, &[variable, index])
    };
    let store = |code: &mut Code, variable, index, value| {
        element(code, variable, index).map(|pointer| code.store(pointer, value))
    };
    let first_value = (writes != Writes::WholeArray).then_some(initializer);
    let mut variable = (code.variable(storage, array, first_value)?, storage);
    match writes {
        Writes::Element => store(code, variable, index, route.value)?,
        Writes::ElementThenNeighbour => {
            store(code, variable, index, route.value)?;
            let one = code.index(1)?;
            let next = code.op(Op::IAdd, uint, &[index, one])?;
            let next = in_range(code, Bound::Remainder, next, uint, length)?;
            let other = code.extract(route.ty, initializer, &[0])?;
            store(code, variable, next, other)?;
        }
        Writes::ElementThenCopy => {
            store(code, variable, index, route.value)?;
            let whole = code.op(Op::Load, array, &[variable.0])?;
            let storage = StorageClass::Function;
            variable = (code.variable(storage, array, None)?, storage);
            code.store(variable.0, whole);
        }
        Writes::EveryElement => {
            for each in 0..length {
                let each = code.index(each)?;
                store(code, variable, each, route.value)?;
            }
        }
        Writes::WholeArray => {
            let parts = SmallVec::<[Id; 8]>::from_elem(route.value, length as usize);
            let whole = code.op(Op::CompositeConstruct, array, &parts)?;
            code.store(variable.0, whole);
        }
    }
    let pointer = element(code, variable, index)?;
    code.op(Op::Load, route.ty, &[pointer])
}

/// The length of a plain array, vector or matrix of at least two elements of the type.
fn length(cx: &Context, array: Id, element: Id) -> Option<u32> {
    let fits = cx.part_type(array, 0) == Some(element)
        && !matches!(cx.ty(array), Type::Struct { .. })
        && cx.is_plain(array)
        && !cx.is_decorated(array);
    cx.part_count(array).filter(|&length| fits && length > 1)
}

fn has_source_type(cx: &Context, id: Id) -> bool {
    matches!(
        cx.lane_type(cx.type_of(id).unwrap_or_default()),
        Type::Int { width: 32, .. } | Type::Float { width: 32 }
    )
}

/// The global variable of a load that gives one defined value wherever it stands. Its pointer is
/// that variable, or a chain into it with constant indices.
fn loaded_variable(cx: &Context, id: Id) -> Option<Id> {
    let load = cx.def(id).filter(|&it| cx.opcode(it) == Op::Load)?;
    cx.facts.is_known_to_be_defined(cx, id).then_some(())?;
    let pointer = cx.id_at(load, 0);
    let definition = cx.def(pointer)?;
    Some(match cx.opcode(definition) {
        Op::Variable => pointer,
        _ => cx.id_at(definition, 0),
    })
}

fn source_bits(code: &mut Code, source: Id, uint: Id) -> Written {
    ensure!(
        has_source_type(code, source),
        "the source is not made of 32-bit numbers"
    );
    let ty = code.type_of(source).unwrap_or_default();
    let mut value = source;
    if code.available_before(source, code.point()) {
        code.defined_operand(source)?;
    } else {
        let load = code.def(source).ok_or("the source is not defined")?;
        let mut pointer = code.id_at(load, 0);
        if let Some(chain) = code.def(pointer).filter(|&it| !code.is_global(it)) {
            let chain = code.instruction(chain);
            pointer = code.define(chain)?;
        }
        value = code.op(Op::Load, ty, &[pointer])?;
    }
    let (lane, lanes) = code.lanes(ty);
    if lanes > 1 {
        value = code.extract(lane, value, &[0])?;
    }
    match lane == uint {
        true => Ok(value),
        false => code.op(Op::Bitcast, uint, &[value]),
    }
}

fn in_range(code: &mut Code, bound: Bound, source: Id, uint: Id, length: u32) -> Written {
    let (opcode, constant) = match bound {
        Bound::Remainder => (Op::UMod, length),
        Bound::Select => {
            let (last, boolean) = (code.index(length - 1)?, code.booleans(1)?);
            let fits = code.op(Op::ULessThanEqual, boolean, &[source, last])?;
            return code.op(Op::Select, uint, &[fits, source, last]);
        }
        _ if !length.is_power_of_two() => return Err("the length is not a power of two".into()),
        Bound::LowBits => (Op::BitwiseAnd, length - 1),
        Bound::HighBits => (Op::ShiftRightLogical, 32 - length.ilog2()),
    };
    let constant = code.index(constant)?;
    code.op(opcode, uint, &[source, constant])
}

fn run_time_source(p: &Proposer, point: Inst) -> Option<Id> {
    let load = |wants_integer: bool| {
        let load = p.pick_instruction(Op::Load, |load| {
            let id = p.result(load).unwrap_or_default();
            let ty = p.result_type(load).unwrap_or_default();
            matches!(p.lane_type(ty), Type::Int { .. }) == wants_integer
                && has_source_type(p, id)
                && loaded_variable(p, id).is_some_and(|variable| {
                    p.check_global_at(variable, point).is_ok()
                        && p.global_risk_at(variable, point).is_none()
                })
        });
        p.result(load?)
    };
    let computed = || {
        p.value(point, ValueClass::Integer, |id| {
            has_source_type(p, id)
                && !p.has_known_value(id)
                && p.facts.is_known_to_be_defined(p, id)
        })
    };
    (p.one_in(4).then(computed).flatten())
        .or_else(|| load(true))
        .or_else(|| load(false))
        .or_else(computed)
}

fn route_by(p: &mut Proposer, route: Route, source: Id) -> Option<()> {
    let existing = || p.pick_type(|ty| length(p, ty, route.ty).is_some_and(|it| it <= 8));
    let array = (!p.one_in(3)).then(existing).flatten().or_else(|| {
        let length = p.pick(&[2, 2, 3, 4, 4, 5, 8])?.min(room_for(p, route.ty));
        row_of(p, route.ty, length)
    })?;
    let last_bound = match length(p, array, route.ty)?.is_power_of_two() {
        true => Bound::HighBits,
        false => Bound::Select,
    };
    let mut message = wire::RouteThroughDynamicArray {
        initializer_id: constant_of(p, array)?.0,
        id_use_descriptor: p.describe_use(route.at),
        variable_storage_class: Variable::draw_storage(p, route.point) as u32,
        source_id: source.0,
        bound: p.between(0, last_bound as u32) as i32,
        writes: p.between(0, Writes::WholeArray as u32) as i32,
        fresh_ids: Vec::new(),
    };
    message.fresh_ids = rehearse(p, route.point, |code| write(&message, code, route))?;
    p.apply(message)
}

#[cfg(test)]
mod tests {
    use super::super::fixture::{assert_proposals_keep_behaviour, operand_of_copy};
    use super::*;
    use crate::transform::fixture::{Fixture, Parts};

    /// %31 loads a built-in after the use, and %43 is an array of three.
    fn parts() -> Parts {
        Fixture::with_main("%30 = OpCopyObject %5 %11 %31 = OpLoad %6 %46 OpReturn")
            .interface("%46")
            .annotations("OpDecorate %46 BuiltIn LocalInvocationIndex")
            .globals(
                "%40 = OpConstant %6 3 %41 = OpTypeArray %5 %40 %42 = OpTypePointer Function %41
                 %43 = OpConstantNull %41 %44 = OpUndef %6
                 %45 = OpTypePointer Input %6 %46 = OpVariable %45 Input",
            )
    }

    fn step(source_id: u32, bound: Bound) -> wire::RouteThroughDynamicArray {
        wire::RouteThroughDynamicArray {
            id_use_descriptor: operand_of_copy(11),
            initializer_id: 43,
            variable_storage_class: StorageClass::Function as u32,
            source_id,
            bound: bound.into(),
            writes: Writes::Element.into(),
            fresh_ids: vec![100],
        }
    }

    #[test]
    fn repeats_a_load_that_is_not_available() {
        parts().build().changes(
            step(31, Bound::Remainder),
            "- %30 = OpCopyObject %5 %11
             + %102 = OpVariable %42 Function %43
             + %100 = OpLoad %6 %46
             + %101 = OpUMod %6 %100 %40
             + %103 = OpAccessChain %16 %102 %101
             + OpStore %103 %11
             + %104 = OpAccessChain %16 %102 %101
             + %105 = OpLoad %5 %104
             + %30 = OpCopyObject %5 %105",
        );
    }

    #[test]
    fn the_index_is_defined_and_in_range() {
        parts()
            .build()
            .refuses(step(13, Bound::LowBits), "power of two")
            .refuses(step(8, Bound::Remainder), "32-bit")
            .refuses(step(30, Bound::Remainder), "neither available")
            .risks(step(44, Bound::Remainder), "may be undefined");
    }

    #[test]
    fn proposals_keep_behaviour() {
        assert_proposals_keep_behaviour(Kind::RouteThroughDynamicArray, 200);
    }
}
