//! The buffers that hold inputs and results. Each gains members as the code needs them.

use super::allowed::Feature;
use super::known::Value;
use super::state::{Buffer, BufferKind, Member, Place, Role};
use super::style::Extra;
use super::types::{Layout, Ty, UINT};
use super::writer::Writer;
use crate::ir::spirv::BuiltIn;
use crate::ir::{Decoration, Id, Op, StorageClass};

/// With at most 16 bytes each and no padding, they fit the 128 bytes that every device has.
const MOST_PUSH_CONSTANTS: usize = 8;
/// Few enough that an input is often used twice.
const INPUTS_OF_A_TYPE: u32 = 4;

impl Writer<'_> {
    pub fn storage_buffer_class(&self) -> StorageClass {
        match self.style.minor {
            ..3 => StorageClass::Uniform,
            _ => StorageClass::StorageBuffer,
        }
    }

    pub fn storage_block_decoration(&self) -> Decoration {
        match self.style.minor {
            ..3 => Decoration::BufferBlock,
            _ => Decoration::Block,
        }
    }

    fn storage_of(&self, kind: BufferKind) -> StorageClass {
        match kind {
            BufferKind::Uniforms => StorageClass::Uniform,
            BufferKind::PushConstants => StorageClass::PushConstant,
            _ => self.storage_buffer_class(),
        }
    }

    /// Draws the layout of each buffer. One that stays without members is never declared.
    pub fn plan_buffers(&mut self) {
        use BufferKind::*;
        for kind in [Inputs, Uniforms, PushConstants, Results, Shared] {
            let is_tight = kind == PushConstants || !self.allowed.feature(Feature::PaddedLayouts);
            let layout = Layout {
                is_extended: self.sometimes(Extra::OddLayouts, 25) && !is_tight || kind == Uniforms,
                is_padded: self.sometimes(Extra::OddLayouts, 40) && !is_tight,
                is_row_major: self.sometimes(Extra::OddLayouts, 50),
            };
            let has_alias = self.sometimes(Extra::Aliases, 40) && kind == Results;
            let variables = (0..=u32::from(has_alias)).map(|_| self.fresh()).collect();
            self.buffers.push(Buffer {
                kind,
                variables,
                layout,
                members: Vec::new(),
            });
        }
    }

    /// The member with that role and type. For observations, a new element of it.
    pub fn member(&mut self, kind: BufferKind, role: Role, ty: Ty) -> Place {
        let buffer = &mut self.buffers[kind as usize];
        let found = (buffer.members.iter()).position(|it| (it.role, it.ty) == (role, ty));
        let index = found.unwrap_or_else(|| {
            let length = 0;
            buffer.members.push(Member { role, ty, length });
            buffer.members.len() - 1
        });
        let element = buffer.members[index].length;
        buffer.members[index].length += 1;
        let variable = buffer.variables[0];
        let ty = self.shapes.laid_out(ty, Some(buffer.layout));
        let mut place = Place::at(variable, ty, self.storage_of(kind));
        if kind == BufferKind::Results && self.style.invocations() > 1 {
            place.path.extend([self.uint(0).id, self.record()]);
        }
        place.path.push(self.uint(index as u32).id);
        if role == Role::Observations {
            place.path.push(self.uint(element).id);
        }
        place
    }

    /// The same memory through either variable, if it has two.
    pub fn through_any_alias(&mut self, mut place: Place) -> Place {
        let variables = &self.buffers[BufferKind::Results as usize].variables;
        if variables.contains(&place.base) {
            place.base = self.dice.pick(variables);
        }
        place
    }

    /// This invocation's number in the dispatch, computed at the start of the function.
    fn record(&mut self) -> Id {
        if let Some(record) = self.body.record {
            return record;
        }
        std::mem::swap(&mut self.body.code, &mut self.body.prologue);
        let mut number = self.local_index();
        if self.style.has(Extra::TwoWorkgroups) {
            let group = self.built_in(BuiltIn::WorkgroupId, UINT.times(3), StorageClass::Input);
            let group = self.load(&group);
            let operands = [self.extract(group, &[0]), self.uint(2)];
            let parity = self.apply(Op::UMod, UINT, &operands);
            let size = self.uint(self.style.invocations());
            let first = self.apply(Op::IMul, UINT, &[parity, size]);
            number = self.apply(Op::IAdd, UINT, &[first, number]);
        }
        std::mem::swap(&mut self.body.code, &mut self.body.prologue);
        *self.body.record.insert(number.id)
    }

    pub fn local_index(&mut self) -> Value {
        let index = self.built_in(BuiltIn::LocalInvocationIndex, UINT, StorageClass::Input);
        self.load(&index)
    }

    /// A value that is the same for all invocations, unless it is found by an index that is not.
    pub fn buffer_input(&mut self, ty: Ty) -> Value {
        let holder = self
            .dice
            .percent(12)
            .then(|| self.draw_type(|it, whole| whole != ty && it.shapes.contains(whole, ty)));
        if let Some(whole) = holder.flatten().filter(|_| !ty.is_aggregate()) {
            let whole = self.input_member(whole);
            let part = self.part_of(&whole, Some(ty));
            return self.load_input(&part);
        }
        self.uniform_input(ty)
    }

    /// This invocation's element of an array, if a workgroup has several.
    pub fn own_input(&mut self, ty: Ty) -> Option<Value> {
        let count = self.style.invocations();
        (count > 1 && ty.is_number()).then_some(())?;
        let (array, number) = (self.shapes.array(ty, count), self.dice.below(2));
        let array = self.member(BufferKind::Inputs, Role::Numbered(number), array);
        let own = array.then(self.local_index().id, ty);
        Some(self.load_input(&own))
    }

    /// A value that is the same for all invocations.
    pub fn uniform_input(&mut self, ty: Ty) -> Value {
        let may_copy = self.style.minor >= 4 && self.allows(Op::CopyLogical);
        if ty.is_aggregate() && !may_copy {
            return self.any_constant(ty);
        }
        let plain = self.shapes.laid_out(ty, None);
        let place = self.input_member(plain);
        let value = self.cached_input([place.base.0, place.path[0].0], &place);
        match value.ty == ty {
            true => value,
            false => self.opaque(Op::CopyLogical, ty, &[value.id], &[]),
        }
    }

    fn input_member(&mut self, ty: Ty) -> Place {
        let is_wide = !self.shapes.has_narrow_part(ty);
        let may_push = ty.lanes() > 0
            && ty.width() == 32
            && self.buffers[BufferKind::PushConstants as usize]
                .members
                .len()
                < MOST_PUSH_CONSTANTS;
        let number = self.dice.below(INPUTS_OF_A_TYPE);
        let kind = match number {
            0 if is_wide && self.style.has(Extra::UniformBuffers) => BufferKind::Uniforms,
            1 if may_push && self.style.has(Extra::PushConstants) => BufferKind::PushConstants,
            _ => BufferKind::Inputs,
        };
        self.member(kind, Role::Numbered(number), ty)
    }

    pub fn declare_buffers(&mut self) {
        for buffer in std::mem::take(&mut self.buffers) {
            if !buffer.members.is_empty() {
                self.declare_buffer(&buffer);
            }
        }
    }

    fn declare_buffer(&mut self, buffer: &Buffer) {
        use BufferKind::*;
        let members = Vec::from_iter(buffer.members.iter().map(|it| match it.role {
            Role::Observations => self.shapes.array(it.ty, it.length),
            Role::Numbered(_) => it.ty,
        }));
        let mut contents = self.shapes.structure(&members);
        if buffer.kind == Results && self.style.invocations() > 1 {
            let records = self.shapes.array(contents, self.style.records());
            contents = self.shapes.structure(&[records]);
        }
        // A block may not also be a member, so its type is never shared.
        let contents = self.shapes.laid_out(contents, Some(buffer.layout));
        let block = self.unshared_type(contents);
        let decoration = match buffer.kind {
            Uniforms | PushConstants => Decoration::Block,
            Inputs | Results | Shared => self.storage_block_decoration(),
        };
        self.decorate(block, decoration, &[]);
        for member in 0..self.shapes.count(contents) {
            match buffer.kind {
                Inputs => self.decorate_member(block, member, Decoration::NonWritable, &[]),
                Shared => self.decorate_member(block, member, Decoration::Coherent, &[]),
                _ => {}
            }
        }
        for &variable in &buffer.variables {
            self.define_variable(variable, self.storage_of(buffer.kind), block, None);
            if buffer.variables.len() > 1 {
                self.decorate(variable, Decoration::Aliased, &[]);
            }
        }
        if buffer.kind != PushConstants {
            self.bind(&buffer.variables);
        }
    }
}
