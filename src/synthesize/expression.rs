//! Expressions, built from the result down.
//!
//! An optimisation matches a few related operations with particular operands, which uniform choice
//! seldom gives. So an operand is often the same operation as its user or one of its family, a
//! constant, or a value that the expression already holds.

use super::allowed::{Code, Feature};
use super::known::Value;
use super::needs::Need;
use super::operations::{FAMILIES, Family, Form, Row, row_at};
use super::state::{RowId, Tree};
use super::style::Extra;
use super::types::{BOOL, Scalar, Ty};
use super::writer::Writer;
use crate::ir::Op;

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

    pub fn may_give(&self, row: &Row, ty: Ty) -> bool {
        let is_unsigned_negation = ty.is_unsigned() && row.code == Code::Core(Op::SNegate);
        (row.gives)(ty)
            && (!ty.is_integer() || self.suits_sign(row, ty))
            && (!is_unsigned_negation || self.allowed.feature(Feature::UnsignedNegations))
    }

    /// Whether a front end would use the operation on that type, or this shader does not care.
    pub fn suits_sign(&self, row: &Row, ty: Ty) -> bool {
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
            ..Tree::EMPTY
        };
    }

    /// A new expression with an operation of such a family at its root, and whether that one is final.
    pub fn any_expression(&mut self, test: fn(&Family) -> bool) -> Option<(Value, bool)> {
        self.plant(4);
        let is_uniform = self.body.context.is_uniform;
        let rows = self
            .rows
            .iter()
            .copied()
            .filter(|it| test(&FAMILIES[it.0.family]));
        let id =
            (self.dice).weighted(rows.filter(|it| is_uniform || !row_at(it.0).is_collective))?;
        let row = row_at(id);
        let ty = self.draw_type(|it, ty| it.may_give(row, ty))?;
        if ty.scalar() != Scalar::Bool {
            self.tree.focus = ty.scalar();
        }
        if row.is_collective && self.dice.percent(85) {
            (self.tree.varies, self.tree.constants) = (true, 5);
            self.tree.is_chain = false;
        }
        Some((self.operate(id, ty)?, row.is_final))
    }

    /// One operation that takes `subject` if it can, and whether that is final. A family that
    /// only some shaders have is the likeliest, or it would seldom get its turn.
    pub fn expression_on(&mut self, subject: Value) -> Option<(Value, bool)> {
        self.plant(1);
        let is_uniform = self.body.context.is_uniform;
        let mut rows = self.rows.clone();
        rows.retain(|&(id, _)| {
            let row = row_at(id);
            self.may_give(row, subject.ty) && (is_uniform || !row.is_collective)
        });
        let mut families = Vec::from_iter(rows.iter().map(|it| it.0.family));
        families.dedup();
        let weigh = |it: usize| (it, if FAMILIES[it].extra.is_some() { 6 } else { 1 });
        let family = self.dice.weighted(families.into_iter().map(weigh))?;
        let id = (self.dice).weighted(rows.into_iter().filter(|it| it.0.family == family))?;
        (self.tree.subject, self.tree.constants) = (Some(subject), 5);
        self.tree.focus = subject.ty.scalar();
        let result = self.operate(id, subject.ty);
        self.tree.subject = None;
        Some((result?, row_at(id).is_final))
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
        let specialised = self
            .sometimes(Extra::SpecConstants, 15)
            .then(|| self.spec_constant(BOOL));
        if let Some(constant) = specialised.flatten() {
            return constant;
        }
        match self.dice.percent(6) {
            true => self.operand(BOOL, Need::Any),
            false => self.value(BOOL),
        }
    }

    /// An operation while the expression has room for one, and else a leaf.
    pub fn value(&mut self, ty: Ty) -> Value {
        if let Some(subject) = self.tree.subject.take_if(|it| it.ty == ty) {
            return subject;
        }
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

    pub fn operate(&mut self, id: RowId, ty: Ty) -> Option<Value> {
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
}
