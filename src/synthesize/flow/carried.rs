//! The variables that control flow carries.

use crate::ir::{Op, StorageClass};
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::state::{Carried, Place};
use crate::synthesize::types::{Ty, UINT};
use crate::synthesize::writer::Writer;

const MOST_CARRIED: usize = 5;

impl Carried {
    fn ty(self) -> Ty {
        match self {
            Self::InPhis(value) => value.ty,
            Self::InMemory(_, ty) => ty,
        }
    }
}

impl Writer<'_> {
    /// Writes a construct with a few more variables, and observes them after it.
    pub fn carrying(&mut self, write: impl FnOnce(&mut Self)) {
        let outer = self.body.carried.len();
        let count = if outer == 0 {
            self.dice.between(1, 3)
        } else {
            self.dice.below(2)
        };
        for _ in 0..(count as usize).min(MOST_CARRIED - outer) {
            let like_last = self.body.carried.last().map(|it| it.ty());
            let ty = match like_last {
                Some(ty) if self.dice.percent(50) => ty,
                None if self.dice.percent(50) => UINT,
                _ => self.draw_type(|_, it| it.lanes() > 0).unwrap_or(UINT),
            };
            let first = self.expression(ty, Need::Stored);
            let variable = self.carry(first);
            self.body.carried.push(variable);
        }
        write(self);
        while self.body.carried.len() > outer {
            if let (Some(variable), Some(_)) = (self.body.carried.pop(), self.body.block) {
                let value = self.read(variable);
                self.remember(value);
                self.observe(value);
            }
        }
    }

    /// A variable that starts with this value, in the form that the style draws.
    pub fn carry(&mut self, first: Value) -> Carried {
        if self.dice.percent(self.style.phis) {
            return Carried::InPhis(first);
        }
        let place = self.variable(StorageClass::Function, first.ty, None);
        self.store(&place, first);
        Carried::InMemory(place.base, first.ty)
    }

    pub fn read(&mut self, variable: Carried) -> Value {
        match variable {
            Carried::InPhis(value) => value,
            Carried::InMemory(id, ty) => self.load(&Place::at(id, ty, StorageClass::Function)),
        }
    }

    pub fn write(&mut self, variable: usize, value: Value) {
        match self.body.carried[variable] {
            Carried::InPhis(_) => self.body.carried[variable] = Carried::InPhis(value),
            Carried::InMemory(id, ty) => {
                self.store(&Place::at(id, ty, StorageClass::Function), value)
            }
        }
    }

    fn any_carried(&mut self, ty: Option<Ty>) -> Option<usize> {
        let all = self.body.carried.iter().enumerate();
        let fitting = all.filter(|it| ty.is_none_or(|ty| it.1.ty() == ty));
        self.dice.any(fitting.map(|it| it.0))
    }

    pub fn read_carried(&mut self, ty: Ty) -> Option<Value> {
        let variable = self.any_carried(Some(ty))?;
        Some(self.read(self.body.carried[variable]))
    }

    /// Changes a variable: by a step, to a new value, or by way of another variable.
    pub fn assign(&mut self) -> Option<()> {
        let variable = self.any_carried(None)?;
        let ty = self.body.carried[variable].ty();
        let other = self.any_carried(Some(ty)).filter(|&it| it != variable);
        let value = match (self.dice.below(10), other) {
            (0..5, Some(other)) => {
                // A swap, or a value handed on: the phis then depend on each other.
                let [ours, theirs] = [variable, other].map(|it| self.read(self.body.carried[it]));
                let next = match self.dice.percent(50) {
                    true => ours,
                    false => self.stepped(theirs),
                };
                self.write(other, next);
                theirs
            }
            (0 | 5, _) => self.any_constant(ty),
            (1 | 6, _) => self.expression(ty, Need::Stored),
            _ => {
                let earlier = self.read(self.body.carried[variable]);
                self.stepped(earlier)
            }
        };
        self.write(variable, value);
        Some(())
    }

    fn stepped(&mut self, earlier: Value) -> Value {
        let ty = earlier.ty;
        let step = self.expression(ty, Need::Small);
        match ty {
            _ if ty.is_bool() && self.allows(Op::LogicalNotEqual) => {
                self.apply(Op::LogicalNotEqual, ty, &[earlier, step])
            }
            _ if ty.is_bool() => step,
            _ if ty.is_integer() && self.dice.percent(50) => {
                self.apply(Op::IAdd, ty, &[earlier, step])
            }
            _ => self.mixed(earlier, step),
        }
    }
}
