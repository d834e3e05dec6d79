//! Making values reach an output, so that nothing is dead and a wrong one is named.
//!
//! A compute shader has an element of a buffer for each value. Other stages run an unknown number
//! of times, so they use their own outputs, and add to those once every location is taken.

use super::known::Value;
use super::recipe::Stage;
use super::state::{BufferKind, Place, Pooled, Role};
use super::types::{Scalar, UINT};
use super::writer::Writer;
use crate::ir::Op;

impl Writer<'_> {
    /// Leaves a value to be used or observed later, past whatever comes between.
    pub fn defer(&mut self, value: Value, is_final: bool) {
        let key = self.dice.next();
        self.body.pool.push(Pooled {
            key,
            value,
            is_pending: true,
            is_final,
        });
    }

    pub fn observe_now_or_later(&mut self, value: Value, is_final: bool) {
        match self.dice.percent(25) {
            true => self.defer(value, is_final),
            false => self.observe(value),
        }
    }

    /// Tells whether any value was waiting.
    pub fn observe_one_pending(&mut self) -> bool {
        let pending = self.body.pool.iter_mut().filter(|it| it.is_pending);
        let Some(chosen) = self.dice.by_key(pending.map(|it| (it.key, it))) else {
            return false;
        };
        chosen.is_pending = false;
        let value = chosen.value;
        self.observe(value);
        true
    }

    /// Writes code whose values and variables are out of reach after it.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (pooled, owned) = (self.body.pool.len(), self.body.owned.len());
        let result = write(self);
        self.observe_pending_from(pooled);
        self.body.pool.truncate(pooled);
        self.body.owned.truncate(owned);
        result
    }

    pub fn observe_pending_from(&mut self, first: usize) {
        for place in first..self.body.pool.len() {
            let Pooled {
                value, is_pending, ..
            } = self.body.pool[place];
            if is_pending && self.body.block.is_some() {
                self.body.pool[place].is_pending = false;
                self.observe(value);
            }
        }
    }

    pub fn observe(&mut self, value: Value) {
        let (ty, is_compute) = (value.ty, self.style.stage == Stage::Compute);
        if ty.is_aggregate() || ty.is_matrix() && !is_compute {
            for index in 0..self.shapes.count(ty) {
                let part = self.extract(value, &[index]);
                self.observe(part);
            }
        } else if ty.is_bool() {
            let numbers = UINT.times(ty.lanes());
            let [one, zero] = [1, 0].map(|it| self.uniform_constant(numbers, it));
            let number = self.apply(Op::Select, numbers, &[value, one, zero]);
            self.observe(number);
        } else if is_compute {
            let place = self.member(BufferKind::Results, Role::Observations, ty);
            self.write_result(&place, value);
        } else {
            self.observe_in_output(value);
        }
    }

    /// Where the code may run again, each time mostly leaves its mark.
    fn write_result(&mut self, place: &Place, value: Value) {
        let may_repeat = self.body.context.repeats > 1 || self.body.call_depth > 0;
        match may_repeat && value.ty.is_number() && self.dice.percent(75) {
            true => self.accumulate(place, value),
            false => self.store(place, value),
        }
    }

    fn accumulate(&mut self, place: &Place, value: Value) {
        let place = self.materialised(place);
        let earlier = self.load(&place);
        let sum = self.mixed(earlier, value);
        self.store(&place, sum);
    }

    /// Depends on both, and for integers on their order.
    pub fn mixed(&mut self, earlier: Value, later: Value) -> Value {
        let ty = earlier.ty;
        if ty.is_float() {
            return self.apply(Op::FAdd, ty, &[earlier, later]);
        }
        let factor = self.uniform_constant(ty, 5);
        let scaled = self.apply(Op::IMul, ty, &[earlier, factor]);
        self.apply(Op::IAdd, ty, &[scaled, later])
    }

    fn observe_in_output(&mut self, value: Value) {
        let ty = value.ty;
        let value = match (ty.scalar(), ty.width()) {
            (_, 32) => value,
            (Scalar::Float(_), _) => self.apply(Op::FConvert, ty.of(Scalar::Float(32)), &[value]),
            (_, 64) if ty.is_vector() => return self.observe_lanes(value),
            (_, 64) => self.apply(Op::Bitcast, UINT.times(2), &[value]),
            _ => self.apply(Op::UConvert, UINT.times(ty.lanes()), &[value]),
        };
        if let Some(place) = self.new_output(value.ty) {
            return self.write_result(&place, value);
        }
        match self.any_output(|it| it == value.ty) {
            Some(place) if value.ty.is_vector() => self.accumulate(&place, value),
            _ if value.ty.is_vector() => self.observe_lanes(value),
            _ => {
                let place = self.any_output_lane(ty.is_float());
                self.accumulate(&place, value);
            }
        }
    }

    fn observe_lanes(&mut self, vector: Value) {
        for lane in 0..vector.ty.lanes() {
            let part = self.extract(vector, &[lane]);
            self.observe_in_output(part);
        }
    }
}
