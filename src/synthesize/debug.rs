//! Instructions that change no meaning, which a consumer must still read past.

use super::style::Extra;
use super::writer::Writer;
use crate::ir::spirv::SourceLanguage;
use crate::ir::{Decoration, Id, Instruction, Op, Section};

/// Names that a translator to source text must not use as they are.
const NAMES: [&str; 8] = ["a", "a", "main", "float", "gl_x", "x__y", "2d", "größe"];

impl Writer<'_> {
    fn add_if_allowed(&mut self, section: Section, instruction: Instruction) {
        if self.allows(instruction.opcode) {
            self.add_to(section, instruction);
        }
    }

    pub fn describe_source(&mut self) {
        if !self.style.has(Extra::DebugInstructions) || !self.allows_all(&[Op::String, Op::Source])
        {
            return;
        }
        let file = self.fresh();
        self.file = Some(file);
        let source = Instruction::new(Op::Source).literals([SourceLanguage::GLSL as u32, 450]);
        for instruction in [
            Instruction::untyped(Op::String, file).string("synthesised"),
            source.id(file).string("// There is"),
            Instruction::new(Op::SourceContinued).string(" no source."),
            Instruction::new(Op::SourceExtension).string("GL_EXT_control_flow_attributes"),
        ] {
            self.add_if_allowed(Section::Debug, instruction);
        }
    }

    pub fn mark_line(&mut self) {
        let line = self.dice.below(200);
        let marker = match (self.file, line) {
            (Some(file), ..60) => Instruction::new(Op::Line).id(file).literals([line, 1]),
            (Some(_), ..64) => Instruction::new(Op::Nop),
            _ => return,
        };
        if self.allows_all(&[marker.opcode, Op::NoLine]) {
            self.push(marker);
        }
    }

    pub fn name_things(&mut self) {
        if !self.style.has(Extra::DebugInstructions) {
            return;
        }
        let globals = self.module.globals();
        let globals =
            globals.filter_map(|it| Some((self.module.opcode(it), self.module.result(it)?)));
        let globals = Vec::from_iter(globals);
        let of_kind = |opcode| {
            globals
                .iter()
                .filter(move |it| it.0 == opcode)
                .map(|it| it.1)
        };
        let callees = Vec::from_iter(self.callees.iter().map(|it| it.id));
        for id in of_kind(Op::Variable).chain(callees) {
            let name = Instruction::new(Op::Name)
                .id(id)
                .string(self.dice.pick(&NAMES));
            self.add_if_allowed(Section::Debug, name);
        }
        for id in of_kind(Op::TypeStruct) {
            let name = Instruction::new(Op::MemberName).id(id).literal(0);
            let name = name.string(self.dice.pick(&NAMES));
            self.add_if_allowed(Section::Debug, name);
        }
        if self.style.minor >= 1 {
            let note = Instruction::new(Op::ModuleProcessed).string("spirv-morph synthesize");
            self.add_if_allowed(Section::Debug, note);
        }
        if let (Some(variable), Some(structure)) = (
            self.interface.first().copied(),
            of_kind(Op::TypeStruct).next(),
        ) {
            self.annotate(variable, structure);
        }
    }

    /// The rarer ways to decorate, with decorations that mean nothing to a driver.
    fn annotate(&mut self, variable: Id, structure: Id) {
        if self.style.minor >= 4 && self.dice.percent(50) {
            let semantic = Decoration::UserSemantic as u32;
            let on_variable = Instruction::new(Op::DecorateString).id(variable);
            let on_member = Instruction::new(Op::MemberDecorateString)
                .id(structure)
                .literal(0);
            for start in [on_variable, on_member] {
                self.add_if_allowed(Section::Annotations, start.literal(semantic).string("A"));
            }
        }
        if self.dice.percent(30) && self.allows(Op::DecorationGroup) {
            let group = self.fresh();
            for instruction in [
                Instruction::untyped(Op::DecorationGroup, group),
                Instruction::new(Op::GroupDecorate).ids([group, variable]),
                Instruction::new(Op::GroupMemberDecorate)
                    .ids([group, structure])
                    .literal(0),
            ] {
                self.add_if_allowed(Section::Annotations, instruction);
            }
        }
    }
}
