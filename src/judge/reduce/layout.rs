//! Declares the ports that a candidate uses. An edit only names them, as most will be swept away.

use std::collections::BTreeMap;

use super::additions::{Additions, key};
use super::indexed::{Indexed, constant_of, type_of_scalar};
use super::listing::Listing;
use super::ports::{accessed_type, is_invocation_index};
use crate::interpret::{Inlet, Literal, Scalar};
use crate::ir::spirv::BuiltIn;
use crate::ir::{
    Capability, Decoration, ExecutionModel, Id, Instruction, Op, Operand, StorageClass,
};

/// No workgroup that runs is larger.
const MOST_INVOCATIONS: u32 = 1024;

/// A candidate, and what its new ports must hold for it to run as its parent did.
pub struct Draft {
    pub listing: Listing,
    pub feeds: Vec<(Inlet, Literal)>,
}

struct Port<'a> {
    /// What the edits call its pointer.
    name: Id,
    ty: Id,
    scalar: Scalar,
    lanes: u32,
    initial: &'a [Literal],
    /// Each with the position of its function.
    accesses: Vec<(usize, usize)>,
}

struct Layout<'a> {
    module: &'a Indexed,
    next: u32,
    /// Capabilities and extensions.
    needs: Vec<Instruction>,
    annotations: Vec<Instruction>,
    globals: Vec<Instruction>,
    /// For the start of the function at each position.
    prologues: BTreeMap<usize, Vec<Instruction>>,
    /// For the access at each position.
    pointers: BTreeMap<usize, Id>,
    feeds: Vec<(Inlet, Literal)>,
}

/// In the order of their first accesses.
fn ports_of<'a>(module: &Indexed, additions: &'a Additions) -> Vec<Port<'a>> {
    let (mut ports, mut function) = (Vec::<Port>::new(), 0);
    for (at, line) in module.lines().skip(module.start_of_code) {
        function = if line.opcode == Op::Function {
            at
        } else {
            function
        };
        let name = line.id_at(0);
        let Some((initial, ty)) = additions.ports.get(&name).zip(accessed_type(module, line))
        else {
            continue;
        };
        match (
            ports.iter_mut().find(|it| it.name == name),
            module.lanes(ty),
        ) {
            (Some(port), _) => port.accesses.push((at, function)),
            (None, Some((scalar, lanes))) => ports.push(Port {
                name,
                ty,
                scalar,
                lanes,
                initial,
                accesses: vec![(at, function)],
            }),
            (None, None) => {}
        }
    }
    ports
}

impl Port<'_> {
    /// Of each lane.
    fn initial(&self) -> impl Iterator<Item = (u32, Literal)> {
        let converted = |it: &Literal| Literal::new(self.scalar, it.bits_as(self.scalar));
        (0..self.lanes).zip(self.initial.iter().map(converted))
    }

    fn location_class(&self, module: &Indexed) -> Option<StorageClass> {
        let all_are = |opcode| (self.accesses.iter()).all(|it| module.line(it.0).opcode == opcode);
        match module.model()? {
            _ if self.scalar.width() != 32 => None,
            ExecutionModel::Vertex | ExecutionModel::Fragment if all_are(Op::Load) => {
                Some(StorageClass::Input)
            }
            ExecutionModel::Vertex | ExecutionModel::Fragment if all_are(Op::Store) => {
                Some(StorageClass::Output)
            }
            _ => None,
        }
    }
}

impl Layout<'_> {
    fn fresh(&mut self) -> Id {
        self.next = self.next.saturating_add(1);
        Id(self.next - 1)
    }

    fn distinct(&mut self, line: Instruction) -> Id {
        let id = self.fresh();
        self.globals.push(line.with_result(id));
        id
    }

    fn shared(&mut self, line: Instruction) -> Id {
        let declared = self.module.globals().map(|it| it.1).chain(&self.globals);
        let mut alike = declared.filter(|it| it.opcode == line.opcode && key(it) == key(&line));
        let known = alike.next().and_then(|it| it.result);
        drop(alike);
        known.unwrap_or_else(|| self.distinct(line))
    }

    fn index(&mut self, index: usize) -> Id {
        let literal = Literal::new(self.module.word_type(), index as u64);
        let ty = self.shared(type_of_scalar(literal.scalar));
        self.shared(constant_of(ty, literal))
    }

    fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.shared(
            Instruction::new(Op::TypePointer)
                .literal(class as u32)
                .id(pointee),
        )
    }

    fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let ty = self.pointer_type(class, pointee);
        self.distinct(Instruction::value(Op::Variable, ty, Id::NONE).literal(class as u32))
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<u32>) {
        let line = Instruction::new(Op::Decorate).id(id);
        (self.annotations).push(line.literal(decoration as u32).literals(value));
    }

    fn structure(&mut self, members: &[(Id, u32)]) -> Id {
        let id = self.distinct(Instruction::new(Op::TypeStruct).ids(members.iter().map(|it| it.0)));
        for (member, &(_, offset)) in (0..).zip(members) {
            let line = Instruction::new(Op::MemberDecorate).id(id);
            (self.annotations).push(line.literals([member, Decoration::Offset as u32, offset]));
        }
        id
    }

    /// The least that no variable has, of one class if that is given. A variable may take up
    /// several locations, so only plain ones leave gaps that can be used.
    fn free(&self, numbering: Decoration, class: Option<StorageClass>) -> u32 {
        let lines = self.module.globals().map(|it| it.1);
        let lines = lines.chain(&self.annotations);
        let class_of = |id| {
            let new = self.globals.iter().find(|it| it.result == Some(id));
            StorageClass::from_u32(new.or(self.module.definition(id))?.word_at(0))
        };
        let numbers = lines.filter(|it| {
            (it.opcode, it.word_at(1)) == (Op::Decorate, numbering as u32)
                && class.is_none_or(|class| class_of(it.id_at(0)) == Some(class))
        });
        let taken = Vec::from_iter(numbers.map(|it| it.word_at(2)));
        (0..).find(|it| !taken.contains(it)).unwrap_or_default()
    }

    fn location(&mut self, port: &Port, class: StorageClass) {
        let location = self.free(Decoration::Location, Some(class));
        let variable = self.variable(class, port.ty);
        self.decorate(variable, Decoration::Location, Some(location));
        (self.pointers).extend(port.accesses.iter().map(|it| (it.0, variable)));
        if class == StorageClass::Input {
            if self.module.model() == Some(ExecutionModel::Fragment) && !port.scalar.is_float() {
                self.decorate(variable, Decoration::Flat, None);
            }
            let inlet = |component| Inlet::Location {
                location,
                component,
            };
            (self.feeds).extend(port.initial().map(|(lane, it)| (inlet(lane), it)));
        }
    }

    fn allow_width(&mut self, scalar: Scalar, class: StorageClass) {
        use Capability::*;
        let (capability, extension, core_since) = match (scalar.width(), class) {
            (16, _) => (StorageBuffer16BitAccess, "SPV_KHR_16bit_storage", 3),
            (8, StorageClass::Uniform) => {
                (UniformAndStorageBuffer8BitAccess, "SPV_KHR_8bit_storage", 5)
            }
            (8, _) => (StorageBuffer8BitAccess, "SPV_KHR_8bit_storage", 5),
            _ => return,
        };
        (self.needs).push(Instruction::new(Op::Capability).literal(capability as u32));
        if !self.module.listing.is_at_least(core_since) {
            (self.needs).push(Instruction::new(Op::Extension).string(extension));
        }
    }

    /// The variable, and the type that it holds.
    fn invocation_index(&mut self) -> (Id, Id) {
        let module = self.module;
        let mut ids = module.globals().filter_map(|it| it.1.result);
        let declared = ids.find(|&it| is_invocation_index(module, it));
        declared
            .and_then(|it| Some((it, module.pointee(it)?)))
            .unwrap_or_else(|| {
                let ty = self.shared(type_of_scalar(module.word_type()));
                let variable = self.variable(StorageClass::Input, ty);
                let built_in = Some(BuiltIn::LocalInvocationIndex as u32);
                self.decorate(variable, Decoration::BuiltIn, built_in);
                (variable, ty)
            })
    }

    fn buffer(&mut self, ports: &[&Port]) {
        let (class, block) = match self.module.listing.is_at_least(3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        let (mut members, mut end, mut widest) = (Vec::new(), 0u32, 1);
        for port in ports {
            let alignment = port.scalar.bytes() as u32 * port.lanes.next_power_of_two();
            members.push((port.ty, end.next_multiple_of(alignment)));
            (end, widest) = (
                end.next_multiple_of(alignment) + alignment,
                widest.max(alignment),
            );
            self.allow_width(port.scalar, class);
        }
        let (stride, copies) = (end.next_multiple_of(widest), self.module.invocations());
        let contents = match (copies, &members[..]) {
            (..=1, _) => self.structure(&members),
            (_, members) => {
                let copy = match members {
                    &[(ty, _)] => ty,
                    _ => self.structure(members),
                };
                let array = self.distinct(Instruction::new(Op::TypeRuntimeArray).id(copy));
                self.decorate(array, Decoration::ArrayStride, Some(stride));
                self.structure(&[(array, 0)])
            }
        };
        let (binding, variable) = (
            self.free(Decoration::Binding, None),
            self.variable(class, contents),
        );
        self.decorate(contents, block, None);
        self.decorate(variable, Decoration::DescriptorSet, Some(0));
        self.decorate(variable, Decoration::Binding, Some(binding));

        let own = (copies > 1).then(|| self.invocation_index());
        let mut own_copies = BTreeMap::new();
        for (member, (port, (_, offset))) in ports.iter().zip(members).enumerate() {
            for accesses in port.accesses.chunk_by(|a, b| a.1 == b.1) {
                let (function, mut indices) = (accesses[0].1, Vec::new());
                if let Some((pointer, ty)) = own {
                    let copy = *own_copies.entry(function).or_insert_with(|| {
                        self.begin(
                            function,
                            Instruction::value(Op::Load, ty, Id::NONE).id(pointer),
                        )
                    });
                    indices.extend([self.index(0), copy]);
                }
                indices.extend((own.is_none() || ports.len() > 1).then(|| self.index(member)));
                let ty = self.pointer_type(class, port.ty);
                let chain = Instruction::value(Op::AccessChain, ty, Id::NONE).id(variable);
                let pointer = self.begin(function, chain.ids(indices));
                (self.pointers).extend(accesses.iter().map(|it| (it.0, pointer)));
            }
            for copy in 0..copies.clamp(1, MOST_INVOCATIONS) {
                let start = u64::from(copy) * u64::from(stride) + u64::from(offset);
                self.feeds.extend(port.initial().map(|(lane, literal)| {
                    let byte = start + u64::from(lane) * port.scalar.bytes();
                    (Inlet::Buffer { binding, byte }, literal)
                }));
            }
        }
    }

    /// Has a function compute a value before all else.
    fn begin(&mut self, function: usize, line: Instruction) -> Id {
        let id = self.fresh();
        let prologue = self.prologues.entry(function).or_default();
        prologue.push(line.with_result(id));
        id
    }

    fn finish(self) -> Draft {
        let mut listing = self.module.listing.clone();
        let lines = &mut listing.lines;
        for (at, pointer) in self.pointers {
            lines[at].operands[0] = Operand::Id(pointer);
        }
        for (function, prologue) in self.prologues.into_iter().rev() {
            use Op::{Function, FunctionParameter, Label, Line, NoLine, Variable};
            let leads = [Function, FunctionParameter, Label, Variable, Line, NoLine];
            let head = lines[function..].iter();
            let start = function + head.take_while(|it| leads.contains(&it.opcode)).count();
            lines.splice(start..start, prologue);
        }
        for need in self.needs {
            if !lines.contains(&need) {
                let capabilities = lines.iter().take_while(|it| it.opcode == Op::Capability);
                lines.insert(capabilities.count(), need);
            }
        }
        listing.declare(&self.annotations, &self.globals);
        Draft {
            listing,
            feeds: self.feeds,
        }
    }
}

/// Declares the ports that a swept candidate uses.
pub fn lay_out(listing: Listing, additions: &Additions) -> Draft {
    if additions.ports.is_empty() {
        let feeds = Vec::new();
        return Draft { listing, feeds };
    }
    let module = &Indexed::new(listing);
    let mut layout = Layout {
        module,
        next: additions.bound(),
        needs: Vec::new(),
        annotations: Vec::new(),
        globals: Vec::new(),
        prologues: BTreeMap::new(),
        pointers: BTreeMap::new(),
        feeds: Vec::new(),
    };
    let (ports, mut members) = (ports_of(module, additions), Vec::new());
    for port in &ports {
        match port.location_class(module) {
            Some(class) => layout.location(port, class),
            None => members.push(port),
        }
    }
    if !members.is_empty() {
        layout.buffer(&members);
    }
    layout.finish()
}
