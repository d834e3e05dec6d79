use super::code::{call, glsl_import};
use super::convert_and_back::add_cancelling_functions;
use super::integer_functions::{Arguments, IntegerFunction, LAST_OPCODES};
use super::numbers::Integers;
use crate::ir::Section;
use crate::transform::prelude::*;

pub struct Introduction {
    last: Inst,
    function: IntegerFunction,
    integers: Integers,
    arguments: Arguments,
    import: Option<Id>,
}

/// In a reachable block, replaces the last instruction of an expansion of an integer function of
/// GLSL.std.450 by a call, which takes over the id without its names and decorations. The set is
/// imported if need be. A clamp is risky unless its bounds are constants in order.
impl Transformation for wire::IntroduceIntegerFunction {
    type Site = Introduction;

    const SUMMARY: &str =
        "Replaces integer arithmetic by the GLSL.std.450 function that it spells out.";
    const FOLLOW_UPS: &[Kind] = &[Kind::IntroduceIntegerFunction, Kind::ConvertAndBack];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_import_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Introduction, Inapplicable> {
        let (last, block) = cx.local(self.result_id)?;
        let function = IntegerFunction::numbered(self.function_literal)?;
        let integers = function.check_type(cx, cx.result_type(last).unwrap_or_default())?;
        ensure!(self.form_index > 0, "the first form is the call itself");
        let form = function.form(self.form_index)?;
        let arguments = form.arguments_of(cx, Id(self.result_id), integers);
        let arguments = arguments.ok_or("the code is not that form of the function")?;
        ensure!(cx.is_reachable(block), "the block is unreachable");
        for &argument in &arguments {
            cx.value_before(argument, last)?;
        }
        let import = glsl_import(cx);
        if import.is_none() {
            fresh.claim(self.fresh_import_id)?;
        }
        Ok(Introduction {
            last,
            function,
            integers,
            arguments,
            import,
        })
    }

    fn risk(&self, site: &Introduction, cx: &Context) -> Option<Risk> {
        // The call would be one more use that can be given a value of its own.
        let is_irrelevant = site.arguments.iter().any(|&id| cx.is_irrelevant(id));
        (is_irrelevant.then_some("an argument is irrelevant"))
            .or_else(|| (site.function).risk_in_call(cx, site.integers, &site.arguments))
            .filter(|_| !cx.is_in_dead_block(site.last))
            .or_else(|| cx.lost_decoration_risk(Id(self.result_id)))
    }

    fn apply(&self, site: Introduction, cx: &mut Context) {
        let import = (site.import).unwrap_or_else(|| add_import(cx, Id(self.fresh_import_id)));
        let (result, ty) = (Id(self.result_id), cx.result_type(site.last));
        let (name, ty) = (site.function.name, ty.unwrap_or_default());
        cx.strip(result);
        cx.rewrite(site.last, call(import, name, ty, result, &site.arguments));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        // Undoing an expansion changes little, so new ones get their turn as well.
        let found = p.flip().then(|| p.at_instruction(&LAST_OPCODES, introduce));
        found.flatten().or_else(|| {
            let last = add_cancelling_functions(p, |p, function| {
                let is_possible = |index| {
                    glsl_import(p).is_some() || function.form(index).is_ok_and(|it| !it.has_calls())
                };
                let forms = p.probe(function.form_count() as usize - 1);
                let form = forms.map(|it| it as u32 + 1).find(|&it| is_possible(it))?;
                Some([form; 2])
            })?;
            introduce(p, last)
        })
    }
}

fn add_import(cx: &mut Context, id: Id) -> Id {
    let import = Instruction::untyped(Op::ExtInstImport, id).string("GLSL.std.450");
    let import = cx.insert(Position::LastIn(Section::Imports), import);
    cx.note_feature(import);
    id
}

fn introduce(p: &mut Proposer, last: Inst) -> Option<()> {
    let result = p.result(last).filter(|_| p.block_of(last).is_some())?;
    let integers = Integers::of(p, p.result_type(last)?).ok()?;
    let opcode = p.opcode(last);
    let mut forms = IntegerFunction::all()
        .flat_map(|function| (1..function.form_count()).map(move |index| (function, index)));
    let (function, form_index) = forms.find(|&(function, index)| {
        (function.form(index)).is_ok_and(|form| {
            form.ends_in(opcode) && form.arguments_of(p, result, integers).is_some()
        })
    })?;
    p.apply(wire::IntroduceIntegerFunction {
        result_id: result.0,
        function_literal: function.name as u32,
        form_index,
        fresh_import_id: p.fresh(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::fixture::{GLSL, assert_proposals_keep_behaviour};
    use super::*;
    use crate::ir::spirv::GlslStd450Op as Glsl;
    use crate::transform::fixture::Fixture;

    fn step(function: Glsl, form_index: u32) -> wire::IntroduceIntegerFunction {
        wire::IntroduceIntegerFunction {
            result_id: 31,
            function_literal: function as u32,
            form_index,
            fresh_import_id: 100,
        }
    }

    const MINIMUM: &str = "%30 = OpSLessThan %4 %10 %11 %31 = OpSelect %5 %30 %10 %11 OpReturn";

    #[test]
    fn adds_the_import() {
        let mut fixture = Fixture::with_main(MINIMUM).build();
        fixture.changes(
            step(Glsl::SMin, 1),
            "+ %100 = OpExtInstImport \"GLSL.std.450\"
             - %31 = OpSelect %5 %30 %10 %11
             + %31 = OpExtInst %5 %100 SMin %10 %11",
        );
        assert_eq!(glsl_import(&fixture.cx), Some(Id(100)));
    }

    #[test]
    fn refuses_other_functions_and_decorated_parts() {
        Fixture::with_main(MINIMUM)
            .build()
            .refuses(step(Glsl::UMin, 1), "not that form")
            .refuses(step(Glsl::SMax, 3), "not that form")
            .refuses(step(Glsl::FMin, 1), "not an integer function");
        Fixture::with_main(MINIMUM)
            .annotations("OpDecorate %30 RelaxedPrecision")
            .build()
            .refuses(step(Glsl::SMin, 1), "not that form");
    }

    #[test]
    fn a_clamp_needs_bounds_in_order() {
        let nested = |min, max| {
            let main = format!(
                "%30 = OpExtInst %5 %99 {max} %10 %40 %31 = OpExtInst %5 %99 {min} %30 %11 OpReturn"
            );
            let parts = Fixture::with_main(&main).preamble(GLSL);
            parts.globals("%40 = OpConstant %5 -1").build()
        };
        nested("SMin", "SMax").applies(step(Glsl::SClamp, 1));
        nested("UMin", "UMax").risks(step(Glsl::UClamp, 1), "may cross");
    }

    #[test]
    fn proposals_keep_behaviour() {
        assert_proposals_keep_behaviour(Kind::IntroduceIntegerFunction, 60);
    }
}
