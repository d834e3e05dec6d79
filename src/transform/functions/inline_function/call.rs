//! Whether a copy of a function's body can stand where a call does.

use crate::transform::functions::signature::is_memory_object;
use crate::transform::prelude::*;

/// SPIR-V's limit on the nesting of constructs.
const MAX_NESTING: usize = 1023;

#[derive(Clone, Copy)]
pub struct Call {
    pub inst: Inst,
    pub block: Block,
    pub callee: Function,
    /// The callee's first block, and the one that returns.
    pub first: Block,
    pub exit: Block,
}

/// The blocks that leave a function, reachable or not.
pub fn exits(cx: &Context, function: Function) -> impl Iterator<Item = Block> {
    cx.exits(function).filter_map(|inst| cx.block_of(inst))
}

impl Call {
    /// Checks all that does not depend on what follows the call.
    pub fn new(cx: &Context, inst: Inst) -> Result<Self, Inapplicable> {
        let callee = cx.callee(inst).ok_or("the instruction is not a call")?;
        let (callee, block) = (cx.function(cx.function_id(callee))?, cx.block_at(inst)?);
        ensure!(callee != cx.function_of(block), "the call is recursive");
        let first = cx.entry_block(callee).ok_or("the callee has no body")?;
        let mut exits = exits(cx, callee);
        let exit = exits.next().filter(|_| exits.next().is_none());
        let exit = exit.ok_or("the callee does not have exactly one way out")?;
        let call = Self {
            inst,
            block,
            callee,
            first,
            exit,
        };
        call.check_result(cx)?;
        for (parameter, argument) in call.bindings(cx) {
            check_binding(cx, parameter, argument)?;
        }
        call.check_body(cx)?;
        Ok(call)
    }

    fn check_result(self, cx: &Context) -> Result<(), Inapplicable> {
        let (result, terminator) = (self.result(cx), cx.terminator(self.exit));
        match cx.opcode(terminator) {
            Op::Return => ensure!(
                cx.uses(result).chain(cx.mentions(result)).next().is_none(),
                "something names the result of a void call"
            ),
            Op::ReturnValue => drop(cx.usable_value(cx.id_at(terminator, 0))?),
            _ => return Err("the callee never returns".into()),
        }
        Ok(())
    }

    fn check_body(self, cx: &Context) -> Result<(), Inapplicable> {
        for inst in cx.body(self.first) {
            ensure!(
                !cx.is_function_definition_note(inst),
                "debug information has to stay in the callee"
            );
            let holds_pointer = cx.opcode(inst) == Op::Variable
                && cx.result(inst).is_some_and(|id| {
                    cx.has_decoration(id, Decoration::AliasedPointer)
                        || cx.has_decoration(id, Decoration::RestrictPointer)
                });
            ensure!(!holds_pointer, "a variable needs its decorations");
        }
        if self.first == self.exit {
            return Ok(());
        }
        ensure!(cx.is_reachable(self.exit), "the callee never returns");
        ensure!(
            cx.nesting(self.exit).depth == 0,
            "the callee returns from inside a construct"
        );
        if cx.block_numbers(self.callee) + cx.block_numbers(cx.function_of(self.block))
            > MAX_NESTING
        {
            let depth = |block| cx.nesting(block).depth as usize;
            let room = MAX_NESTING.saturating_sub(depth(self.block));
            ensure!(
                cx.blocks(self.callee).all(|block| depth(block) < room),
                "constructs would nest too deeply"
            );
        }
        Ok(())
    }

    /// The block that follows the call, and before which the callee's further blocks go.
    pub fn successor(self, cx: &Context) -> Result<Block, Inapplicable> {
        let successor = cx
            .branch_target(self.block)
            .filter(|_| cx.next(self.inst) == Some(cx.terminator(self.block)))
            .ok_or("the call is not followed by an unconditional branch")?;
        if cx.block_after(self.first).is_some() {
            ensure!(
                cx.laid_out_before(self.block, successor),
                "the copied blocks would precede the call"
            );
            let comes_too_early = |at: Use| {
                let block = cx.block_of(at.inst);
                cx.opcode(at.inst) != Op::Phi
                    && block.is_some_and(|block| cx.laid_out_before(block, successor))
            };
            ensure!(
                self.first == self.exit || !cx.uses(self.result(cx)).any(comes_too_early),
                "an unreachable block would use the result ahead of its definition"
            );
        }
        Ok(successor)
    }

    fn result(self, cx: &Context) -> Id {
        cx.result(self.inst).unwrap_or_default()
    }

    /// Each parameter, with its argument.
    pub fn bindings(self, cx: &Context) -> impl Iterator<Item = (Id, Id)> {
        let parameters = cx.parameters(self.callee).filter_map(|it| cx.result(it));
        parameters.zip(cx.id_operands(self.inst).skip(1).map(|(_, id)| id))
    }

    /// The callee's ids whose copies need new ones, in layout order.
    pub fn copied_ids(self, cx: &Context) -> impl Iterator<Item = Id> {
        cx.blocks(self.callee).flat_map(move |block| {
            let label = (block != self.first).then(|| cx.label(block));
            let results = cx.body(block).filter_map(|inst| cx.result(inst));
            label.into_iter().chain(results)
        })
    }

    /// All risks but that of [`Self::unstable_arguments`].
    pub fn risk(self, cx: &Context) -> Option<Risk> {
        if cx.is_dead(self.block) {
            return None;
        }
        let keeps_old_value = |inst| {
            let initializer = match cx.opcode(inst) {
                Op::Variable => 1,
                Op::UntypedVariableKHR => 2,
                _ => return false,
            };
            let irrelevant = cx
                .result(inst)
                .and_then(|it| cx.facts.irrelevant_pointee(it));
            cx.words(inst).len() > initializer && irrelevant != Some(Trust::Trusted)
        };
        if cx.body(self.first).any(keeps_old_value) && may_repeat(cx, self.block) {
            return Some("a variable would be initialised once for several calls");
        }
        let parameters = self.bindings(cx).map(|(parameter, _)| parameter);
        let mut ids = parameters
            .chain(self.copied_ids(cx))
            .chain([self.result(cx)]);
        ids.find_map(|id| cx.lost_decoration_risk(id))
    }

    /// The irrelevant or undefined arguments whose parameter is read more than once. The callee
    /// may count on seeing one value, whereas each use of such an id can have its own.
    pub fn unstable_arguments(self, cx: &Context) -> impl Iterator<Item = Use> {
        let is_free = |id| cx.facts.irrelevant(cx, id) == Some(Trust::Trusted);
        let never_runs = move |argument| {
            cx.is_dead(self.block) || cx.defining_block(argument).is_some_and(|it| cx.is_dead(it))
        };
        let is_reread = |parameter| {
            let uses = cx.uses(parameter).filter(|at| !cx.is_debug_info(at.inst));
            let mut blocks = uses
                .filter_map(|at| cx.block_of(at.inst))
                .filter(|&block| !cx.is_dead(block));
            let first = blocks.next();
            blocks.next().is_some() || first.is_some_and(|block| may_repeat(cx, block))
        };
        (1..)
            .zip(self.bindings(cx))
            .filter(move |&(_, (parameter, argument))| {
                (is_free(argument) || cx.opcode_of(argument) == Some(Op::Undef))
                    && !never_runs(argument)
                    && !is_free(parameter)
                    && is_reread(parameter)
            })
            .map(move |(position, _)| Use {
                inst: self.inst,
                position,
            })
    }
}

/// Whether the block may run more than once in one run of its function.
fn may_repeat(cx: &Context, block: Block) -> bool {
    !cx.is_entry(block)
        && (!cx.is_shader() || cx.is_loop_header(block) || cx.nesting(block).loop_depth > 0)
}

/// Whether the argument may stand wherever the parameter does.
fn check_binding(cx: &Context, parameter: Id, argument: Id) -> Result<(), Inapplicable> {
    ensure!(
        Some(cx.usable_value(argument)?) == cx.type_of(parameter)
            && !cx.is_null_or_undefined_pointer(argument),
        "an argument cannot stand in for its parameter"
    );
    let is_negative = match (cx.ty_of(argument), cx.scalar_bits(argument)) {
        (Type::Int { width, signed }, Some(bits)) => signed && bits >> (width - 1) == 1,
        _ => false,
    };
    for at in cx.uses(parameter) {
        ensure!(
            !cx.is_declaration_note(at.inst) || is_memory_object(cx, argument),
            "debug information needs the id to be a parameter"
        );
        let is_index = matches!(
            cx.opcode(at.inst),
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
        );
        ensure!(
            !(is_negative && is_index && cx.is_shader()),
            "an index would be a negative constant"
        );
    }
    Ok(())
}
