//! A module as assembly with names for its ids, whole or without what every shader has.

use std::collections::{BTreeMap, BTreeSet};

use super::names::names_in;
use crate::ir::{Id, Module};
use crate::module::validate::disassemble;

/// A comment starts no further right than this, however long another line is.
const COMMENT_COLUMN: usize = 72;

pub struct Assembly {
    pub module: Module,
    names: BTreeMap<Id, String>,
    lines: Vec<Line>,
    /// The ids that something needs, and does not just describe.
    used: BTreeSet<Id>,
}

/// One instruction.
#[derive(Default)]
struct Line {
    text: String,
    /// In the order of the text.
    ids: Vec<Id>,
    is_code: bool,
}

impl Line {
    fn result(&self) -> Option<Id> {
        self.ids
            .first()
            .copied()
            .filter(|_| self.text.starts_with('%'))
    }

    /// From the opcode on.
    fn words(&self) -> Vec<&str> {
        let skipped = if self.result().is_some() { 2 } else { 0 };
        self.text.split(' ').skip(skipped).collect()
    }

    fn only_describes(&self) -> bool {
        let starts = ["OpName", "OpMember", "OpDecorate", "OpEntryPoint"];
        starts.iter().any(|it| self.text.starts_with(it))
    }

    fn is_name(&self) -> bool {
        matches!(self.words()[..], ["OpName" | "OpMemberName", ..])
    }

    /// Whether any shader might have it, or the names of the ids tell what it says.
    fn is_routine(&self) -> bool {
        !self.is_code
            && match self.words()[..] {
                ["OpDecorate", _, decoration, ..] => matches!(
                    decoration,
                    "Location"
                        | "Binding"
                        | "DescriptorSet"
                        | "BuiltIn"
                        | "Flat"
                        | "Block"
                        | "BufferBlock"
                ),
                ["OpVariable", _, storage] => !matches!(storage, "Private" | "Workgroup"),
                ["OpCapability", "Shader"]
                | ["OpMemoryModel", "Logical", "GLSL450"]
                | ["OpExtInstImport", "\"GLSL.std.450\""]
                | ["OpExecutionMode", _, "OriginUpperLeft"]
                | ["OpExecutionMode", _, "LocalSize", "1", "1", "1"]
                | ["OpMemberDecorate", _, "0", "Offset", "0"] => true,
                [opcode, ..] => matches!(
                    opcode.trim_start_matches("Op"),
                    "TypeVoid"
                        | "TypeBool"
                        | "TypeInt"
                        | "TypeFloat"
                        | "TypeVector"
                        | "TypeMatrix"
                        | "TypePointer"
                        | "TypeFunction"
                        | "Constant"
                        | "ConstantTrue"
                        | "ConstantFalse"
                        | "Name"
                        | "MemberName"
                ),
                [] => true,
            }
    }

    fn indented(&self) -> String {
        let is_frame = matches!(
            self.words()[..],
            ["OpLabel" | "OpFunction" | "OpFunctionEnd", ..]
        );
        let indent = if self.is_code && !is_frame { "  " } else { "" };
        format!("{indent}{}", self.text)
    }
}

/// Cuts a disassembly into instructions, and names its ids. A string may hold anything.
fn named_lines(text: &str, names: &BTreeMap<Id, String>) -> Vec<Line> {
    let (mut lines, mut line) = (Vec::new(), Line::default());
    let (mut chars, mut is_quoted, mut is_code) = (text.chars().peekable(), false, false);
    while let Some(next) = chars.next() {
        if next == '\n' && !is_quoted {
            is_code |= line.words().first() == Some(&"OpFunction");
            line.is_code = is_code;
            lines.push(std::mem::take(&mut line));
            continue;
        }
        line.text.push(next);
        match next {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => line.text.extend(chars.next()),
            '%' if !is_quoted => {
                let digits = std::iter::from_fn(|| chars.next_if(char::is_ascii_digit));
                let digits = String::from_iter(digits);
                let id = Id(digits.parse().unwrap_or_default());
                line.text += names.get(&id).unwrap_or(&digits);
                line.ids.push(id);
            }
            _ => {}
        }
    }
    lines
}

impl Assembly {
    pub fn of(words: &[u32]) -> Option<Self> {
        Self::keeping(words, None)
    }

    /// Of what a compiler made of this module. Code that kept its ids keeps its names.
    pub fn successor(&self, words: &[u32]) -> Option<Self> {
        Self::keeping(words, Some(self))
    }

    fn keeping(words: &[u32], earlier: Option<&Self>) -> Option<Self> {
        let module = Module::from_words(words).ok()?;
        let kept = earlier.map(|it| it.names_kept_in(&module));
        let names = names_in(&module, kept.unwrap_or_default());
        let lines = named_lines(&disassemble(words).ok()?, &names);
        let users = lines.iter().filter(|it| !it.only_describes());
        let used = users.flat_map(|it| it.ids.iter().skip(it.result().iter().len()));
        Some(Self {
            used: used.copied().collect(),
            module,
            names,
            lines,
        })
    }

    fn names_kept_in(&self, later: &Module) -> BTreeMap<Id, String> {
        let code = |module: &Module, id| {
            let inst = module.def(id).filter(|&it| !module.is_global(it))?;
            Some((
                module.opcode(inst),
                module.result_type(inst),
                module.extended(inst),
            ))
        };
        let is_kept = |id| code(later, id).is_some_and(|it| Some(it) == code(&self.module, id));
        // A compiler that numbers its ids afresh gives a few the same number and opcode by chance.
        let keeps_ids = later.functions().any(|it| is_kept(later.function_id(it)));
        let kept = self.names.iter().filter(|it| keeps_ids && is_kept(*it.0));
        kept.map(|(&id, name)| (id, name.clone())).collect()
    }

    pub fn name(&self, id: Id) -> String {
        let name = self.names.get(&id);
        name.map_or_else(|| format!("%{}", id.0), |it| format!("%{it}"))
    }

    /// The instruction that defines an id.
    pub fn definition(&self, id: Id) -> Option<&str> {
        let line = self.lines.iter().find(|it| it.result() == Some(id))?;
        Some(&line.text)
    }

    /// What spirv-as takes.
    pub fn whole(&self) -> String {
        Vec::from_iter(self.lines.iter().map(Line::indented)).join("\n")
    }

    /// The code and the declarations that are not routine, to compare with another module's.
    pub fn gist(&self) -> String {
        let lines = self.lines.iter().filter(|it| !it.is_routine());
        lines.map(|it| it.indented() + "\n").collect()
    }

    /// The gist of a reduced module, with a comment on some results. Names and what nothing uses
    /// are shown too, as they have stayed only because the failure needs them.
    pub fn excerpt(&self, culprit: Option<Id>, comment: impl Fn(Id) -> Option<String>) -> String {
        let stands_out = |id| Some(id) == culprit || !self.used.contains(&id);
        let is_shown =
            |it: &&Line| !it.is_routine() || it.is_name() || it.result().is_some_and(stands_out);
        let lines = self.lines.iter().filter(is_shown);
        let lines = Vec::from_iter(lines.map(|it| (it.indented(), it.result().and_then(&comment))));
        let widths = lines
            .iter()
            .filter(|it| it.1.is_some())
            .map(|it| it.0.len());
        let width = widths.filter(|&it| it <= COMMENT_COLUMN).max().unwrap_or(0);
        let commented = |(text, comment)| match comment {
            Some(comment) => format!("{text:width$}  ; {comment}"),
            None => text,
        };
        Vec::from_iter(lines.into_iter().map(commented)).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Corpus;
    use crate::module::validate::assemble;

    #[test]
    fn every_module_of_the_corpus_assembles_to_itself_but_for_its_ids() {
        for (name, shader) in Corpus::built_in().iter() {
            let text = Assembly::of(&shader.to_words()).unwrap().whole();
            let again = assemble(&text, shader.version()).unwrap();
            assert_eq!(again.len(), shader.to_words().len(), "{name}");
            assert_eq!(Assembly::of(&again).unwrap().whole(), text, "{name}");
        }
    }

    #[test]
    fn a_value_keeps_its_name_when_a_compiler_drops_an_earlier_one_like_it() {
        let module = |code| {
            let text = format!(
                "%1 = OpTypeVoid %2 = OpTypeFunction %1 %3 = OpTypeInt 32 1 %4 = OpConstant %3 1
                %5 = OpFunction %1 None %2 %6 = OpLabel {code} %8 = OpNot %3 %4 OpReturn OpFunctionEnd"
            );
            assemble(&text, (1, 0)).unwrap()
        };
        let before = Assembly::of(&module("%7 = OpNot %3 %4")).unwrap();
        assert_eq!(before.successor(&module("")).unwrap().name(Id(8)), "%not_2");
    }

    #[test]
    fn ids_are_named_for_what_they_are_and_strings_are_left_alone() {
        let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %1 "a \" %1
b" %2 OpExecutionMode %1 OriginUpperLeft OpName %13 "7" OpName %14 "my sum" OpDecorate %2 Location 3
            %3 = OpTypeVoid %4 = OpTypeFunction %3 %5 = OpTypeInt 32 1 %6 = OpTypePointer Input %5
            %2 = OpVariable %6 Input %7 = OpConstant %5 -1 %8 = OpTypeFloat 32
            %9 = OpConstant %8 -0.5 %1 = OpFunction %3 None %4 %10 = OpLabel %13 = OpLoad %5 %2
            %14 = OpIAdd %5 %13 %7 %15 = OpSDiv %5 %14 %7 %16 = OpSDiv %5 %15 %7
            OpSelectionMerge %11 None OpSwitch %16 %11 4 %12
            %12 = OpLabel OpBranch %11 %11 = OpLabel OpReturn OpFunctionEnd"#;
        let assembly = Assembly::of(&assemble(text, (1, 0)).unwrap()).unwrap();
        let excerpt = assembly.excerpt(None, |id| (id == Id(15)).then(|| "here".into()));
        let expected = r#"OpEntryPoint Fragment %main "a \" %1
b" %in3
OpName %in3_value "7"
OpName %my_sum "my sum"
%float_n0p5 = OpConstant %float -0.5
%main = OpFunction %void None %fn_void
%entry = OpLabel
  %in3_value = OpLoad %int %in3
  %my_sum = OpIAdd %int %in3_value %int_n1
  %sdiv = OpSDiv %int %my_sum %int_n1  ; here
  %sdiv_2 = OpSDiv %int %sdiv %int_n1
  OpSelectionMerge %switch_merge None
  OpSwitch %sdiv_2 %switch_merge 4 %case
%case = OpLabel
  OpBranch %switch_merge
%switch_merge = OpLabel
  OpReturn
OpFunctionEnd"#;
        assert_eq!(excerpt, expected);
    }
}
