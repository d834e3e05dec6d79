//! Functions and calls. A function is written when it is first called, so none can reach itself.

use super::allowed::Feature;
use super::known::{Known, Value};
use super::needs::Need;
use super::state::{Body, Callee, Context, Exits, Owned, Place};
use super::style::Extra;
use super::types::Ty;
use super::writer::Writer;
use crate::ir::build::Build;
use crate::ir::spirv::FunctionControl;
use crate::ir::{Decoration, Id, Instruction, Op, Position, StorageClass};

const MOST_CALL_DEPTH: u32 = 2;
/// Of any one instruction, in one invocation.
pub const MOST_REPEATS: u32 = 100;

impl Writer<'_> {
    /// Starts on a function, and gives the one that was being written.
    pub fn begin_function(&mut self, returns: Option<Ty>, call_depth: u32) -> Body {
        let entry = self.fresh();
        let exits = Exits {
            may_return: call_depth > 0,
            ..Exits::default()
        };
        let body = Body {
            entry,
            block: Some(entry),
            context: Context {
                exits,
                is_uniform: call_depth == 0,
                repeats: self.body.context.repeats.max(1),
                ..Context::default()
            },
            returns,
            call_depth,
            ..Body::default()
        };
        std::mem::replace(&mut self.body, body)
    }

    fn return_type(&mut self, returns: Option<Ty>) -> Id {
        match returns {
            Some(ty) => self.type_id(ty),
            None => self.simple_type(Op::TypeVoid, &[]),
        }
    }

    /// Adds a function to the module. Each parameter is a type and an id.
    pub fn add_function(&mut self, id: Id, parameters: &[(Id, Id)], body: Body) {
        let returns = self.return_type(body.returns);
        let types = [returns]
            .into_iter()
            .chain(parameters.iter().map(|it| it.0));
        let ty = self.simple_type(Op::TypeFunction, &Id::words(types));
        let control = match self.sometimes(Extra::Hints, 60) && id != self.main {
            true => self
                .dice
                .pick(&[FunctionControl::INLINE, FunctionControl::DONT_INLINE]),
            false => FunctionControl::NONE,
        };
        let definition = Instruction::value(Op::Function, returns, id).literal(control.bits());
        let function = self.module.append_function(&definition.id(ty));
        for &(ty, id) in parameters {
            let parameter = Instruction::value(Op::FunctionParameter, ty, id);
            self.module
                .insert(Position::LastParameterOf(function), parameter);
        }
        let mut block = self.module.append_block(function, body.entry);
        for instruction in [body.variables, body.prologue, body.code]
            .into_iter()
            .flatten()
        {
            match (instruction.opcode, instruction.result) {
                (Op::Label, Some(label)) => block = self.module.append_block(function, label),
                _ => drop(self.module.append(block, instruction)),
            }
        }
    }

    /// Calls a function with that result. `subject` is memory that it should get to work on.
    pub fn call(&mut self, returns: Option<Ty>, subject: Option<&Owned>) -> Option<Value> {
        if !self.allows_all(&[Op::FunctionCall, Op::FunctionParameter]) {
            return None;
        }
        (self.tree.subject, self.tree.partner) = (None, None);
        let tree = self.tree.clone();
        let result = self.choose_callee(returns, subject).map(|callee| {
            let arguments = self.arguments(&callee, subject);
            self.body.cost = self.body.cost.max(callee.cost * self.body.context.repeats);
            let ty = self.return_type(returns);
            let first = self.op(Op::FunctionCall, ty, &arguments);
            // A compiler may take the second for the first, if it overlooks an effect.
            if self.dice.percent(25) {
                let id = self.op(Op::FunctionCall, ty, &arguments);
                if let Some(ty) = returns {
                    let known = Known::nothing(ty);
                    self.defer(Value { id, ty, known }, false);
                }
            }
            first
        });
        self.tree = tree;
        let (id, ty) = (result?, returns?);
        let known = Known::nothing(ty);
        Some(Value { id, ty, known })
    }

    fn choose_callee(&mut self, returns: Option<Ty>, subject: Option<&Owned>) -> Option<Callee> {
        let pointee = subject.filter(|it| it.is_local).map(|it| it.place.ty);
        // With more invocations, the path to a result starts with a value of the caller's.
        let global = subject.filter(|it| {
            it.place.storage != StorageClass::Function
                && (it.place.path.is_empty() || self.style.invocations() == 1)
        });
        let fitting = self.callees.iter().filter(|it| {
            it.returns == returns
                && it.cost * self.body.context.repeats <= MOST_REPEATS
                && it.global == global.map(|it| it.key)
                && pointee.is_none_or(|ty| it.pointees.contains(&ty))
        });
        let known = self.dice.by_key(fitting.map(|it| (it.key, it))).cloned();
        let may_write = self.body.call_depth < MOST_CALL_DEPTH && self.statements_left > 0;
        match known {
            Some(callee) if !may_write || self.dice.percent(60) => Some(callee),
            _ => may_write.then(|| self.write_callee(returns, pointee, global)),
        }
    }

    /// The function, and then what it is given. Only this function's own variables are passed, as
    /// anything else might alias what the callee reaches by another way.
    fn arguments(&mut self, callee: &Callee, subject: Option<&Owned>) -> Vec<Id> {
        let mut ids = vec![callee.id];
        ids.extend(
            callee
                .values
                .iter()
                .map(|&it| self.expression(it, Need::Stored).id),
        );
        for &ty in &callee.pointees {
            let is_free = |it: &&Owned| {
                let is_taken = ids.contains(&it.place.base) && !callee.takes_aliases;
                it.is_local && it.place.ty == ty && !is_taken
            };
            let local = subject
                .into_iter()
                .chain(self.body.owned.iter().rev())
                .find(is_free);
            let local = local.cloned().unwrap_or_else(|| self.new_local(ty));
            ids.push(local.place.base);
        }
        ids
    }

    fn write_callee(
        &mut self,
        returns: Option<Ty>,
        pointee: Option<Ty>,
        global: Option<&Owned>,
    ) -> Callee {
        let any_type = |it: &mut Self, _| it.draw_type(|_, _| true);
        let values = (0..self.dice.below(3)).filter_map(|turn| any_type(self, turn));
        let values = Vec::from_iter(values).into_iter().chain(returns);
        let pointee = pointee.or_else(|| any_type(self, 0).filter(|_| self.dice.percent(30)));
        let pointers = self.dice.pick(&[1, 1, 2]);
        let mut callee = Callee {
            key: self.dice.next(),
            id: self.fresh(),
            returns,
            values: values.collect(),
            pointees: pointee.map_or(Vec::new(), |it| vec![it; pointers]),
            takes_aliases: self.sometimes(Extra::Aliases, 70)
                && pointers > 1
                && self.allowed.feature(Feature::AliasedParameters),
            global: global.map(|it| it.key),
            cost: 1,
        };
        let caller = self.begin_function(returns, self.body.call_depth + 1);
        let parameters = self.parameters(&callee);
        self.body.owned.extend(global.cloned());
        self.callee_body();
        let body = std::mem::replace(&mut self.body, caller);
        callee.cost = body.cost.div_ceil(self.body.context.repeats).max(1);
        self.add_function(callee.id, &parameters, body);
        self.callees.push(callee.clone());
        callee
    }

    fn parameters(&mut self, callee: &Callee) -> Vec<(Id, Id)> {
        let mut parameters = Vec::new();
        for &ty in &callee.values {
            let (id, known) = (self.fresh(), Known::nothing(ty));
            self.defer(Value { id, ty, known }, false);
            parameters.push((self.type_id(ty), id));
        }
        for &ty in &callee.pointees {
            let id = self.fresh();
            if callee.takes_aliases {
                self.decorate(id, Decoration::Aliased, &[]);
            }
            self.body.owned.push(Owned {
                key: self.dice.next(),
                place: Place::at(id, ty, StorageClass::Function),
                is_local: false,
            });
            parameters.push((self.pointer_to(StorageClass::Function, ty), id));
        }
        parameters
    }

    fn callee_body(&mut self) {
        // Each pointer has its turn as the last, which is the one that accesses favour.
        let turns = match self.body.owned.len() {
            0 => usize::from(self.body.returns.is_none()),
            count => 2 * count - 1,
        };
        let pointers = self.body.owned.len();
        for _ in 0..turns {
            if self.body.block.is_some() {
                self.body.owned[..pointers].reverse();
                self.scoped(Self::access_memory);
            }
        }
        for _ in 0..self.dice.below(3) {
            self.nested_statement();
        }
        if self.body.block.is_some() {
            self.write_return(0);
        }
    }

    /// Ends the block, once the values that wait from that place in the pool on are observed.
    pub fn write_return(&mut self, first_pending: usize) {
        let value = self
            .body
            .returns
            .map(|ty| self.expression(ty, Need::Stored).id);
        self.observe_pending_from(first_pending);
        let opcode = value.map_or(Op::Return, |_| Op::ReturnValue);
        self.end_block(Instruction::new(opcode).ids(value), &[]);
    }
}
