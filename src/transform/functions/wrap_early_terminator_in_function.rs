use super::add_early_terminator_wrapper::{EARLY_TERMINATORS, add_wrapper, wrapper_of};
use crate::transform::prelude::*;

pub struct Site {
    terminator: Inst,
    wrapper: Function,
    returned: Option<Id>,
}

/// Replaces an `OpKill`, `OpUnreachable` or `OpTerminateInvocation` by a call to the first
/// function that consists of it, and a return that is never reached.
impl Transformation for wire::WrapEarlyTerminatorInFunction {
    type Site = Site;

    const SUMMARY: &str = "Replaces an early terminator by a call to a function that holds it.";
    const FOLLOW_UPS: &[Kind] = &[Kind::MergeFunctionReturns];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let terminator = cx.described(&self.early_terminator_instruction)?;
        ensure!(
            EARLY_TERMINATORS.contains(&cx.opcode(terminator)),
            "the instruction is not an early terminator"
        );
        let holder = cx.function_of(cx.block_at(terminator)?);
        let wrapper = wrapper_of(cx, cx.opcode(terminator)).ok_or("the opcode has no wrapper")?;
        ensure!(wrapper != holder, "the wrapper would call itself");
        ensure!(!cx.is_entry_point(wrapper), "the wrapper is an entry point");
        // Though unreachable, further code could call back or use what the caller's stage lacks.
        let is_harmless = |inst| matches!(cx.opcode(inst), Op::Unreachable | Op::Return);
        ensure!(
            cx.instructions(wrapper).skip(1).all(is_harmless),
            "the wrapper holds more than its terminator"
        );
        let ty = cx.return_type(holder);
        let returned = (cx.ty(ty) != Type::Void).then_some(Id(self.returned_value_id));
        if let Some(returned) = returned {
            ensure!(
                cx.value_before(returned, terminator)? == ty,
                "the returned value has the wrong type"
            );
            ensure!(
                !cx.is_storage_only(ty) && (!cx.is_pointer_type(ty) || cx.is_phi_safe(ty)),
                "a value of that type cannot be returned"
            );
        }
        Ok(Site {
            terminator,
            wrapper,
            returned,
        })
    }

    fn risk(&self, site: &Site, cx: &Context) -> Option<Risk> {
        if cx.is_dead(cx.entry_block(site.wrapper)?) && !cx.is_in_dead_block(site.terminator) {
            return Some("live code would call a function that is taken for dead");
        }
        cx.global_risk_at(site.returned?, site.terminator)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let void = cx.return_type(site.wrapper);
        let call = Instruction::value(Op::FunctionCall, void, self.fresh_id)
            .id(cx.function_id(site.wrapper));
        cx.insert_before(site.terminator, call);
        let exit = match site.returned {
            Some(value) => Instruction::new(Op::ReturnValue).id(value),
            None => Instruction::new(Op::Return),
        };
        cx.rewrite(site.terminator, exit);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&EARLY_TERMINATORS, wrap).or_else(|| {
            p.at_dead_block(|p, block| {
                p.apply(wire::ReplaceBranchFromDeadBlockWithExit {
                    block_id: p.label(block).0,
                    opcode: Op::Unreachable as u32,
                    return_value_id: 0,
                })?;
                let terminator = p.terminator(block);
                wrap(p, terminator)
            })
        })
    }
}

/// Wraps one early terminator, unless it is all that its function does.
pub fn wrap(p: &mut Proposer, terminator: Inst) -> Option<()> {
    let (block, opcode) = (p.block_of(terminator)?, p.opcode(terminator));
    if p.is_entry(block) && p.first_in(block) == terminator {
        return None;
    }
    if wrapper_of(p, opcode).is_none() {
        add_wrapper(p, opcode)?;
    }
    let ty = p.return_type(p.function_of(block));
    let returned = match p.ty(ty) {
        Type::Void => Id::NONE,
        _ => p.filler(ty)?,
    };
    p.apply(wire::WrapEarlyTerminatorInFunction {
        fresh_id: p.fresh(),
        early_terminator_instruction: p.describe(terminator),
        returned_value_id: returned.0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, Parts, at};

    fn wrap(block: u32, returned_value_id: u32) -> wire::WrapEarlyTerminatorInFunction {
        wire::WrapEarlyTerminatorInFunction {
            fresh_id: 100,
            early_terminator_instruction: at(block, Op::Kill),
            returned_value_id,
        }
    }

    fn parts(main: &str) -> Parts {
        Fixture::with_main(main)
            .fragment()
            .globals("%30 = OpTypeFunction %5")
            .functions("%40 = OpFunction %2 None %3 %41 = OpLabel OpKill OpFunctionEnd")
            .functions("%50 = OpFunction %5 None %30 %51 = OpLabel OpKill OpFunctionEnd")
    }

    #[test]
    fn calls_the_wrapper_and_returns() {
        let mut fixture = parts("OpReturn").build();
        fixture.refuses(wrap(41, 0), "call itself");
        fixture.refuses(wrap(51, 50), "not a value");
        fixture.refuses(wrap(51, 12), "wrong type");
        fixture.applies(wrap(51, 10));
        fixture.holds("%51 = OpLabel %100 = OpFunctionCall %2 %40 OpReturnValue %10");
    }

    #[test]
    fn an_entry_point_is_not_called() {
        parts("OpKill").build().refuses(wrap(51, 10), "entry point");
    }

    #[test]
    fn only_dead_code_may_call_a_dead_wrapper() {
        let mut fixture = parts("OpReturn").build();
        fixture.cx.mark_dead(Id(41));
        fixture.clone().risks(wrap(51, 10), "taken for dead");
        fixture.cx.mark_dead(Id(51));
        fixture.applies(wrap(51, 10));
    }
}
