//! Loads, stores and copies, in runs on one variable, so that they overlap in every way: the same
//! pointer, another pointer to the same part, a part and its whole, and indices that may be equal.

use super::known::Value;
use super::needs::Need;
use super::recipe::Stage;
use super::state::{BufferKind, Owned, Place, Role};
use super::style::Extra;
use super::types::{INT, Scalar, Ty, UINT};
use super::writer::Writer;
use crate::ir::build::Build;
use crate::ir::spirv::MemoryAccess;
use crate::ir::{Id, Instruction, Op, StorageClass};

impl Writer<'_> {
    pub fn pointer(&mut self, place: &Place) -> Id {
        if place.path.is_empty() {
            return place.base;
        }
        let is_in_bounds = self.sometimes(Extra::Hints, 10) && self.allows(Op::InBoundsAccessChain);
        let opcode = if is_in_bounds {
            Op::InBoundsAccessChain
        } else {
            Op::AccessChain
        };
        let ty = self.pointer_to(place.storage, place.ty);
        self.op(opcode, ty, &[&[place.base], &place.path[..]].concat())
    }

    /// With its access chain written, so that later accesses share it.
    pub fn materialised(&mut self, place: &Place) -> Place {
        Place::at(self.pointer(place), place.ty, place.storage)
    }

    pub fn load(&mut self, place: &Place) -> Value {
        let pointer = self.pointer(place);
        self.opaque(Op::Load, place.ty, &[pointer], &[])
    }

    pub fn store(&mut self, place: &Place, value: Value) {
        let pointer = self.pointer(place);
        self.push(Instruction::new(Op::Store).ids([pointer, value.id]));
    }

    pub fn index_below(&mut self, count: u32) -> Value {
        let ty = self.dice.pick(&[UINT, UINT, INT]);
        self.operand(ty, Need::Between(0, u64::from(count - 1)))
    }

    /// The next index on the way to a part of the wanted type, or to any part. None on arriving.
    pub fn step_into(&mut self, ty: Ty, wanted: Option<Ty>, must_step: bool) -> Option<u32> {
        let has_arrived = match wanted {
            Some(wanted) => wanted == ty,
            None => !must_step && self.dice.percent(if ty.is_vector() { 50 } else { 20 }),
        };
        let leads_there = |&index: &u32| {
            wanted.is_none_or(|it| self.shapes.contains(self.shapes.part(ty, index), it))
        };
        let indices = (0..self.shapes.count(ty)).filter(leads_there);
        self.dice.any(indices).filter(|_| !has_arrived)
    }

    /// A part of the wanted type, or any part. Some of its indices are computed.
    pub fn part_of(&mut self, whole: &Place, wanted: Option<Ty>) -> Place {
        let mut place = whole.clone();
        while let Some(index) = self.step_into(place.ty, wanted, false) {
            let is_computed = self
                .dice
                .percent(if place.ty.is_vector() { 10 } else { 50 });
            let id = match is_computed && !self.shapes.is_struct(place.ty) {
                true => self.computed_index(self.shapes.count(place.ty)),
                false => self.uint(index).id,
            };
            if self.dice.percent(15) {
                place = self.materialised(&place);
            }
            place = place.then(id, self.shapes.part(place.ty, index));
        }
        place
    }

    /// Often one that is in range already, such as a loop's counter or an earlier index.
    fn computed_index(&mut self, count: u32) -> Id {
        let bounds = Need::Between(0, u64::from(count - 1)).bounds(UINT.scalar(), UINT.scalar());
        let pool = self.body.pool.iter().filter(|it| {
            [UINT, INT].contains(&it.value.ty) && !it.is_final && bounds.hold(it.value)
        });
        let ready = self.dice.by_key(pool.map(|it| (it.key, it.value)));
        let index = ready.filter(|_| self.dice.percent(50)).unwrap_or_else(|| {
            let input = self.uniform_input(UINT);
            let index = self.guard(input, &bounds);
            self.remember(index);
            index
        });
        index.id
    }

    /// Reads memory that this invocation may have written.
    pub fn load_owned(&mut self, ty: Ty) -> Option<Value> {
        let all = self.body.owned.iter().chain(&self.privates);
        let holders = all.filter(|it| self.shapes.contains(it.place.ty, ty));
        let whole = self
            .dice
            .by_key(holders.map(|it| (it.key, &it.place)))?
            .clone();
        let part = self.part_of(&whole, Some(ty));
        Some(self.load(&part))
    }

    /// A variable of the function that holds a value from here on.
    pub fn new_local(&mut self, ty: Ty) -> Owned {
        let first = self.dice.percent(30).then(|| self.any_constant(ty).id);
        let place = self.variable(StorageClass::Function, ty, first);
        if first.is_none() {
            let value = self.expression(ty, Need::Stored);
            self.store(&place, value);
        }
        self.own(place, true)
    }

    fn own(&mut self, place: Place, is_local: bool) -> Owned {
        let key = self.dice.next();
        let owned = Owned {
            key,
            place,
            is_local,
        };
        match owned.place.storage {
            StorageClass::Private => self.privates.push(owned.clone()),
            _ => self.body.owned.push(owned.clone()),
        }
        owned
    }

    fn new_owned(&mut self) -> Option<Owned> {
        self.plant(1);
        let is_composite = self.dice.percent(55);
        let ty = self.draw_type(|_, it| match is_composite {
            true => it.lanes() == 0,
            false => it.lanes() > 0,
        })?;
        let is_compute = self.style.stage == Stage::Compute;
        let is_storable = ty.is_aggregate() || ty.scalar() != Scalar::Bool;
        let place = match self.dice.below(10) {
            0 | 1 => {
                let first = self.any_constant(ty).id;
                self.variable(StorageClass::Private, ty, Some(first))
            }
            2..5 if is_compute && is_storable => {
                let role = Role::Numbered(self.dice.below(2));
                self.member(BufferKind::Results, role, ty)
            }
            5 if is_compute && self.style.invocations() == 1 => {
                let place = self.variable(StorageClass::Workgroup, ty, None);
                let value = self.expression(ty, Need::Stored);
                self.store(&place, value);
                place
            }
            _ => return Some(self.new_local(ty)),
        };
        Some(self.own(place, false))
    }

    fn any_owned(&mut self) -> Option<Owned> {
        let all = self.body.owned.iter().chain(&self.privates);
        let known = match self.dice.below(10) {
            // Code in a branch, a loop or a callee mostly works on what its surroundings do.
            ..6 if self.body.context.depth + self.body.call_depth > 0 => {
                self.body.owned.last().or(self.privates.last())
            }
            ..3 | 6 => self.dice.by_key(all.map(|it| (it.key, it))),
            _ => None,
        };
        known.cloned().or_else(|| self.new_owned())
    }

    /// A few accesses to one variable, and other statements between them.
    pub fn access_memory(&mut self) -> Option<()> {
        let (whole, mut recent) = (self.any_owned()?, Vec::new());
        let is_nested = self.body.context.depth + self.body.call_depth > 0;
        let count = self.dice.between(1, if is_nested { 3 } else { 6 });
        for turn in 0..count {
            let place = self.next_part(&whole.place, &mut recent);
            match self.dice.below(13) {
                _ if self.body.block.is_none() => return Some(()),
                _ if turn == 0 && count > 1 && self.dice.percent(70) => self.overwrite(&place),
                0..4 => self.overwrite(&place),
                4..7 => self.load_to_observe(&place),
                7 => self.copy_memory(&place),
                8 => drop(self.atomic_on_own(&place).or_else(|| self.update(&place))),
                9 | 12 => self.call_on(&whole),
                10 => drop(self.update(&place)),
                _ => self.nested_statement(),
            }
            if self.body.block.is_none() {
                return Some(());
            }
        }
        for _ in 0..self.dice.between(1, 2) - u32::from(is_nested) {
            // All that came between may have changed what the first access left.
            let first = recent.first().cloned().filter(|_| self.dice.percent(50));
            let place = first.unwrap_or_else(|| self.next_part(&whole.place, &mut recent));
            self.load_to_observe(&place);
        }
        Some(())
    }

    fn call_on(&mut self, subject: &Owned) {
        let returns = self.draw_type(|_, it| it.lanes() == 1);
        let returns = returns.filter(|_| self.dice.percent(35) && self.allows(Op::ReturnValue));
        if let Some(result) = self.call(returns, Some(subject)) {
            self.defer(result, false);
        }
    }

    fn next_part(&mut self, whole: &Place, recent: &mut Vec<Place>) -> Place {
        self.plant(1);
        if let Some(place) = self
            .dice
            .any(recent.iter())
            .filter(|_| self.dice.percent(40))
        {
            return place.clone();
        }
        let whole = self.through_any_alias(whole.clone());
        let alike = recent
            .last()
            .map(|it| it.ty)
            .filter(|_| self.dice.percent(60));
        let mut place = self.part_of(&whole, alike);
        if self.dice.percent(70) {
            place = self.materialised(&place);
        }
        if self.sometimes(Extra::Aliases, 8) && self.allows(Op::CopyObject) {
            let (ty, pointer) = (
                self.pointer_to(place.storage, place.ty),
                self.pointer(&place),
            );
            place = Place::at(
                self.op(Op::CopyObject, ty, &[pointer]),
                place.ty,
                place.storage,
            );
        }
        recent.push(place.clone());
        place
    }

    fn overwrite(&mut self, place: &Place) {
        let value = self.expression(place.ty, Need::Stored);
        self.store(place, value);
        if self.sometimes(Extra::Hints, 8) {
            let written = self.body.code.pop();
            (self.body.code).extend(written.map(|it| it.literal(MemoryAccess::VOLATILE.bits())));
        }
    }

    fn update(&mut self, place: &Place) -> Option<()> {
        let earlier = place.ty.is_number().then(|| self.load(place))?;
        let operand = self.expression(place.ty, Need::Small);
        let sum = self.mixed(earlier, operand);
        self.store(place, sum);
        Some(())
    }

    /// Observing is a store too, so half of the loads wait, and leave the run unbroken.
    fn load_to_observe(&mut self, place: &Place) {
        let value = self.load(place);
        match self.dice.percent(50) {
            true => self.defer(value, false),
            false => self.observe(value),
        }
    }

    /// Copies to or from another variable, which later code may change or read.
    fn copy_memory(&mut self, place: &Place) {
        if self.shapes.laid_out(place.ty, None) != place.ty {
            return self.overwrite(place);
        }
        let other = self.new_local(place.ty).place;
        let (to, from) = self.dice.pick(&[(place, &other), (&other, place)]);
        if self.dice.percent(50) && self.allows(Op::CopyMemory) {
            let pointers = [self.pointer(to), self.pointer(from)];
            self.push(Instruction::new(Op::CopyMemory).ids(pointers));
        } else {
            let value = self.load(from);
            self.store(to, value);
        }
        if self.dice.percent(50) {
            let part = self.part_of(from, None);
            self.overwrite(&part);
        }
        let part = self.part_of(to, None);
        self.load_to_observe(&part);
    }
}
