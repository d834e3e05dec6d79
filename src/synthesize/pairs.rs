//! Runs of operations that all take the result of one other.
//!
//! Most peephole rules match two or three operations and their constants, and there are thousands
//! of such patterns. Here each costs one instruction, and a rare operation is as likely as a common
//! one.

use super::known::Value;
use super::needs::Need;
use super::operations::{FAMILIES, Form, Relation, Row, are_kin, row_at};
use super::recipe::Stage;
use super::state::RowId;
use super::types::{FLOAT, INT, Ty, UINT};
use super::writer::Writer;
use crate::ir::Op;

/// An operation, with a type for its result.
type User = (RowId, Ty);

/// An operation that has been written.
#[derive(Clone, Copy)]
struct Inner {
    user: User,
    subject: Value,
    partner: Option<Value>,
    result: Value,
}

impl Writer<'_> {
    pub fn pairs(&mut self) -> Option<()> {
        let ty = self.type_of_run()?;
        let start = self.start_of_run(ty);
        let mut earlier_users = self.users_of(ty, ty);
        let first = self.choose_user(&earlier_users, None)?;
        let mut inner = self.take(first, start, None)?;
        let mut users = self.users_of(inner.result.ty, ty);
        for _ in 0..self.length_of_run() {
            let user = self.choose_user(&users, Some(inner.user.0));
            let Some(user) = user.filter(|_| !row_at(inner.user.0).is_final) else {
                break;
            };
            let nearby = self.tree.nearby.len();
            let partner = self.partner(start, inner, &earlier_users, user);
            let Some(outer) = self.take(user, inner.result, partner) else {
                continue;
            };
            if self.dice.percent(8) && !row_at(user.0).is_final {
                let next_users = self.users_of(outer.result.ty, ty);
                (earlier_users, inner) = (std::mem::replace(&mut users, next_users), outer);
            } else {
                self.observe(outer.result);
                // The next one relates to the inner operation, and not to this.
                self.tree.nearby.truncate(nearby);
            }
        }
        self.defer(inner.result, row_at(inner.user.0).is_final);
        Some(())
    }

    /// Operations on nothing but constants, each of which a compiler has its own code to fold.
    pub fn folds(&mut self) -> Option<()> {
        let ty = self.type_of_run()?;
        self.tree.constants = 100;
        let users = self.users_of(ty, ty);
        for _ in 0..self.length_of_run() {
            let (id, ty) = self.dice.any(users.iter().copied())?;
            self.tree.operations_left = 0;
            self.tree.nearby.clear();
            if let Some(result) = self.operate(id, ty) {
                self.observe(result);
            }
        }
        Some(())
    }

    fn type_of_run(&mut self) -> Option<Ty> {
        // Compilers have the most rules for these.
        let ty = match self.dice.below(10) {
            ..7 => self.dice.pick(&[INT, INT, INT, UINT, UINT, FLOAT, FLOAT]),
            _ => self.draw_type(|_, it| it.is_number() || it.is_matrix())?,
        };
        (self.tree.is_chain, self.tree.constants) = (true, 85);
        self.tree.focus = ty.scalar();
        Some(ty)
    }

    /// Now and then it lies where most operations are defined, so that no guard parts a pair.
    fn start_of_run(&mut self, ty: Ty) -> Value {
        let start = match self.dice.percent(70) {
            true => self.input(ty),
            false => self.leaf(ty),
        };
        let need = match self.dice.below(12) {
            0 if ty.is_integer() => Need::Between(1, 16),
            0 | 1 => Need::Within(-0.75, 0.75),
            2 | 3 => Need::Within(0.5, 3.0),
            _ => Need::Any,
        };
        let start = self.guard(start, &need.bounds(ty.scalar(), ty.scalar()));
        self.tree.nearby = vec![start];
        start
    }

    /// Only a compute shader has an output for each of many results.
    fn length_of_run(&mut self) -> u32 {
        let most = match self.style.stage {
            _ if self.body.context.depth + self.body.call_depth > 0 => 3,
            Stage::Compute => 26,
            _ => 10,
        };
        self.dice.between(2, most)
    }

    fn take(&mut self, user: User, subject: Value, partner: Option<Value>) -> Option<Inner> {
        let before = self.tree.nearby.len();
        (self.tree.subject, self.tree.partner) = (Some(subject), partner);
        (self.tree.operations_left, self.tree.focus) = (0, subject.ty.scalar());
        let result = self.operate(user.0, user.1);
        (self.tree.subject, self.tree.partner) = (None, None);
        let (result, mut drawn) = (result?, self.tree.nearby[before..].iter());
        Some(Inner {
            user,
            subject,
            partner: drawn.find(|it| it.id != result.id).copied().or(partner),
            result,
        })
    }

    /// The other operand of a user: one that the inner operation has too, or a sibling of that
    /// operation. None leaves it to chance, which mostly gives a constant.
    fn partner(
        &mut self,
        start: Value,
        inner: Inner,
        siblings: &[User],
        user: User,
    ) -> Option<Value> {
        let (ty, outer) = (inner.result.ty, row_at(user.0));
        let is_kin = are_kin(outer.code, row_at(inner.user.0).code);
        let takes_two = matches!(outer.form, Form::Plain([_, _, ..]));
        match self.dice.below(20) {
            _ if !takes_two => None,
            share if share < 2 || ty.is_bool() && share < 14 => {
                let alike = Vec::from_iter(siblings.iter().copied().filter(|it| it.1 == ty));
                let sibling = self.choose_user(&alike, Some(inner.user.0));
                let sibling = sibling.filter(|it| !row_at(it.0).is_final)?;
                let sibling = self.take(sibling, inner.subject, None)?.result;
                self.defer(sibling, false);
                Some(sibling)
            }
            2 | 3 => Some(inner.subject),
            4 => Some(start),
            5 => inner.partner,
            6..9 if is_kin => inner.partner,
            6..9 if user.1.is_bool() && ty.is_number() => Some(self.uniform_constant(ty, 0)),
            _ => None,
        }
    }

    /// Each operation that may take such an operand. A result tends back to the type `home`.
    fn users_of(&mut self, operand: Ty, home: Ty) -> Vec<User> {
        let alike = self.style.types.iter().map(|it| it.0).filter(|it| {
            let is_of_its_scalars = it.scalar() == operand.scalar() && !it.is_aggregate();
            it.lanes() == operand.lanes() || is_of_its_scalars && operand.is_composite()
        });
        let (alike, mut users) = (Vec::from_iter(alike), Vec::new());
        for &(id, _) in &self.rows {
            let row = row_at(id);
            if FAMILIES[id.family].extra.is_some() {
                continue;
            }
            let results = alike.iter().copied();
            let results =
                results.filter(|&it| self.may_give(row, it) && self.takes(row, operand, it));
            let results = Vec::from_iter(results.map(|it| (it, if it == home { 12 } else { 1 })));
            users.extend(self.dice.weighted(results).map(|it| (id, it)));
        }
        users
    }

    /// An operation with a function of its own is taken to, if its result is of the same kind.
    fn takes(&self, row: &Row, operand: Ty, result: Ty) -> bool {
        use Op::*;
        let is = |opcodes: &[Op]| opcodes.iter().any(|&it| row.code == it.into());
        match row.form {
            Form::Plain(arguments) => arguments.iter().any(|it| match it.0 {
                Relation::Same | Relation::AnySign => operand == result,
                Relation::Free(test) => test(operand, result) && self.suits_sign(row, operand),
                Relation::Lane | Relation::Fixed(_) | Relation::Count => false,
            }),
            _ if is(&[Select]) && operand.is_bool() => true,
            _ if is(&[CompositeExtract, VectorExtractDynamic]) => {
                operand.is_composite() && result == self.shapes.part(operand, 0)
            }
            _ if is(&[MatrixTimesVector, VectorTimesMatrix]) => operand.is_composite(),
            _ => operand == result && !is(&[FunctionCall, CopyObject]),
        }
    }

    /// Any of them, one that is close to the inner operation, or a comparison.
    fn choose_user(&mut self, users: &[User], inner: Option<RowId>) -> Option<User> {
        let closeness = self.dice.below(20);
        let is_favoured = |(it, ty): User| match (inner, closeness) {
            (Some(inner), 0..7) => are_kin(row_at(it).code, row_at(inner).code),
            (Some(inner), 7) => it.family == inner.family,
            (Some(_), 8..12) => ty.is_bool(),
            _ => false,
        };
        let weigh = |&user: &User| {
            let weight = row_at(user.0).weight.min(12) + 1;
            (user, weight * if is_favoured(user) { 100 } else { 1 })
        };
        self.dice.weighted(users.iter().map(weigh))
    }
}
