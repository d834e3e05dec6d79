//! Where an expression ends: in an input, in memory, or in a value that is already there.

use super::allowed::Feature;
use super::known::{Known, Origin, Value};
use super::needs::Need;
use super::state::{Global, Place, Pooled};
use super::style::Extra;
use super::types::{Scalar, Ty, UINT};
use super::writer::Writer;
use crate::ir::{Decoration, Instruction, Op};

impl Writer<'_> {
    /// Offers a value to the rest of the expression and of its scope.
    pub fn remember(&mut self, value: Value) {
        self.tree.nearby.push(value);
        let key = self.dice.next();
        self.body.pool.push(Pooled {
            key,
            value,
            is_pending: false,
            is_final: false,
        });
    }

    pub fn leaf(&mut self, ty: Ty) -> Value {
        let wants_exact = self.tree.wants_exact;
        let fits = |it: &Value| it.ty == ty && (!wants_exact || it.known.is_exact(ty.scalar()));
        let nearby = self.tree.nearby.iter();
        let nearby = nearby.filter(|it| fits(it) && it.known.origin != Origin::Constant);
        // The first is where a chain started.
        let nearby = match self.dice.percent(50) {
            true => self.dice.any(nearby.take(1)),
            false => self.dice.any(nearby),
        };
        if let Some(&value) = nearby.filter(|_| self.dice.percent(40)) {
            return value;
        }
        let source = self.dice.below(if self.tree.varies { 30 } else { 10 });
        let is_in_flow = !self.body.carried.is_empty() || self.body.call_depth > 0;
        let pooled = self.body.pool.iter_mut().filter(|it| {
            let is_wanted = source < 2 || source < 4 && (it.is_pending || is_in_flow);
            is_wanted && !it.is_final && fits(&it.value)
        });
        let found = match self.dice.by_key(pooled.map(|it| (it.key, it))) {
            Some(pooled) => {
                pooled.is_pending = false;
                Some(pooled.value)
            }
            None if wants_exact && ty.scalar() != Scalar::Bool && !ty.is_integer() => None,
            None if source == 4 => self.load_owned(ty),
            None if source < 7 => self.read_carried(ty),
            None => None,
        };
        let value = found.unwrap_or_else(|| self.input(ty));
        self.tree.nearby.push(value);
        value
    }

    /// A value that no compiler can know. A float is exact.
    pub fn input(&mut self, ty: Ty) -> Value {
        if ty.is_bool() {
            return self.bool_input(ty);
        }
        let special = match self.dice.below(16) {
            1.. if self.tree.varies => self.own_input(ty).or_else(|| self.port_input(ty)),
            5..8 if self.style.invocations() > 1 => self.own_input(ty),
            0 | 1 => self.built_in_input(ty),
            3 | 4 if self.style.invocations() > 1 => self.built_in_input(ty),
            2 if ty == UINT => self.runtime_array_input(),
            3..12 => self.port_input(ty),
            _ => None,
        };
        special.unwrap_or_else(|| self.buffer_input(ty))
    }

    fn bool_input(&mut self, ty: Ty) -> Value {
        if let Some(facing) = self
            .dice
            .percent(10)
            .then(|| self.built_in_input(ty))
            .flatten()
        {
            return facing;
        }
        let compared = [
            (Op::ULessThan, Scalar::Unsigned(32)),
            (Op::SGreaterThan, Scalar::Signed(32)),
            (Op::FOrdLessThan, Scalar::Float(32)),
        ];
        let (opcode, scalar) = self.dice.pick(&compared);
        let (opcode, scalar) = match self.allows(opcode) {
            true => (opcode, scalar),
            false => (Op::INotEqual, Scalar::Unsigned(32)),
        };
        let left = self.input(ty.of(scalar));
        let small = match scalar {
            Scalar::Float(_) => Need::Within(-1.0, 3.0),
            _ => Need::Between(1, 6),
        };
        let right = self.constant_within(left.ty, &small.bounds(scalar, scalar));
        self.apply(opcode, ty, &[left, right])
    }

    /// The length of a runtime array, or an element of it. It is taken to have at least one.
    fn runtime_array_input(&mut self) -> Option<Value> {
        if !self.style.has(Extra::BuiltIns)
            || !self.allows_all(&[Op::TypeRuntimeArray, Op::ArrayLength, Op::UMod])
        {
            return None;
        }
        let storage = self.storage_buffer_class();
        let variable = self.global(Global::RuntimeArray, |it, id| {
            let (element, stride) = (it.type_id(UINT), it.dice.pick(&[4, 4, 8, 16]));
            let stride = if it.allowed.feature(Feature::PaddedLayouts) {
                stride
            } else {
                4
            };
            let array = it.add_global(Instruction::new(Op::TypeRuntimeArray).id(element));
            it.decorate(array, Decoration::ArrayStride, &[stride]);
            let block = it.add_global(Instruction::new(Op::TypeStruct).ids([element, array]));
            for (member, offset) in [(0, 0), (1, stride)] {
                it.decorate_member(block, member, Decoration::Offset, &[offset]);
                it.decorate_member(block, member, Decoration::NonWritable, &[]);
            }
            it.decorate(block, it.storage_block_decoration(), &[]);
            it.define_variable(id, storage, block, None);
            it.bind(&[id]);
        });
        let length = self.opaque(Op::ArrayLength, UINT, &[variable], &[1]);
        if self.dice.percent(30) {
            return Some(length);
        }
        let (index, member) = (self.buffer_input(UINT), self.uint(1));
        let index = self.apply(Op::UMod, UINT, &[index, length]);
        let array = Place::at(variable, UINT, storage).then(member.id, UINT);
        Some(self.load_input(&array.then(index.id, UINT)))
    }

    pub fn load_input(&mut self, place: &Place) -> Value {
        Value {
            known: Known::of_input(place.ty),
            ..self.load(place)
        }
    }

    /// Loads an input, or mostly takes it from an earlier load that has the same name.
    pub fn cached_input(&mut self, name: [u32; 2], place: &Place) -> Value {
        let key = u64::from(name[0]) << 32 | u64::from(name[1]);
        let loads_again = self.dice.percent(15);
        match self.body.pool.iter().find(|it| it.key == key) {
            Some(earlier) if !loads_again => earlier.value,
            _ => {
                let value = self.load_input(place);
                self.body.pool.push(Pooled {
                    key,
                    value,
                    is_pending: false,
                    is_final: false,
                });
                value
            }
        }
    }
}
