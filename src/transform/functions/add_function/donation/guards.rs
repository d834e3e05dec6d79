//! Keeps the operands of a livesafe function within what their instructions demand.

use super::super::safety::{Demand, constant_meets, convertible_range, demands};
use super::code::Translator;
use crate::ir::Operand;
use crate::transform::prelude::*;

impl Translator<'_, '_> {
    pub fn guard(&mut self, inst: &mut Instruction) -> Option<()> {
        for (position, demand) in demands(self.p, inst, |id| self.type_of(id)) {
            let guarded = self.meeting(inst.id_at(position), demand)?;
            *inst.operands.get_mut(position)? = Operand::Id(guarded);
        }
        Some(())
    }

    /// An id for the value that can be tested and then used.
    pub fn steady(&mut self, id: Id) -> Option<Id> {
        match self.declared.contains(&id) || self.p.is_irrelevant(id) {
            true => Some(self.emit(Op::CopyObject, self.type_of(id)?, &[id])),
            false => Some(id),
        }
    }

    fn meeting(&mut self, id: Id, demand: Demand) -> Option<Id> {
        if constant_meets(self.p, id, demand) {
            return Some(id);
        }
        let ty = self.type_of(id)?;
        match demand {
            Demand::AtMost(most) => {
                let mask = self.in_every_lane(ty, (1 << (most + 1).ilog2()) - 1)?;
                Some(self.emit(Op::BitwiseAnd, ty, &[id, mask]))
            }
            Demand::NonZero => {
                let one = self.in_every_lane(ty, 1)?;
                Some(self.emit(Op::BitwiseOr, ty, &[id, one]))
            }
            Demand::Positive(most) => {
                let masked = self.meeting(id, Demand::AtMost(most))?;
                self.meeting(masked, Demand::NonZero)
            }
            Demand::Convertible => {
                let [low, high] = convertible_range(self.p.lane_type(ty))?;
                let (low, high) = (self.in_every_lane(ty, low)?, self.in_every_lane(ty, high)?);
                let boolean = match (self.p.bool_type()?, self.p.lanes(ty).1) {
                    (boolean, 1) => boolean,
                    (boolean, count) => self.p.vector_type(boolean, count)?,
                };
                let x = self.steady(id)?;
                let is_above = self.emit(Op::FOrdGreaterThan, boolean, &[x, low]);
                let is_below = self.emit(Op::FOrdLessThan, boolean, &[x, high]);
                let is_between = self.emit(Op::LogicalAnd, boolean, &[is_above, is_below]);
                Some(self.emit(Op::Select, ty, &[is_between, x, low]))
            }
        }
    }

    fn in_every_lane(&mut self, ty: Id, bits: u64) -> Option<Id> {
        let (lane, count) = self.p.lanes(ty);
        let scalar = self.p.scalar_constant(lane, bits, Relevance::Relevant)?;
        match count {
            1 => Some(scalar),
            _ => self
                .p
                .composite_constant(ty, &vec![scalar; count as usize], Relevance::Relevant),
        }
    }
}
