//! Straight-line code, drafted before it has ids, with the declarations that it needs.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use crate::ir::Operand;
use crate::transform::prelude::*;

const USUAL_INSTRUCTIONS: usize = 10;

pub const UINT: Type = Type::Int {
    width: 32,
    signed: false,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Instructions in a block.
    RunTime,
    /// Specialization constants.
    Specialized,
}

/// Drafting cannot fail, so that formulas read as formulas: the first refusal waits for
/// [`Draft::finish`].
pub struct Draft<'c> {
    pub cx: &'c Context,
    pub form: Form,
    /// The n-th has the provisional id `u32::MAX - n`, which is beyond any valid module's bound.
    instructions: RefCell<Vec<Instruction>>,
    refusal: Cell<Option<&'static str>>,
}

impl<'c> Draft<'c> {
    pub fn new(cx: &'c Context, form: Form) -> Self {
        Self {
            cx,
            form,
            instructions: RefCell::new(Vec::with_capacity(USUAL_INSTRUCTIONS)),
            refusal: Cell::new(None),
        }
    }

    pub fn require(&self, holds: bool, reason: &'static str) {
        if !holds && self.refusal.get().is_none() {
            self.refusal.set(Some(reason));
        }
    }

    /// Adds an instruction as it is.
    pub fn push(&self, opcode: Op, result_type: Option<Id>, operands: &[Operand]) -> Id {
        let mut instructions = self.instructions.borrow_mut();
        let id = provisional(instructions.len());
        instructions.push(Instruction {
            opcode,
            result_type,
            result: Some(id),
            operands: SmallVec::from_slice(operands),
        });
        id
    }

    /// A type or constant: the module's own if it has a fit one.
    fn declare(&self, opcode: Op, ty: Option<Id>, operands: &[Operand]) -> Id {
        let cx = self.cx;
        let may_repeat = ty.is_some() || opcode == Op::TypePointer;
        let is_fit = |id| !cx.is_irrelevant(id) && !cx.is_decorated(id);
        let mut words = SmallVec::<[u32; 2]>::new();
        operands.iter().for_each(|it| words.push(it.word()));
        let drafted = || {
            let instructions = self.instructions.borrow();
            let is_same = |it: &&Instruction| {
                it.opcode == opcode && it.result_type == ty && *it.operands == *operands
            };
            instructions.iter().find(is_same)?.result
        };
        let found = match may_repeat {
            true => cx.find_declared(opcode, ty, &words, is_fit),
            false => cx.find_type(opcode, &words),
        };
        found
            .or_else(drafted)
            .unwrap_or_else(|| self.push(opcode, ty, operands))
    }

    /// A scalar, vector or pointer type.
    pub fn ty(&self, ty: Type) -> Id {
        use Operand::Literal;
        let declare = |opcode, operands: &[Operand]| self.declare(opcode, None, operands);
        match ty {
            Type::Int { width, signed } => {
                declare(Op::TypeInt, &[Literal(width), Literal(signed.into())])
            }
            Type::Float { width } => declare(Op::TypeFloat, &[Literal(width)]),
            Type::Vector { component, count } => {
                declare(Op::TypeVector, &[Operand::Id(component), Literal(count)])
            }
            Type::Pointer { storage, pointee } => declare(
                Op::TypePointer,
                &[Literal(storage as u32), Operand::Id(pointee)],
            ),
            _ => declare(Op::TypeBool, &[]),
        }
    }

    pub fn truth(&self, value: bool) -> Id {
        let opcode = match value {
            true => Op::ConstantTrue,
            false => Op::ConstantFalse,
        };
        self.declare(opcode, Some(self.ty(Type::Bool)), &[])
    }

    /// A constant of one of the module's scalar types, or of a drafted 32-bit one.
    pub fn scalar(&self, ty: Id, bits: u64) -> Id {
        if self.cx.ty(ty) == Type::Bool {
            return self.truth(bits != 0);
        }
        let declare = |operands: &[Operand]| self.declare(Op::Constant, Some(ty), operands);
        match self.cx.literal_for(ty, bits).as_deref() {
            Some(&[low, high]) => declare(&[Operand::Literal(low), Operand::Continued(high)]),
            Some(&[word]) => declare(&[Operand::Literal(word)]),
            _ => declare(&[Operand::Literal(bits as u32)]),
        }
    }

    pub fn null(&self, ty: Id) -> Id {
        self.declare(Op::ConstantNull, Some(ty), &[])
    }

    pub fn compute(&self, opcode: Op, ty: Id, ids: &[Id]) -> Id {
        self.compute_with(opcode, ty, ids, &[])
    }

    /// An operation whose ids are followed by literals, in the draft's form.
    pub fn compute_with(&self, opcode: Op, ty: Id, ids: &[Id], literals: &[u32]) -> Id {
        let specialized = match (self.form, opcode) {
            (Form::RunTime, _) => opcode,
            (_, Op::CompositeConstruct) => Op::SpecConstantComposite,
            _ => Op::SpecConstantOp,
        };
        let mut instructions = self.instructions.borrow_mut();
        let (index, id) = (instructions.len(), provisional(instructions.len()));
        instructions.push(Instruction::value(specialized, ty, id));
        let operands = &mut instructions[index].operands;
        if specialized == Op::SpecConstantOp {
            self.require(
                self.allows(opcode),
                "the module may not use that operation in a constant",
            );
            operands.push(Operand::Literal(opcode as u32));
        }
        ids.iter().for_each(|&id| operands.push(Operand::Id(id)));
        (literals.iter()).for_each(|&word| operands.push(Operand::Literal(word)));
        id
    }

    pub fn allows(&self, opcode: Op) -> bool {
        self.form == Form::RunTime
            || crate::transform::declarations::may_specialize(self.cx, opcode)
    }

    /// New ids for a message's helpers, unless the draft was refused.
    pub fn offer_ids(&self, p: &Proposer) -> Option<Vec<u32>> {
        let helpers = 1..self.instructions.borrow().len();
        (self.refusal.get().is_none()).then(|| helpers.map(|_| p.fresh()).collect())
    }

    /// Names the last instruction `result`, and the others from `offered`. Declarations come last,
    /// since dropping an earlier step changes which of them are missing.
    pub fn finish(
        self,
        result: u32,
        offered: &[u32],
        fresh: &mut FreshIds,
    ) -> Result<Code, Inapplicable> {
        if let Some(reason) = self.refusal.get() {
            return Err(reason.into());
        }
        let mut instructions = self.instructions.into_inner();
        let mut ids = SmallVec::<[Id; 32]>::from_elem(fresh.claim(result)?, instructions.len());
        let is_declaration = |index: usize| {
            let opcode = instructions[index].opcode;
            is_global(opcode) && !matches!(opcode, Op::SpecConstantOp | Op::SpecConstantComposite)
        };
        let others = 0..instructions.len().saturating_sub(1);
        let operations = others.clone().filter(|&it| !is_declaration(it));
        let mut helpers = Vec::with_capacity(others.len());
        for index in operations.chain(others.filter(|&it| is_declaration(it))) {
            let id = offered.get(helpers.len()).and_then(|&id| Id(id).non_zero());
            ids[index] = fresh.claim_or_overflow(id)?;
            helpers.push(ids[index].0);
        }
        let name = |id: &mut Id| *id = *ids.get((u32::MAX - id.0) as usize).unwrap_or(id);
        for instruction in &mut instructions {
            instruction.result.iter_mut().for_each(name);
            instruction.result_type.iter_mut().for_each(name);
            for operand in &mut instruction.operands {
                if let Operand::Id(id) = operand {
                    name(id);
                }
            }
        }
        Ok(Code {
            instructions,
            helpers,
        })
    }
}

fn provisional(index: usize) -> Id {
    Id(u32::MAX - index as u32)
}

fn is_global(opcode: Op) -> bool {
    opcode.is_type() || opcode.is_constant() || opcode == Op::Variable
}

/// A finished draft.
pub struct Code {
    instructions: Vec<Instruction>,
    /// The ids that it took, as a message holds them.
    pub helpers: Vec<u32>,
}

impl Code {
    /// The global variable that it declares.
    pub fn variable(&self) -> Option<Id> {
        let mut instructions = self.instructions.iter();
        instructions.find(|it| it.opcode == Op::Variable)?.result
    }

    /// What is not global goes before `point`.
    pub fn insert(self, cx: &mut Context, point: Inst) {
        for instruction in self.instructions {
            match is_global(instruction.opcode) {
                true => cx.add_global(instruction),
                false => cx.insert_before(point, instruction),
            };
        }
    }
}
