//! An entry point lowered to steps over flat registers.

use super::collective::{Collective, Cooperation};
use super::compute::{Computation, FloatModes, LaneFunction, Strided};
use super::contract::Contract;
use super::detour::Detours;
use super::image::{Conversion, ImageKind, ImageStep};
use super::inputs::{Draw, Group};
use super::interface::{Slot, Varying};
use super::limits;
use super::operand::Operand;
use super::ordering::{Fence, Reach};
use super::place::Space;
use super::shortcut::Shortcuts;
use super::stop::{Site, Stop, UndefinedBehaviour};
use super::types::{TypeId, Types};
use super::value::{Cell, MatrixLayout, RegionId, Register, Registers, Scalar, Span, Taint};
use crate::ir::spirv::BuiltIn;
use crate::ir::{ExecutionModel, Id, IdMap, Op, StorageClass};

/// Indexes `Bytecode::labels`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Stride {
    Fixed(u64),
    /// These two depend on the matrix layout that the pointer carries.
    Column {
        scalar: Scalar,
        rows: u32,
    },
    Component(Scalar),
}

impl Stride {
    #[inline]
    pub fn at(self, pointer: Cell) -> u64 {
        match self {
            Self::Fixed(stride) => stride,
            Self::Column { scalar, rows } => pointer.matrix.column_stride(scalar, rows),
            Self::Component(scalar) => pointer.matrix.component_stride(scalar),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Length(u32),
    /// A runtime array: the access is checked against the buffer.
    NotNegative,
    /// Pointer arithmetic.
    None,
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Member {
        offset: u64,
        matrix: MatrixLayout,
    },
    Element {
        index: Register,
        scalar: Scalar,
        stride: Stride,
        bound: Bound,
    },
}

#[derive(Clone, Debug)]
pub struct Atomic {
    pub result: Register,
    pub pointer: Register,
    pub scalar: Scalar,
    /// Takes the old value and the arguments. A load has none.
    pub update: Option<LaneFunction>,
    pub arguments: [Register; 2],
    /// Names the update if it commutes with itself.
    pub commuting: Option<Op>,
    /// None if it is atomic towards no other invocation.
    pub reach: Option<Reach>,
}

/// A result that is a hash of its operands.
#[derive(Clone, Debug)]
pub struct Unmodelled {
    pub result: Operand,
    pub salt: u64,
    pub operands: Box<[Span]>,
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Any,
    /// What the outside world replies to the latest event.
    Reply,
}

#[derive(Clone, Debug)]
pub enum Step {
    Compute(Computation),
    /// Lets a value lose what relaxed precision need not hold.
    Relax(Operand),
    CheckDivision {
        dividend: Register,
        divisor: Operand,
        signed: bool,
    },
    CheckIndex {
        index: Register,
        length: u32,
    },
    /// Follows an operation for which it is undefined behaviour to have no result.
    CheckDefined {
        result: Span,
        operands: [Strided; 2],
        otherwise: UndefinedBehaviour,
    },
    Unmodelled(Unmodelled),
    Chain {
        result: Register,
        base: Register,
        links: Box<[Link]>,
    },
    Load {
        result: Operand,
        pointer: Register,
    },
    Store {
        pointer: Register,
        value: Operand,
    },
    Atomic(Atomic),
    ArrayLength {
        result: Operand,
        pointer: Register,
        offset: u64,
        stride: u64,
    },
    TexelPointer {
        result: Register,
        image: Register,
        kind: ImageKind,
        coordinate: Operand,
        sample: Register,
    },
    Convert(Conversion),
    Image {
        image: Register,
        kind: ImageKind,
        step: Box<ImageStep>,
    },
    Jump(Label),
    Branch {
        condition: Register,
        if_true: Label,
        if_false: Label,
    },
    Switch {
        selector: Operand,
        default: Label,
        cases: Box<[(u64, Label)]>,
    },
    /// Counts a round of a loop.
    Round,
    Call(Label),
    Return,
    /// Waits for the whole group.
    Barrier,
    Fence(Fence),
    /// Waits for those who may come to the same dynamic instance.
    Collective(Collective),
    Event {
        opcode: Op,
        operands: Box<[Operand]>,
        shows_outputs: bool,
    },
    /// Taints the whole run.
    Influence(Taint),
    ForgetOutputs,
    Demote,
    IsDemoted(Register),
    /// Ends the invocation, from any depth of calls.
    Exit,
    Stop(Stop),
}

#[derive(Clone, Copy, Debug)]
pub enum Region {
    /// The invocation's own registers.
    Local,
    /// One variable among the cells that the group shares.
    Shared {
        observed: bool,
    },
    Bytes(Space),
    /// Images, samplers and the like, which load as their binding and index.
    Descriptors {
        set: u32,
        binding: u32,
    },
    OutOfBounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Uniform,
    Storage,
}

/// A variable that is laid out in bytes.
#[derive(Clone, Debug)]
pub struct BufferVariable {
    pub space: Space,
    pub kind: BufferKind,
    pub name: Option<String>,
    pub ty: TypeId,
    /// The type of one descriptor's contents.
    pub block: TypeId,
    /// None for a runtime array of them.
    pub descriptors: Option<u32>,
    pub used: bool,
}

/// A cell that is an input or an output.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub slot: Slot,
    pub scalar: Scalar,
    pub cell: Register,
}

impl Port {
    /// The value of an input, in one invocation of a group.
    pub fn drawn(&self, draw: Draw, group: Group, invocation: u32) -> Cell {
        let special = match self.slot {
            Slot::BuiltIn {
                built_in, element, ..
            } => BuiltIn::from_u32(built_in)
                .and_then(|it| draw.built_in(it, element, self.scalar, group, invocation)),
            _ => None,
        };
        special.unwrap_or_else(|| Cell::exact(draw.scalar(self.slot.key(), self.scalar)))
    }
}

/// What the entry point declares, as far as it is needed after the run.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub types: Types,
    pub float_modes: FloatModes,
    pub buffers: Vec<BufferVariable>,
    /// The `SpecId`, kind and bits of each specialisation constant.
    pub specialisation: Vec<(u32, Scalar, u64)>,
    /// The inputs and outputs that a vertex or fragment entry point lists, used or not.
    pub varyings: Vec<(Id, StorageClass, Varying)>,
    /// The runtime arrays of descriptors in use, each with the addresses that one element takes.
    pub descriptor_arrays: Vec<(RegionId, u64)>,
    pub workgroup_size: [u32; 3],
    /// The type of each `Workgroup` variable in use.
    pub workgroup_variables: Vec<TypeId>,
    pub contract: Contract,
}

#[derive(Clone, Debug)]
pub struct Bytecode {
    pub declared: Declared,
    pub model: ExecutionModel,
    pub group: Group,
    pub cooperation: Cooperation,
    pub steps: Vec<Step>,
    /// Runs beside `steps`.
    pub sites: Vec<Site>,
    pub shortcuts: Shortcuts,
    /// The first step of each block, or `u32::MAX` if its function is never called.
    pub labels: Vec<u32>,
    pub detours: Detours,
    pub entry: Label,
    /// As each invocation starts, but for its inputs.
    pub registers: Registers,
    /// The registers of each result.
    pub values: IdMap<Option<Operand>>,
    pub shared: Vec<Cell>,
    pub regions: Vec<Region>,
    pub inputs: Vec<Port>,
    /// Both sorted by slot.
    pub outputs: Vec<Port>,
    pub shared_outputs: Vec<Port>,
    /// Not so where only events show them.
    pub shows_outputs_at_end: bool,
}

impl Bytecode {
    /// The first step of a block.
    #[inline]
    pub fn address_of(&self, label: Label) -> u32 {
        let address = self.labels.get(label.0 as usize);
        address.copied().unwrap_or(u32::MAX)
    }

    /// Or patches, which are alike in that all their invocations run.
    pub fn has_workgroups(&self) -> bool {
        use ExecutionModel::*;
        matches!(
            self.model,
            GLCompute | Kernel | TaskEXT | TaskNV | MeshEXT | MeshNV | TessellationControl
        )
    }

    /// Whether a device cannot be given just what the interpreter usually gives it.
    pub fn differs_on_device(&self) -> bool {
        matches!(
            self.model,
            ExecutionModel::Vertex | ExecutionModel::Fragment
        ) || !self.declared.contract.images.is_empty()
            || !self.declared.descriptor_arrays.is_empty()
    }

    /// What lowering promises the machine, even of an ill-typed module.
    pub fn debug_assert_invariants(&self) {
        debug_assert_eq!(self.steps.len(), self.sites.len());
        debug_assert_eq!(self.steps.len(), self.shortcuts.all.len());
        debug_assert!((1..=Group::LIMIT).contains(&self.group.invocations()));
        debug_assert!(self.registers.0.len().max(self.shared.len()) <= limits::SCALARS);
        let is_start = |&step: &u32| step == u32::MAX || (step as usize) <= self.steps.len();
        debug_assert!(self.labels.iter().all(is_start));
        let lie_within =
            |ports: &[Port], cells| ports.iter().all(|it| (it.cell.0 as usize) < cells);
        debug_assert!(lie_within(&self.inputs, self.registers.0.len()));
        debug_assert!(lie_within(&self.outputs, self.registers.0.len()));
        debug_assert!(lie_within(&self.shared_outputs, self.shared.len()));
        debug_assert!(self.outputs.is_sorted_by_key(|it| it.slot));
        debug_assert!(self.shared_outputs.is_sorted_by_key(|it| it.slot));
    }
}
