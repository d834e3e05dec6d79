//! Drawing operands from the availability index.
//!
//! A run of steps shares each function's index until enough edits have paid for a new one. What
//! an old index offers is checked, and what it lacks is found by looking back from the place.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Proposer;
use crate::analysis::{AvailabilityIndex, Survey};
use crate::ir::{Function, Id, IdMap, Inst, Type};
use crate::transform::Context;
use crate::transform::opaque::sources::comes_from_outside;

/// Narrows a search for a value by its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueClass {
    Any,
    Bool,
    Integer,
    Float,
    Vector,
    /// Matrices, arrays and structs.
    Aggregate,
    Pointer,
    OfType(Id),
}

impl ValueClass {
    /// The narrowest class, short of `OfType`, that holds the values of a type.
    fn of(cx: &Context, ty: Id) -> Self {
        match cx.ty(ty) {
            Type::Bool => Self::Bool,
            Type::Int { .. } => Self::Integer,
            Type::Float { .. } => Self::Float,
            Type::Vector { .. } => Self::Vector,
            Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => Self::Aggregate,
            Type::Pointer { .. } => Self::Pointer,
            _ => Self::Any,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Values {
    /// The narrowest class of each declared type.
    classes: IdMap<Option<ValueClass>>,
    globals: FxHashMap<ValueClass, Vec<Id>>,
    indexes: RefCell<FxHashMap<Function, Shared>>,
    /// What [`Proposer::outside_integer`] found when it first looked at each id.
    is_from_outside: RefCell<IdMap<Option<bool>>>,
}

#[derive(Debug)]
struct Shared {
    survey: Survey,
    indexes: SmallVec<[(ValueClass, Rc<AvailabilityIndex>); 7]>,
    /// The function's count of edits at which a new survey is due.
    expires: u64,
}

impl Values {
    /// A survey lasts for one edit in this many instructions of its function.
    const INSTRUCTIONS_PER_EDIT: usize = 4;

    #[inline]
    fn is_in(&self, class: ValueClass, ty: Id) -> bool {
        match class {
            ValueClass::Any => true,
            ValueClass::OfType(wanted) => ty == wanted,
            _ => self.classes.get(ty) == Some(class),
        }
    }

    pub fn note_global(&mut self, cx: &Context, inst: Inst) {
        let Some(id) = cx.result(inst) else { return };
        if cx.opcode(inst).is_type() {
            *self.classes.entry(id) = Some(ValueClass::of(cx, id));
        } else if let Ok(ty) = cx.usable_value(id) {
            let narrow = Some(ValueClass::of(cx, ty)).filter(|&class| class != ValueClass::Any);
            for class in [ValueClass::Any, ValueClass::OfType(ty)]
                .into_iter()
                .chain(narrow)
            {
                self.globals.entry(class).or_default().push(id);
            }
        }
    }

    fn index(&self, cx: &Context, function: Function, class: ValueClass) -> Rc<AvailabilityIndex> {
        // One index for each type would cost a pass over the function for each.
        let class = match class {
            ValueClass::OfType(ty) => ValueClass::of(cx, ty),
            class => class,
        };
        let edits = cx.edits(function);
        let surveyed = || Shared {
            survey: Survey::new(cx, function),
            indexes: SmallVec::new(),
            expires: edits
                + 1
                + (cx.instruction_numbers(function) / Self::INSTRUCTIONS_PER_EDIT) as u64,
        };
        let mut by_function = self.indexes.borrow_mut();
        let shared = by_function.entry(function).or_insert_with(surveyed);
        if edits >= shared.expires {
            *shared = surveyed();
        }
        if let Some((_, index)) = shared.indexes.iter().find(|it| it.0 == class) {
            return Rc::clone(index);
        }
        let index = Rc::new(AvailabilityIndex::new(&shared.survey, |it| {
            it.result_type != Id::NONE && self.is_in(class, it.result_type)
        }));
        shared.indexes.push((class, Rc::clone(&index)));
        index
    }
}

impl Proposer {
    /// A value that a new instruction before `site` may use without risk, and that `accept` takes.
    /// The function's own values are preferred, or the constants would crowd them out.
    pub fn value(&self, site: Inst, class: ValueClass, accept: impl Fn(Id) -> bool) -> Option<Id> {
        self.sifted_value(site, class, |_| true, accept)
    }

    /// Such an integer, which [came from outside](comes_from_outside) when it was first seen.
    /// Few do, so a search is mostly spent on the others.
    pub fn outside_integer(&self, site: Inst, accept: impl Fn(Id) -> bool) -> Option<Id> {
        let sieve = |id| {
            let mut known = self.values.is_from_outside.borrow_mut();
            *(known.entry(id)).get_or_insert_with(|| comes_from_outside(self, id))
        };
        self.sifted_value(site, ValueClass::Integer, sieve, accept)
    }

    /// `sieve` is asked first, and about ids of any class.
    fn sifted_value(
        &self,
        site: Inst,
        class: ValueClass,
        sieve: impl Fn(Id) -> bool,
        accept: impl Fn(Id) -> bool,
    ) -> Option<Id> {
        let suits = |id| {
            sieve(id)
                && self
                    .type_of(id)
                    .is_some_and(|ty| self.values.is_in(class, ty))
                && accept(id)
                && self.value_before(id, site).is_ok()
                && self.global_risk_at(id, site).is_none()
        };
        let local = || self.local_value(site, class, &suits);
        let global = || self.global_value(class, suits);
        if self.one_in(4) {
            global().or_else(local)
        } else {
            local().or_else(global)
        }
    }

    /// A constant, global variable or global undefined value that `accept` takes.
    pub fn global_value(&self, class: ValueClass, accept: impl Fn(Id) -> bool) -> Option<Id> {
        self.pick_where(self.values.globals.get(&class)?, accept)
    }

    fn local_value(&self, site: Inst, class: ValueClass, suits: &dyn Fn(Id) -> bool) -> Option<Id> {
        let index = self.values.index(self, self.function_holding(site)?, class);
        let above = |&inst: &Inst| {
            let dominator = || self.immediate_dominator(self.block_of(inst)?);
            self.previous(inst)
                .or_else(|| dominator().map(|block| self.terminator(block)))
        };
        let mut unindexed = SmallVec::<[Id; Proposer::TRIES]>::new();
        let indexed = std::iter::successors(Some(site), above)
            .take(Self::TRIES)
            .find_map(|inst| {
                if let Some(id) = self.result(inst).filter(|_| inst != site) {
                    unindexed.push(id);
                }
                index.before(self, inst, &[])
            });
        let count = indexed.map_or(0, |available| available.count());
        unindexed.reverse();
        let nth = |n: usize| match n.checked_sub(count) {
            Some(newer) => unindexed.get(newer).copied(),
            None => indexed?.nth(n),
        };
        self.probe(count + unindexed.len())
            .filter_map(nth)
            .find(|&id| suits(id))
    }
}
