//! Expressions, built from the result down.
//!
//! An optimisation matches a few related operations with particular operands, which uniform choice
//! seldom gives. So an operand is often the same operation as its user or one of its family, a
//! constant, or a value that the expression already holds.

use super::allowed::{Code, Feature};
use super::known::{Bounds, INEXACT, Known, Need, Value};
use super::operations::{Argument, FAMILIES, Form, Relation, Row, row_at};
use super::state::{RowId, Tree};
use super::style::Extra;
use super::types::{BOOL, Scalar, Ty};
use super::writer::Writer;
use crate::ir::{Decoration, Op};

impl Writer<'_> {
    /// Draws the weights of this shader's operations.
    pub fn choose_operations(&mut self) {
        for (family, it) in FAMILIES.iter().enumerate() {
            let share = self
                .dice
                .pick(&[0, 1, 1, 2, 2, 5])
                .max(it.is_always_used.into());
            let is_on = it.extra.is_none_or(|extra| self.style.has(extra));
            for (row, it) in it.rows.iter().enumerate() {
                let weight = share * it.weight * self.dice.pick(&[0, 1, 1, 1, 2, 4]);
                if weight > 0 && is_on && self.supports(it) {
                    self.rows.push((RowId { family, row }, weight));
                }
            }
        }
    }

    fn supports(&self, row: &Row) -> bool {
        self.style.minor >= row.since_minor
            && row.stage.is_none_or(|it| it == self.style.stage)
            && self.allows(row.code)
            && self.allows_all(row.helpers)
            && row
                .capabilities
                .iter()
                .all(|&it| self.allowed.capability(it))
            && self.style.types.iter().any(|it| self.may_give(row, it.0))
    }

    fn may_give(&self, row: &Row, ty: Ty) -> bool {
        let is_unsigned_negation = ty.is_unsigned() && row.code == Code::Core(Op::SNegate);
        (row.gives)(ty)
            && (!ty.is_integer() || self.suits_sign(row, ty))
            && (!is_unsigned_negation || self.allowed.feature(Feature::UnsignedNegations))
    }

    /// Whether a front end would use the operation on that type, or this shader does not care.
    fn suits_sign(&self, row: &Row, ty: Ty) -> bool {
        self.style.has(Extra::MixedSigns) || row.is_signed.is_none_or(|it| it == ty.is_signed())
    }

    /// One of the shader's types that passes the test, often of the expression's scalar.
    pub fn draw_type(&mut self, test: impl Fn(&Self, Ty) -> bool) -> Option<Ty> {
        let focus = self.tree.focus;
        let fitting = self.style.types.iter().filter(|it| test(self, it.0));
        let weigh =
            |&(ty, weight): &(Ty, u32)| (ty, weight * if ty.scalar() == focus { 6 } else { 1 });
        let options = Vec::from_iter(fitting.map(weigh));
        self.dice.weighted(options)
    }

    /// Starts on a new expression, with policies of its own.
    pub fn plant(&mut self, most_operations: u32) {
        let focus = self.dice.weighted(self.style.types.iter().copied());
        let is_chain = self.dice.percent(35);
        self.tree = Tree {
            operations_left: self.dice.between(
                most_operations.min(1 + u32::from(is_chain)),
                most_operations,
            ),
            constants: match is_chain {
                true => 70,
                false => self.dice.pick(&[5, 20, 30, 30, 45, 45, 100]),
            },
            is_chain,
            focus: focus.map_or(Scalar::Unsigned(32), Ty::scalar),
            parent: None,
            wants_exact: false,
            nearby: Vec::new(),
        };
    }

    /// A new expression with any operation at its root, and whether that one is final.
    pub fn any_expression(&mut self) -> Option<(Value, bool)> {
        self.plant(4);
        let is_uniform = self.body.context.is_uniform;
        let rows = self.rows.iter().copied();
        let id =
            (self.dice).weighted(rows.filter(|it| is_uniform || !row_at(it.0).is_collective))?;
        let row = row_at(id);
        let ty = self.draw_type(|it, ty| it.may_give(row, ty))?;
        if ty.scalar() != Scalar::Bool {
            self.tree.focus = ty.scalar();
        }
        Some((self.operate(id, ty)?, row.is_final))
    }

    /// A new and small expression.
    pub fn expression(&mut self, ty: Ty, need: Need) -> Value {
        self.plant(2);
        self.tree.operations_left -= self.dice.below(2);
        self.tree.constants = self.tree.constants.min(45);
        self.operand(ty, need)
    }

    pub fn condition(&mut self) -> Value {
        self.plant(2);
        self.tree.constants = self.tree.constants.min(35);
        match self.dice.percent(6) {
            true => self.operand(BOOL, Need::Any),
            false => self.value(BOOL),
        }
    }

    /// An operation while the expression has room for one, and else a leaf.
    pub fn value(&mut self, ty: Ty) -> Value {
        let row = (self.tree.operations_left > 0).then(|| self.choose_row(ty));
        let result = row.flatten().and_then(|it| self.operate(it, ty));
        result.unwrap_or_else(|| self.leaf(ty))
    }

    fn choose_row(&mut self, ty: Ty) -> Option<RowId> {
        let fits = |&(id, _): &(RowId, u32)| {
            let row = row_at(id);
            let is_exact_enough =
                !self.tree.wants_exact || !ty.is_float() || FAMILIES[id.family].is_exact;
            !row.is_final && is_exact_enough && self.may_give(row, ty)
        };
        let mut options = Vec::from_iter(self.rows.iter().copied().filter(fits));
        let closeness = self.dice.below(10);
        if let Some(parent) = self.tree.parent {
            let is_close = |it: &(RowId, u32)| match closeness {
                0..2 => it.0 == parent,
                2..7 => it.0.family == parent.family,
                _ => true,
            };
            if options.iter().any(is_close) {
                options.retain(is_close);
            }
        }
        self.dice.weighted(options)
    }

    fn operate(&mut self, id: RowId, ty: Ty) -> Option<Value> {
        let (row, parent) = (row_at(id), self.tree.parent.replace(id));
        self.tree.operations_left = self.tree.operations_left.saturating_sub(1);
        let result = match row.form {
            Form::Plain(arguments) => self.plain(row, ty, arguments),
            Form::Special(write) => write(self, row.code, ty),
        };
        self.tree.parent = parent;
        let result = result?;
        row.capabilities.iter().for_each(|&it| self.require(it));
        if !row.is_final {
            self.remember(result);
        }
        Some(result)
    }

    fn plain(&mut self, row: &Row, ty: Ty, arguments: &[Argument]) -> Option<Value> {
        let (mut drawn, mut wanted) = (None, Vec::new());
        for &(relation, need) in arguments {
            let operand = self.related_type(row, relation, ty, &mut drawn)?;
            wanted.push((operand, need.bounds(operand.scalar(), ty.scalar())));
        }
        let mut operands: Vec<Value> = Vec::new();
        let repeats = self.dice.percent(12);
        // In a chain, the operand that continues it.
        let link = usize::from(wanted.len() > 1 && self.dice.percent(25));
        for (place, &(operand, bounds)) in wanted.iter().enumerate() {
            let next = wanted
                .get(place + 1)
                .filter(|it| repeats && it.0 == operand);
            let previous = operands.last().filter(|it| repeats && it.ty == operand);
            let value = match (previous.copied(), next) {
                (Some(previous), _) if bounds.hold(previous) => previous,
                // The same value twice, within the narrower bounds.
                (_, Some((_, narrower))) if narrower.are_narrow(operand.scalar()) => {
                    let value = self.variable_within(operand, narrower);
                    self.guard(value, &bounds)
                }
                (_, Some(_)) => self.variable_within(operand, &bounds),
                _ if self.tree.is_chain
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
