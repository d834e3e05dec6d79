//! What a body needs in order to join a module: all that other steps can break, and all that
//! the engine relies on. The rules of structured control flow are left to whoever wrote it.

use super::body::{Body, Locals, values_in};
use super::flow::Flow;
use crate::ir::{ExtendedSet, is_merge, opcode_grammar};
use crate::transform::prelude::*;

pub fn check(body: &Body, cx: &Context) -> Result<(), Inapplicable> {
    let checker = Checker {
        cx,
        body,
        locals: body.locals(),
        flow: Flow::of(body)?,
    };
    checker.signature()?;
    ensure!(
        checker.flow.predecessors[0].is_empty(),
        "a branch leads to the first block"
    );
    for (number, block) in body.blocks.iter().enumerate() {
        ensure!(
            checker
                .flow
                .dominators
                .parent(number)
                .is_none_or(|it| it < number),
            "a block comes before its dominator"
        );
        for (index, inst) in block.code.iter().enumerate() {
            ensure!(
                may_use_in_block(cx, inst.opcode),
                "the module may not use an opcode in a block"
            );
            checker.placement(inst, number, index)?;
            checker.operands(inst, number, index)?;
            checker.types(inst)?;
        }
    }
    Ok(())
}

/// Whether a block of the module may hold the opcode, given its version and capabilities.
pub fn may_use_in_block(cx: &Context, opcode: Op) -> bool {
    let Some(grammar) = opcode_grammar(opcode as u32) else {
        return false;
    };
    let is_extended = || grammar.extensions.iter().any(|it| cx.has_extension(it));
    let is_in_version = match opcode {
        Op::Extension
        | Op::ExtInstImport
        | Op::ExtInstWithForwardRefsKHR
        | Op::MemoryModel
        | Op::EntryPoint
        | Op::ExecutionMode
        | Op::ExecutionModeId
        | Op::Capability
        | Op::TypeForwardPointer
        | Op::Function
        | Op::FunctionParameter
        | Op::FunctionEnd
        | Op::UntypedVariableKHR => false,
        _ if opcode.is_type() || opcode.is_constant() => false,
        _ if opcode.is_annotation() || opcode.is_debug() => false,
        Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => cx.version() >= (1, 4),
        Op::AtomicCompareExchangeWeak => cx.version() < (1, 4),
        Op::LessOrGreater => cx.version() < (1, 6),
        Op::TerminateInvocation => cx.version() >= (1, 6) || is_extended(),
        _ => grammar.extensions.is_empty() || !grammar.capabilities.is_empty() || is_extended(),
    };
    let capabilities = grammar.capabilities;
    is_in_version
        && (capabilities.is_empty() || capabilities.iter().any(|&it| cx.has_capability(it)))
}

struct Checker<'a> {
    cx: &'a Context,
    body: &'a Body,
    locals: Locals<'a>,
    flow: Flow,
}

impl Checker<'_> {
    fn signature(&self) -> Result<(), Inapplicable> {
        let Type::Function {
            returns,
            parameters,
        } = self.cx.ty(self.body.definition.id_at(1))
        else {
            return Err("the function's type is not there".into());
        };
        let declared = self.body.parameters.iter().filter_map(|it| it.result_type);
        ensure!(
            returns == self.body.return_type() && declared.eq(parameters.iter()),
            "the function does not match its type"
        );
        Ok(())
    }

    fn placement(
        &self,
        inst: &Instruction,
        number: usize,
        index: usize,
    ) -> Result<(), Inapplicable> {
        let block = &self.body.blocks[number];
        let leads = index == 0 || block.code[index - 1].opcode == inst.opcode;
        let is_in_place = match inst.opcode {
            Op::Variable => leads && number == 0,
            Op::Phi => leads && number > 0,
            opcode if is_merge(opcode) => {
                let other = if opcode == Op::LoopMerge {
                    Op::Branch
                } else {
                    Op::Switch
                };
                index + 2 == block.code.len()
                    && (block.ends_in(Op::BranchConditional) || block.ends_in(other))
                    && block.construct_labels().next() != Some(block.label)
                    && inst.id_at(0) != block.construct_labels().nth(1).unwrap_or_default()
            }
            _ => true,
        };
        ensure!(
            is_in_place,
            "a variable, phi or merge instruction is out of place"
        );
        match inst.opcode {
            Op::Phi => {
                let parents = inst.operands.iter().skip(1).step_by(2);
                let parents = parents.map(|it| self.flow.number(Id(it.word())));
                let mut parents = parents.collect::<Result<smallvec::SmallVec<[_; 4]>, _>>()?;
                parents.sort_unstable();
                ensure!(
                    parents[..] == self.flow.predecessors[number][..],
                    "a phi's parents are not the predecessors of its block"
                );
            }
            Op::BranchConditional => ensure!(
                inst.id_at(1) != inst.id_at(2) || self.cx.version() < (1, 6),
                "a conditional branch names one block twice"
            ),
            _ => {}
        }
        Ok(())
    }

    fn operands(
        &self,
        inst: &Instruction,
        number: usize,
        index: usize,
    ) -> Result<(), Inapplicable> {
        let (cx, dominators) = (self.cx, &self.flow.dominators);
        let set = (inst.opcode == Op::ExtInst).then(|| cx.extended_set(inst.id_at(0)));
        if let Some(set) = set {
            ensure!(
                cx.opcode_of(inst.id_at(0)) == Some(Op::ExtInstImport) && !set.is_debug_info(),
                "an instruction set is not imported, or holds debug information"
            );
        }
        for (position, id) in values_in(inst) {
            let Some(local) = self.locals.get(id) else {
                if set == Some(ExtendedSet::NonSemantic) && cx.opcode_of(id) == Some(Op::String) {
                    continue;
                }
                cx.usable_value(id)?;
                ensure!(
                    cx.def(id).is_some_and(|it| cx.is_global(it)),
                    "a value belongs to another function"
                );
                continue;
            };
            ensure!(
                local
                    .inst
                    .result_type
                    .is_some_and(|ty| cx.ty(ty) != Type::Void),
                "an operand is not a value"
            );
            let Some((home, defined_at)) = local.place else {
                continue;
            };
            let (reader, is_in_order) = match inst.opcode {
                Op::Phi => (self.flow.number(inst.id_at(position + 1))?, true),
                _ => (number, (home, defined_at) < (number, index)),
            };
            ensure!(
                is_in_order && (dominators.dominates(home, reader) || !dominators.contains(reader)),
                "a definition does not dominate its use"
            );
        }
        Ok(())
    }

    fn types(&self, inst: &Instruction) -> Result<(), Inapplicable> {
        let (cx, returns) = (self.cx, self.body.return_type());
        let type_of = |id| self.locals.type_of(id, cx);
        if let Some(ty) = inst.result_type {
            ensure!(
                match cx.ty(ty) {
                    Type::Unknown | Type::Function { .. } => false,
                    Type::Void => matches!(inst.opcode, Op::FunctionCall | Op::ExtInst),
                    _ => true,
                },
                "a result's type is not there"
            );
        }
        ensure!(
            inst.result != Some(Id::NONE),
            "the message holds too few fresh ids"
        );
        ensure!(
            cx.operand_types_fit(inst, &type_of),
            "an instruction's types do not fit"
        );
        match inst.opcode {
            Op::Return => ensure!(cx.ty(returns) == Type::Void, "a return lacks its value"),
            Op::ReturnValue => ensure!(
                type_of(inst.id_at(0)) == Some(returns),
                "a returned value has the wrong type"
            ),
            Op::Variable => self.variable(inst)?,
            Op::FunctionCall => ensure!(
                !cx.is_entry_point(cx.function(inst.id_at(0))?),
                "an entry point cannot be called"
            ),
            _ => {}
        }
        Ok(())
    }

    fn variable(&self, inst: &Instruction) -> Result<(), Inapplicable> {
        let cx = self.cx;
        let Some((StorageClass::Function, pointee)) =
            inst.result_type.and_then(|it| cx.pointer_target(it))
        else {
            return Err("a variable is not in function storage".into());
        };
        ensure!(
            inst.id_operands().all(|(_, id)| cx.is_constant(id)),
            "an initializer is not a constant"
        );
        if cx.is_pointer_type(pointee)
            && cx.has_capability(Capability::VariablePointersStorageBuffer)
        {
            return Ok(());
        }
        cx.check_variable_type(pointee, StorageClass::Function)
    }
}
