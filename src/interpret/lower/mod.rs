//! Turns an entry point, and what it uses, into a [`Bytecode`].
//!
//! An instruction that cannot be lowered becomes a step that stops the run, so it does no harm in
//! code that never runs.

mod arithmetic;
mod collective;
mod constants;
mod context;
mod contract;
mod descriptors;
mod flow;
mod images;
mod memory;
mod precision;
mod types;
mod unmodelled;
mod variables;

use rustc_hash::FxHashMap;

use self::context::{Lowered, Lowering};
use super::bytecode::{Bytecode, Declared, Label, Region};
use super::inputs::{Group, Specialisation};
use super::place::Space;
use super::shortcut::Shortcuts;
use super::stop::{Site, Stop};
use super::value::{Cell, Registers};
use crate::ir::spirv::ExecutionMode;
use crate::ir::{EntryPoint, ExecutionModel, Id, IdMap, Module, Op, Section};

/// Nothing else that a run is given bears on the bytecode, so it serves many runs.
pub fn lower(
    module: &Module,
    entry: EntryPoint,
    specialisation: &Specialisation,
) -> Result<Bytecode, Stop> {
    use ExecutionModel::{GLCompute, Geometry, IntersectionKHR, Kernel, RayGenerationKHR};
    let model = entry
        .model
        .ok_or(Stop::Unsupported("an unknown execution model"))?;
    let bytecode = Bytecode {
        declared: Declared::default(),
        model,
        group: Group::SINGLE,
        cooperation: Default::default(),
        steps: Vec::with_capacity(256),
        sites: Vec::with_capacity(256),
        shortcuts: Shortcuts::default(),
        labels: Vec::new(),
        detours: Default::default(),
        entry: Label(0),
        registers: Registers(vec![Cell::exact(0), Cell::UNDEFINED]),
        values: IdMap::default(),
        shared: Vec::new(),
        regions: vec![
            Region::Bytes(Space::Physical),
            Region::Local,
            Region::OutOfBounds,
            Region::Bytes(Space::Texels),
        ],
        inputs: Vec::new(),
        outputs: Vec::new(),
        shared_outputs: Vec::new(),
        shows_outputs_at_end: !matches!(
            model,
            GLCompute | Kernel | Geometry | IntersectionKHR | RayGenerationKHR
        ),
    };
    let ids = (module.bound() as usize).min(module.history().len() * 2);
    let mut lowering = Lowering {
        module,
        model,
        specialisation,
        bytecode,
        types: IdMap::with_dense(ids),
        values: IdMap::with_dense(ids),
        buffers: FxHashMap::default(),
        results: FxHashMap::default(),
        pending: Vec::new(),
        descriptor_indices: FxHashMap::default(),
        workgroup_size: None,
        site: Site {
            opcode: Op::Nop,
            result: None,
            block: Id::NONE,
        },
    };
    lowering.bytecode.declared.float_modes = precision::float_modes(module, entry);
    lowering.globals();
    lowering.bytecode.group = lowering.group(entry)?;
    lowering.bytecode.declared.workgroup_size = lowering.bytecode.group.size;
    lowering.entry_point(entry)?;
    lowering.finish_cooperation(entry);
    lowering.note_modes(entry);
    lowering.note_varyings(entry);
    let mut bytecode = lowering.bytecode;
    bytecode.values = lowering.values;
    bytecode.shortcuts = Shortcuts::of(&bytecode);
    bytecode.outputs.sort_by_key(|port| port.slot);
    bytecode.shared_outputs.sort_by_key(|port| port.slot);
    bytecode.debug_assert_invariants();
    Ok(bytecode)
}

impl Lowering<'_> {
    /// A declaration that cannot be lowered is left out, which stops whatever uses it.
    fn globals(&mut self) {
        let module = self.module;
        for inst in module.globals() {
            let Some(id) = module.result(inst) else {
                continue;
            };
            match module.opcode(inst) {
                Op::Variable => self.declare_buffer(id),
                opcode if opcode.is_type() => *self.types.entry(id) = self.declare_type(id),
                opcode if opcode.is_constant() || opcode == Op::Undef => {
                    *self.values.entry(id) = self.constant(inst, id).ok();
                }
                _ => {}
            }
        }
    }

    fn group(&mut self, entry: EntryPoint) -> Lowered<Group> {
        use ExecutionModel::*;
        let module = self.module;
        let function = module.function_id(entry.function).0;
        let in_workgroups = matches!(
            self.model,
            GLCompute | Kernel | TaskEXT | TaskNV | MeshEXT | MeshNV
        );
        let (mut size, mut instances) = ([1; 3], 1);
        for inst in module.section(Section::ExecutionModes) {
            let [target, mode, parameters @ ..] = module.words(inst) else {
                continue;
            };
            match (
                ExecutionMode::from_u32(*mode).filter(|_| *target == function),
                parameters,
            ) {
                (Some(ExecutionMode::LocalSize), &[x, y, z]) => size = [x, y, z].map(u64::from),
                (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => {
                    size = [self.bits(x)?, self.bits(y)?, self.bits(z)?];
                }
                (Some(ExecutionMode::OutputVertices), &[count])
                    if self.model == TessellationControl =>
                {
                    size = [count.into(), 1, 1];
                }
                (Some(ExecutionMode::Invocations), &[count]) => instances = count.max(1),
                _ => {}
            }
        }
        if let Some(constant) = self.workgroup_size.filter(|_| in_workgroups) {
            size =
                [0, 1, 2].map(|axis| self.bytecode.registers.get(constant.start.plus(axis)).bits);
        }
        match size.into_iter().fold(1, u64::saturating_mul) {
            0 => Err(Stop::Unsupported("an empty workgroup")),
            count if count > Group::LIMIT.into() => Err(Stop::TooLarge),
            _ => Ok(Group {
                size: size.map(|it| it as u32),
                instances,
            }),
        }
    }
}
