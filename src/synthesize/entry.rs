//! One whole shader: its style, `main`, and what the entry point declares.

use super::allowed::Allowed;
use super::dice::Dice;
use super::recipe::{Recipe, Stage};
use super::style::{Extra, Style};
use super::types::{Scalar, Shapes, UINT};
use super::writer::Writer;
use crate::ir::spirv::{AddressingModel, BuiltIn, ExecutionMode, MemoryModel};
use crate::ir::{Capability, Decoration, ExecutionModel, Id, Instruction, Op, Section};

/// The words of a shader that is valid for the lowest Vulkan that takes its version.
pub fn synthesize(recipe: &Recipe, allowed: &dyn Allowed) -> Vec<u32> {
    let (mut dice, mut shapes) = (Dice::new(recipe.style), Shapes::default());
    let style = Style::draw(&mut dice, recipe.stage, allowed, &mut shapes);
    let mut writer = Writer::new(allowed, style, shapes, dice);
    writer.begin_module();
    for &number in &recipe.statements {
        writer.top_statement(number);
    }
    writer.dice = Dice::new(!recipe.style);
    writer.end_module();
    writer.module.to_words()
}

impl Writer<'_> {
    fn begin_module(&mut self) {
        self.require(Capability::Shader);
        let models = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        self.add_to(
            Section::MemoryModel,
            Instruction::new(Op::MemoryModel).literals(models),
        );
        self.choose_operations();
        self.choose_statements();
        self.plan_buffers();
        self.describe_source();
        self.declare_spare_outputs();
        self.begin_function(None, 0);
        self.write_built_in_outputs();
    }

    fn end_module(&mut self) {
        self.write_return(0);
        self.clear_outputs();
        let body = std::mem::take(&mut self.body);
        self.add_function(self.main, &[], body);
        self.declare_buffers();
        self.preserve_specials();
        let model = match self.style.stage {
            Stage::Compute => {
                self.declare_workgroup_size();
                ExecutionModel::GLCompute
            }
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => {
                self.add_mode(ExecutionMode::OriginUpperLeft, &[]);
                ExecutionModel::Fragment
            }
        };
        let entry = Instruction::new(Op::EntryPoint)
            .literal(model as u32)
            .id(self.main);
        let entry = entry.string("main").ids(self.interface.iter().copied());
        self.add_to(Section::EntryPoints, entry);
        self.name_things();
    }

    fn declare_workgroup_size(&mut self) {
        let size = self.style.workgroup;
        if self.style.minor < 6 && self.dice.percent(30) {
            let (ty, sides) = (self.type_id(UINT.times(3)), size.map(|it| self.uint(it).id));
            let constant = Instruction::value(Op::ConstantComposite, ty, Id::NONE).ids(sides);
            let constant = self.add_global(constant);
            self.decorate(
                constant,
                Decoration::BuiltIn,
                &[BuiltIn::WorkgroupSize as u32],
            );
        }
        if self.style.minor < 6 || !self.allows(Op::ExecutionModeId) || self.dice.percent(70) {
            return self.add_mode(ExecutionMode::LocalSize, &size);
        }
        let mode = Instruction::new(Op::ExecutionModeId).id(self.main);
        let sides = size.map(|it| self.uint(it).id);
        let mode = mode.literal(ExecutionMode::LocalSizeId as u32).ids(sides);
        self.add_to(Section::ExecutionModes, mode);
    }

    fn preserve_specials(&mut self) {
        for width in [16, 32, 64] {
            let is_used = self
                .type_ids
                .keys()
                .any(|it| it.scalar() == Scalar::Float(width));
            if is_used && self.style.has(Extra::PreservedSpecials) {
                self.require(Capability::SignedZeroInfNanPreserve);
                self.add_mode(ExecutionMode::SignedZeroInfNanPreserve, &[width]);
            }
            if is_used && self.style.has(Extra::PreservedDenormals) {
                self.require(Capability::DenormPreserve);
                self.add_mode(ExecutionMode::DenormPreserve, &[width]);
            }
        }
    }
}
