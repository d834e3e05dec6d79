//! The operands of one operation: their types, whether each is a constant, and which are the same.

use super::allowed::Code;
use super::known::{INEXACT, Known, Value};
use super::needs::{Bounds, Need};
use super::operations::{Argument, Relation, Row};
use super::style::Extra;
use super::types::{Scalar, Ty};
use super::writer::Writer;
use crate::ir::{Decoration, Op};

/// Whether a guard can make the value such an operand.
fn suits(value: Value, ty: Ty, bounds: &Bounds) -> bool {
    value.ty == ty && (!bounds.is_exact || value.known.is_exact(ty.scalar()))
}

impl Writer<'_> {
    pub fn plain(&mut self, row: &Row, ty: Ty, arguments: &[Argument]) -> Option<Value> {
        let (subject, mut partner) = (self.tree.subject.take(), self.tree.partner.take());
        let is_free_to_be = |ty: Ty, result: Ty| {
            (arguments.iter()).any(|it| matches!(it.0, Relation::Free(test) if test(ty, result)))
        };
        let mut drawn = subject.map(|it| it.ty).filter(|&it| is_free_to_be(it, ty));
        // The operation decides how its result is read, and not the type.
        let result = match row.is_signed {
            Some(true) if ty.is_integer() => Scalar::Signed(ty.width()),
            _ => ty.scalar(),
        };
        let mut wanted = Vec::new();
        for &(relation, need) in arguments {
            let operand = self.related_type(row, relation, ty, &mut drawn)?;
            wanted.push((operand, need.bounds(operand.scalar(), result)));
        }
        let mut operands: Vec<Value> = Vec::new();
        let repeats = self.dice.percent(if subject.is_some() { 8 } else { 12 })
            && partner.is_none()
            && self.tree.constants < 100;
        // In a chain, the operand that continues it.
        // Compilers mostly move a constant to the right before they look for a pattern.
        let is_ordered = matches!(row.code, Code::Core(Op::ISub | Op::FSub | Op::FDiv));
        let is_second = self.dice.percent(if is_ordered { 45 } else { 15 });
        let link = usize::from(wanted.len() > 1 && is_second);
        let link = match (wanted[link], subject) {
            _ if repeats => 0,
            ((operand, bounds), Some(it)) if operand != it.ty || !bounds.hold(it) => 0,
            _ => link,
        };
        for (place, &(operand, bounds)) in wanted.iter().enumerate() {
            let next = wanted
                .get(place + 1)
                .filter(|it| repeats && it.0 == operand);
            let previous = operands.last().filter(|it| repeats && it.ty == operand);
            if let Some(given) = subject.filter(|it| place == link && suits(*it, operand, &bounds))
            {
                operands.push(self.guard(given, &bounds));
                continue;
            }
            if let Some(given) = partner.take_if(|it| it.ty == operand && bounds.hold(*it)) {
                operands.push(given);
                continue;
            }
            let value = match (previous.copied(), next) {
                (Some(previous), _) if bounds.hold(previous) => previous,
                // The same value twice, within the narrower bounds.
                (_, Some((_, narrower))) if narrower.are_narrow(operand.scalar()) => {
                    let value = self.variable_within(operand, narrower);
                    self.guard(value, &bounds)
                }
                (_, Some(_)) => self.variable_within(operand, &bounds),
                _ if self.tree.is_chain
                    && self.tree.constants < 100
                    && place == link
                    && !bounds.are_narrow(operand.scalar()) =>
                {
                    self.computed_within(operand, &bounds, true)
                }
                _ => self.operand_within(operand, &bounds),
            };
            operands.push(value);
        }
        let result = self.apply(row.code, ty, &operands);
        Some(self.with_hints(row.code, result, &operands))
    }

    /// `drawn` is the type that an earlier operand of this operation was free to choose.
    fn related_type(
        &mut self,
        row: &Row,
        relation: Relation,
        ty: Ty,
        drawn: &mut Option<Ty>,
    ) -> Option<Ty> {
        let related = match relation {
            Relation::Same => return Some(ty),
            Relation::Lane => return Some(ty.times(1)),
            Relation::Fixed(fixed) => return Some(fixed),
            Relation::AnySign => ty,
            Relation::Count if self.dice.percent(85) => ty,
            Relation::Count => {
                self.draw_type(|_, it| it.is_integer() && it.lanes() == ty.lanes())?
            }
            Relation::Free(test) => *drawn.insert(drawn.or_else(|| {
                self.draw_type(|writer, it| {
                    test(it, ty) && (!it.is_integer() || writer.suits_sign(row, it))
                })
            })?),
        };
        let flips = self.sometimes(Extra::MixedSigns, 15) && related.is_integer();
        Some(if flips {
            related.of(related.scalar().with_other_sign())
        } else {
            related
        })
    }

    fn with_hints(&mut self, code: Code, mut result: Value, operands: &[Value]) -> Value {
        let is_computed = self
            .body
            .code
            .last()
            .is_some_and(|it| it.result == Some(result.id));
        let Code::Core(opcode) = code else {
            return result;
        };
        let scalar = result.ty.scalar();
        let hint = match opcode {
            _ if !is_computed => None,
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                let is_small = operands.iter().all(|it| it.known.size <= 16.0);
                let may_relax = is_small && scalar.width() == 32 && !self.tree.wants_exact;
                if may_relax && self.sometimes(Extra::RelaxedPrecision, 40) {
                    self.decorate(result.id, Decoration::RelaxedPrecision, &[]);
                    result.known = Known::nothing(result.ty).sized(result.known.size, INEXACT);
                }
                Some(Decoration::NoContraction)
            }
            // A result has a range only if nothing wrapped.
            Op::IAdd | Op::ISub | Op::IMul if self.style.minor >= 4 => {
                let mut all = operands.iter().chain([&result]);
                let cannot_wrap = all.all(|it| it.known.most <= scalar.mask() / 2);
                let promises = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap];
                cannot_wrap.then(|| self.dice.pick(&promises))
            }
            _ => None,
        };
        if let Some(hint) = hint.filter(|_| self.sometimes(Extra::Hints, 30)) {
            self.decorate(result.id, hint, &[]);
        }
        result
    }

    pub fn operand(&mut self, ty: Ty, need: Need) -> Value {
        self.operand_within(ty, &need.bounds(ty.scalar(), ty.scalar()))
    }

    /// A constant needs no guard, so it is likelier where the bounds are narrow.
    pub fn operand_within(&mut self, ty: Ty, bounds: &Bounds) -> Value {
        if let Some(subject) = self.tree.subject.take_if(|it| suits(*it, ty, bounds)) {
            return self.guard(subject, bounds);
        }
        let chance = match self.tree.constants {
            chance if bounds.are_narrow(ty.scalar()) => chance.max(55),
            chance if ty.is_bool() && chance < 100 => chance / 4,
            chance => chance,
        };
        // A region of constants has operations on them too.
        let goes_deeper = chance == 100 && self.tree.operations_left > 0 && self.dice.percent(30);
        if goes_deeper || !self.dice.percent(chance) {
            let is_operation = goes_deeper || !self.tree.is_chain && self.dice.percent(55);
            return self.computed_within(ty, bounds, is_operation);
        }
        let specialised = self.sometimes(Extra::SpecConstants, 20);
        let constant = match specialised.then(|| self.spec_constant(ty)).flatten() {
            Some(constant) if !bounds.is_exact || constant.known.is_exact(ty.scalar()) => {
                self.guard(constant, bounds)
            }
            _ => self.constant_within(ty, bounds),
        };
        self.tree.nearby.push(constant);
        constant
    }

    /// An operand that is not just a constant.
    pub fn variable_within(&mut self, ty: Ty, bounds: &Bounds) -> Value {
        let is_operation = self.dice.percent(30);
        self.computed_within(ty, bounds, is_operation)
    }

    fn computed_within(&mut self, ty: Ty, bounds: &Bounds, is_operation: bool) -> Value {
        let wanted_exact = self.tree.wants_exact;
        self.tree.wants_exact |= bounds.is_exact;
        let mut value = if is_operation {
            self.value(ty)
        } else {
            self.leaf(ty)
        };
        self.tree.wants_exact = wanted_exact;
        if bounds.is_exact && !value.known.is_exact(ty.scalar()) {
            // No guard makes a rounded number exact again.
            self.defer(value, false);
            value = self.input(ty);
        }
        let negation = if ty.is_float() {
            Op::FNegate
        } else {
            Op::SNegate
        };
        if bounds.takes_either_sign
            && !ty.is_unsigned()
            && self.allows(negation)
            && self.dice.percent(25)
        {
            let above_one = Bounds {
                least: 2,
                takes_either_sign: false,
                ..*bounds
            };
            let size = self.guard(value, &above_one);
            return self.apply(negation, ty, &[size]);
        }
        self.guard(value, bounds)
    }
}
