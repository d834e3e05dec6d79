//! The inputs that a value is computed from, found by walking back through the module.
//!
//! The walk ignores the order of stores and which way a branch went, so it finds too many rather
//! than too few. It only guides the choice of inputs: no verdict rests on it.

use rustc_hash::FxHashSet;

use super::constants::{constant, scalar_of};
use super::literal::Literal;
use crate::interpret::interface::Slot;
use crate::interpret::place::{DESCRIPTOR_STRIDE, Space};
use crate::interpret::value::Scalar;
use crate::ir::{Decoration, Id, Inst, Module, Op, Opcode, StorageClass, Type, op};

/// Of one walk. What lies further back has little bearing.
const MOST_VISITS: usize = 2000;

/// One scalar that a run is given.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    Memory(Space, u64),
    Port(Slot),
    Specialisation(u32),
}

/// The bytes from `start` to `end`, in each `stride` of what the windows before it leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    stride: u64,
    start: u64,
    end: u64,
}

/// Inputs that one instruction may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Memory(Space, Vec<Window>),
    Location {
        location: u32,
        component: Option<u32>,
    },
    LocationsFrom(u32),
    Specialisation(u32),
    /// Images, physical memory, payloads and a kernel's arguments.
    Elsewhere,
}

impl Source {
    pub fn holds(&self, input: Input) -> bool {
        match (self, input) {
            (Self::Memory(space, windows), Input::Memory(of, address)) => {
                let mut windows = windows.iter();
                let within = |offset: u64, it: &Window| {
                    let offset = offset % it.stride;
                    (it.start..it.end)
                        .contains(&offset)
                        .then(|| offset - it.start)
                };
                *space == of && windows.try_fold(address, within).is_some()
            }
            (
                _,
                Input::Port(Slot::Location {
                    location: at,
                    component: lane,
                    ..
                }),
            ) => match *self {
                Self::Location {
                    location,
                    component,
                } => location == at && component.is_none_or(|it| it == lane),
                Self::LocationsFrom(first) => at >= first,
                _ => false,
            },
            (Self::Specialisation(id), Input::Specialisation(of)) => *id == of,
            (Self::Elsewhere, Input::Memory(space, _)) => !matches!(
                space,
                Space::Buffer { .. } | Space::PushConstants | Space::ShaderRecord
            ),
            (Self::Elsewhere, Input::Port(slot)) => !matches!(slot, Slot::BuiltIn { .. }),
            _ => false,
        }
    }
}

/// The indices of an access; None for one that is computed.
type Path = Vec<Option<u32>>;

enum Task {
    Value(Id, Option<Literal>),
    /// What lies at a path behind a pointer.
    Contents(Id, Path, Option<Literal>),
}

struct Walk<'m> {
    module: &'m Module,
    pending: Vec<Task>,
    found: Vec<(Source, Option<Literal>)>,
}

/// The sources of some values. Where a value is wanted to be a number, a source comes with what it
/// must hold for that, if the way between them is simple arithmetic, or else with a guess.
pub fn sources(
    module: &Module,
    values: impl IntoIterator<Item = (Id, Option<Literal>)>,
) -> Vec<(Source, Option<Literal>)> {
    let pending = values.into_iter().map(|(id, want)| Task::Value(id, want));
    let mut walk = Walk {
        module,
        pending: pending.collect(),
        found: Vec::new(),
    };
    let (mut values, mut contents) = (FxHashSet::default(), FxHashSet::default());
    while let Some(task) = walk.pending.pop() {
        match task {
            _ if values.len() + contents.len() > MOST_VISITS => break,
            Task::Value(id, want) if values.insert(id) => walk.value(id, want),
            Task::Contents(pointer, path, want) if contents.insert((pointer, path.clone())) => {
                walk.contents(pointer, path, want);
            }
            _ => {}
        }
    }
    walk.found
}

/// Whether its first operand is a pointer that it accesses.
pub fn is_access(opcode: Op) -> bool {
    matches!(opcode, Op::Load | Op::Store | Op::AtomicFAddEXT)
        || (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(opcode as u32))
}

impl Walk<'_> {
    fn value(&mut self, id: Id, want: Option<Literal>) {
        let module = self.module;
        let Some(inst) = module.def(id) else { return };
        let first = module.id_at(inst, 0);
        match module.opcode(inst) {
            Op::Constant | Op::Variable | Op::Label | Op::Function => {}
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let spec_id = module.decoration_value(id, Decoration::SpecId);
                let source = spec_id.map(|it| (Source::Specialisation(it), want));
                self.found.extend(source);
            }
            opcode if is_access(opcode) => self.load(first, Path::new(), want),
            Op::CompositeExtract if module.opcode_of(first) == Some(Op::Load) => {
                let path = module.words(inst).iter().skip(1).copied().map(Some);
                let pointer = module.def(first).map(|it| module.id_at(it, 0));
                self.load(pointer.unwrap_or_default(), path.collect(), want);
            }
            Op::FunctionParameter => {
                let arguments = self.arguments(inst);
                if arguments.is_empty() {
                    self.found.push((Source::Elsewhere, want));
                }
                let tasks = arguments.into_iter().map(|it| Task::Value(it, want));
                self.pending.extend(tasks);
            }
            Op::FunctionCall => {
                let exits = module.function_named(first).into_iter();
                let exits = exits.flat_map(|it| module.exits(it));
                let returns = exits.filter(|&it| module.opcode(it) == Op::ReturnValue);
                let tasks = returns.map(|it| Task::Value(module.id_at(it, 0), want));
                self.pending.extend(tasks);
            }
            opcode => {
                for (position, operand) in module.id_operands(inst) {
                    let want = want.and_then(|it| undone(module, inst, position, it));
                    // What picks among values is not one of them.
                    let picks = opcode.is(op::CHAIN) || opcode == Op::Select && position == 0;
                    self.pending
                        .push(Task::Value(operand, want.filter(|_| !picks)));
                }
            }
        }
    }

    fn load(&mut self, pointer: Id, path: Path, want: Option<Literal>) {
        self.pending.push(Task::Value(pointer, None));
        self.pending.push(Task::Contents(pointer, path, want));
    }

    /// What each call passes for a parameter.
    fn arguments(&self, parameter: Inst) -> Vec<Id> {
        let module = self.module;
        let Some(function) = module.function_holding(parameter) else {
            return Vec::new();
        };
        let position = module.parameters(function).position(|it| it == parameter);
        let calls = module.uses(module.function_id(function));
        let calls = calls.filter(|it| module.opcode(it.inst) == Op::FunctionCall);
        Vec::from_iter(calls.filter_map(|it| Some(module.id_at(it.inst, position? + 1))))
    }

    fn contents(&mut self, pointer: Id, path: Path, want: Option<Literal>) {
        let module = self.module;
        let Some(inst) = module.def(pointer) else {
            return;
        };
        let Type::Pointer { storage, pointee } = module.ty_of(pointer) else {
            return;
        };
        let decoration = |it| module.decoration_value(pointer, it);
        let space = match (module.opcode(inst), storage) {
            (opcode, _) if opcode.is(op::CHAIN) => {
                let indices = module.id_operands(inst).skip(1);
                let indices = indices.map(|(_, it)| constant(module, it).map(|it| it.bits as u32));
                let path = indices.chain(path).collect();
                return (self.pending).push(Task::Contents(module.id_at(inst, 0), path, want));
            }
            (Op::Variable, StorageClass::Uniform | StorageClass::StorageBuffer) => Space::Buffer {
                set: decoration(Decoration::DescriptorSet).unwrap_or(0),
                binding: decoration(Decoration::Binding).unwrap_or(0),
            },
            (Op::Variable, StorageClass::PushConstant) => Space::PushConstants,
            (Op::Variable, StorageClass::ShaderRecordBufferKHR) => Space::ShaderRecord,
            (Op::Variable, StorageClass::Input) => {
                let source = located(module, pointer, pointee, &path);
                return self.found.extend(source.map(|it| (it, want)));
            }
            (opcode, _) => {
                let sources = match opcode {
                    Op::Variable => Vec::new(),
                    Op::FunctionParameter => self.arguments(inst),
                    _ => Vec::from_iter(module.id_operands(inst).map(|it| it.1)),
                };
                let tasks = sources.into_iter();
                (self.pending).extend(tasks.map(|it| Task::Contents(it, path.clone(), want)));
                use StorageClass::{Function, Output, Private, Workgroup};
                return match storage {
                    Function | Private | Workgroup | Output => self.stores(pointer, want),
                    _ => self.found.push((Source::Elsewhere, want)),
                };
            }
        };
        let source = Source::Memory(space, windows(module, pointee, &path));
        self.found.push((source, want));
    }

    /// Visits what is stored through a pointer, or through one that is made from it.
    fn stores(&mut self, pointer: Id, want: Option<Literal>) {
        let module = self.module;
        let (mut pointers, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(pointer) = pointers.pop() {
            for at in module
                .uses(pointer)
                .filter(|_| seen.len() < MOST_VISITS)
                .collect::<Vec<_>>()
            {
                let second = module.id_at(at.inst, 1);
                let derived = match (module.opcode(at.inst), at.position) {
                    (Op::Store, 0) => {
                        self.pending.push(Task::Value(second, want));
                        None
                    }
                    (Op::CopyMemory, 0) => {
                        self.load(second, Path::new(), want);
                        None
                    }
                    (Op::FunctionCall, position @ 1..) => {
                        let callee = module.function_named(module.id_at(at.inst, 0));
                        let parameter =
                            callee.and_then(|it| module.parameters(it).nth(position - 1));
                        parameter.and_then(|it| module.result(it))
                    }
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => {
                        module.result(at.inst)
                    }
                    _ => None,
                };
                pointers.extend(derived.filter(|&it| seen.insert(it)));
            }
        }
    }
}

fn located(module: &Module, variable: Id, ty: Id, path: &Path) -> Option<Source> {
    let decoration = |it| module.decoration_value(variable, it);
    if decoration(Decoration::BuiltIn).is_some() {
        return None;
    }
    let location = decoration(Decoration::Location).unwrap_or(0);
    Some(match scalar_of(module, ty).filter(|it| it.width() <= 32) {
        None => Source::LocationsFrom(location),
        Some(_) => {
            let (lane, first) = (
                path.first().copied().flatten(),
                decoration(Decoration::Component),
            );
            let component = lane.map(|it| it.wrapping_add(first.unwrap_or(0)));
            Source::Location {
                location,
                component,
            }
        }
    })
}

/// The bytes of a buffer that a path may lead to. A matrix counts as a whole.
fn windows(module: &Module, mut ty: Id, path: &Path) -> Vec<Window> {
    let mut windows = Vec::new();
    for &index in path {
        let repeated = |stride: u64| match index.map(u64::from) {
            Some(index) => (DESCRIPTOR_STRIDE, index * stride, (index + 1) * stride),
            None => (stride.max(1), 0, stride),
        };
        let (stride, start, end) = match module.ty(ty) {
            Type::Struct { members } => {
                let offset = |it| module.member_decoration_value(ty, Some(it), Decoration::Offset);
                let Some(start) = index.and_then(offset) else {
                    break;
                };
                let later = (0..members.len() as u32)
                    .filter_map(offset)
                    .filter(|&it| it > start);
                let end = later.min().map_or(DESCRIPTOR_STRIDE, u64::from);
                (DESCRIPTOR_STRIDE, start.into(), end)
            }
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                match module.decoration_value(ty, Decoration::ArrayStride) {
                    Some(stride) => repeated(stride.into()),
                    None => (DESCRIPTOR_STRIDE, 0, DESCRIPTOR_STRIDE),
                }
            }
            Type::Vector { .. } => repeated(scalar_of(module, ty).map_or(4, Scalar::bytes)),
            _ => break,
        };
        windows.push(Window { stride, start, end });
        ty = module.part_type(ty, index.unwrap_or(0)).unwrap_or_default();
    }
    windows
}

/// What an operand must be for the result to be `want`, where the other is a constant. Without a
/// better answer it is `want` itself, which suits masks, conversions and copies.
fn undone(module: &Module, inst: Inst, position: usize, want: Literal) -> Option<Literal> {
    let opcode = module.opcode(inst);
    let other = constant(module, module.id_at(inst, position ^ 1));
    let float = |value: f64| {
        let literal = Literal::new(want.scalar, want.scalar.encode(value));
        want.scalar.is_ordinary(literal.float()).then_some(literal)
    };
    let (target, is_left) = (want.integer(), position == 0);
    let integer = match (opcode, other.map(|it| (it.integer(), it.float()))) {
        (Op::SNegate, _) => -target,
        (Op::Not, _) => !target,
        (Op::FNegate, _) => return float(-want.float()),
        (Op::IAdd, Some((other, _))) => target.wrapping_sub(other),
        (Op::ISub, Some((other, _))) if is_left => target.wrapping_add(other),
        (Op::ISub, Some((other, _))) => other.wrapping_sub(target),
        (Op::BitwiseXor, Some((other, _))) => target ^ other,
        (Op::IMul, Some((other, _))) => target.checked_div(other)?,
        (Op::SDiv | Op::UDiv, Some((other, _))) if is_left => target.wrapping_mul(other),
        (Op::ShiftLeftLogical, Some((count @ 0..64, _))) if is_left => target >> count,
        (Op::ShiftRightLogical | Op::ShiftRightArithmetic, Some((count @ 0..64, _))) if is_left => {
            target << count
        }
        (Op::FAdd, Some((_, other))) => return float(want.float() - other),
        (Op::FSub, Some((_, other))) if is_left => return float(want.float() + other),
        (Op::FSub, Some((_, other))) => return float(other - want.float()),
        (Op::FMul, Some((_, other))) => return float(want.float() / other),
        _ => return Some(want),
    };
    (!want.scalar.is_float()).then(|| Literal::new(want.scalar, integer as u64))
}
