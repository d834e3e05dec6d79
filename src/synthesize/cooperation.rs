//! Atomics, barriers and shared memory, used so that no order of invocations changes a result.

use super::known::Value;
use super::needs::Need;
use super::recipe::Stage;
use super::state::{BufferKind, Global, Place, Role};
use super::style::Extra;
use super::types::{INT, Ty, UINT};
use super::writer::Writer;
use crate::ir::spirv::{MemorySemantics, Scope};
use crate::ir::{Id, Instruction, Op, StorageClass};

/// Any number of one of these leave the same, in whatever order.
const COMMUTING: [Op; 11] = [
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicIIncrement,
    Op::AtomicIDecrement,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
];

const ORDERED: [Op; 4] = [
    Op::AtomicLoad,
    Op::AtomicStore,
    Op::AtomicExchange,
    Op::AtomicCompareExchange,
];

fn memory_class(storage: StorageClass) -> MemorySemantics {
    match storage {
        StorageClass::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
        _ => MemorySemantics::UNIFORM_MEMORY,
    }
}

impl Writer<'_> {
    fn atomic(&mut self, opcode: Op, place: &Place) -> Option<Value> {
        let ty = place.ty;
        let scope = match place.storage {
            StorageClass::Workgroup => Scope::Workgroup,
            _ => Scope::Device,
        };
        let (scope, relaxed) = (self.uint(scope as u32).id, self.uint(0).id);
        let mut operands = vec![self.pointer(place), scope, relaxed];
        let values = match opcode {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => 0,
            Op::AtomicCompareExchange => {
                operands.push(relaxed);
                2
            }
            _ => 1,
        };
        operands.extend((0..values).map(|_| self.expression(ty, Need::Any).id));
        if opcode == Op::AtomicStore {
            self.push(Instruction::new(opcode).ids(operands));
            return None;
        }
        Some(self.opaque(opcode, ty, &operands, &[]))
    }

    fn suits_atomic(&self, opcode: Op, ty: Ty) -> bool {
        let has_its_sign = match opcode {
            Op::AtomicSMin | Op::AtomicSMax => ty == INT,
            Op::AtomicUMin | Op::AtomicUMax => ty == UINT,
            _ => true,
        };
        self.style.has(Extra::Atomics)
            && self.allows(opcode)
            && (has_its_sign || self.style.has(Extra::MixedSigns))
    }

    /// No other invocation touches the place, so any atomic will do and its result is certain.
    pub fn atomic_on_own(&mut self, place: &Place) -> Option<()> {
        let is_shareable = !matches!(
            place.storage,
            StorageClass::Function | StorageClass::Private
        );
        let all = COMMUTING.into_iter().chain(ORDERED);
        let fitting = Vec::from_iter(all.filter(|&it| self.suits_atomic(it, place.ty)));
        let opcode = self.dice.any(fitting)?;
        (is_shareable && [UINT, INT].contains(&place.ty)).then_some(())?;
        if let Some(result) = self.atomic(opcode, place).filter(|_| self.dice.percent(70)) {
            self.observe_now_or_later(result, false);
        }
        Some(())
    }

    /// A few atomics among plain accesses to a word of this invocation's, or one on a word of all.
    pub fn use_atomics(&mut self) -> Option<()> {
        let ty = self.dice.pick(&[UINT, INT]);
        if self.style.stage == Stage::Compute && self.dice.percent(65) {
            self.style.has(Extra::Atomics).then_some(())?;
            let place = self.member(BufferKind::Results, Role::Numbered(0), ty);
            let place = self.materialised(&place);
            for _ in 0..self.dice.between(2, 4) {
                if self.dice.percent(35) || self.atomic_on_own(&place).is_none() {
                    let value = self.load(&place);
                    self.observe_now_or_later(value, false);
                }
            }
            return Some(());
        }
        let kind = self.dice.below(COMMUTING.len() as u32);
        let opcode = COMMUTING[kind as usize];
        // A vertex may be shaded more than once.
        (self.suits_atomic(opcode, ty) && self.style.stage != Stage::Vertex).then_some(())?;
        let place = self.member(BufferKind::Shared, Role::Numbered(kind), ty);
        self.atomic(opcode, &place);
        Some(())
    }

    fn barrier(&mut self, storage: StorageClass) {
        let scope = self.uint(Scope::Workgroup as u32).id;
        let semantics = MemorySemantics::ACQUIRE_RELEASE | memory_class(storage);
        let semantics = self.uint(semantics.bits()).id;
        if self.dice.percent(30) && self.allows(Op::MemoryBarrier) {
            self.push(Instruction::new(Op::MemoryBarrier).ids([scope, semantics]));
        }
        self.push(Instruction::new(Op::ControlBarrier).ids([scope, scope, semantics]));
    }

    /// In each round every invocation writes its own element, and after a barrier reads others.
    pub fn exchange(&mut self) -> Option<()> {
        let count = self.style.invocations();
        let is_possible = count > 1 && self.allows_all(&[Op::ControlBarrier, Op::UMod]);
        (is_possible && self.body.context.is_uniform).then_some(())?;
        let ty = self.draw_type(|_, it| it.is_number())?;
        let array = self.shared_array(ty);
        let own = self.local_index().id;
        let other = match self.dice.below(3) {
            0 => {
                let index = self.dice.below(count);
                self.uint(index).id
            }
            _ => self.neighbour(own),
        };
        let [own, other] = [own, other].map(|it| self.materialised(&array.then(it, ty)));
        for _ in 0..self.dice.between(1, 3) {
            let operand = self.expression(ty, Need::Stored);
            let number = self.invocation_number(ty);
            let value = self.mixed(operand, number);
            self.store(&own, value);
            self.barrier(array.storage);
            for _ in 0..self.dice.between(1, 2) {
                let place = self.dice.pick(&[&other, &other, &own]);
                let value = self.load(place);
                self.observe_now_or_later(value, false);
            }
            self.barrier(array.storage);
        }
        Some(())
    }

    /// A value that differs between invocations, where the type allows one.
    fn invocation_number(&mut self, ty: Ty) -> Value {
        let (record, is_word) = (self.local_index().id, [UINT, INT].contains(&ty));
        match ty {
            _ if is_word => {
                let zero = self.uniform_constant(ty, 0).id;
                self.opaque(Op::IAdd, ty, &[record, zero], &[])
            }
            _ if ty.is_float() && !ty.is_vector() && self.allows(Op::ConvertUToF) => {
                self.opaque(Op::ConvertUToF, ty, &[record], &[])
            }
            _ => self.own_input(ty).unwrap_or_else(|| self.input(ty)),
        }
    }

    fn neighbour(&mut self, own: Id) -> Id {
        let count = self.style.invocations();
        let distance = self.dice.between(1, count - 1);
        let [distance, count] = [distance, count].map(|it| self.uint(it).id);
        let ahead = self.opaque(Op::IAdd, UINT, &[own, distance], &[]).id;
        self.opaque(Op::UMod, UINT, &[ahead, count], &[]).id
    }

    fn shared_array(&mut self, element: Ty) -> Place {
        let ty = self.shapes.array(element, self.style.invocations());
        if self.dice.percent(30) && !self.style.has(Extra::TwoWorkgroups) {
            return self.member(BufferKind::Shared, Role::Numbered(0), ty);
        }
        let id = self.global(Global::Exchanged(ty), |it, id| {
            let pointee = it.type_id(ty);
            it.define_variable(id, StorageClass::Workgroup, pointee, None);
        });
        Place::at(id, ty, StorageClass::Workgroup)
    }
}
