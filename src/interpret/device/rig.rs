//! Puts the parts of a pipeline together, and judges a device as a compiler is judged.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::bounds::Bounds;
use super::buffers::{self, CertainWord};
use super::fragment::FragmentRig;
use super::opaque::{self, Image};
use super::plan::NotDispatchable::{self, Uses};
use super::plan::{
    Binding, Descriptor, Dispatch, Key, MAX_DESCRIPTORS, Outcome, Pipeline, Resource, Results,
    Role, Stage, Work,
};
use super::reading::{Reading, Site, Visit};
use super::vertex::{self, VertexRig};
use super::{census, images, physical, recorder};
use crate::interpret::bytecode::{Bytecode, Declared};
use crate::interpret::compare::Comparison;
use crate::interpret::delivery::{Delivery, is_delivered};
use crate::interpret::entry_run::EntryRun;
use crate::interpret::inputs::Specialisation;
use crate::interpret::interface::Slot;
use crate::interpret::launch::{Launch, QUAD};
use crate::interpret::machine::run_in;
use crate::interpret::program::{Lowered, Program};
use crate::interpret::value::{Taint, Value};
use crate::interpret::verdict::{Inconclusive, Verdict};
use crate::ir::spirv::BuiltIn;
use crate::ir::{EntryPoint, ExecutionModel, Op};

/// Of a buffer that was added to the module.
const RECORD: Binding = Binding {
    descriptor: Descriptor::StorageBuffer,
    count: 1,
};

enum Ends {
    /// With the buffer for its census, if it takes one.
    Compute(Option<Key>),
    Vertex(VertexRig),
    Fragment(FragmentRig),
}

/// An entry point with its specialisation, ready for a device. Its methods take runs of just that.
pub struct Rig {
    pub pipeline: Pipeline,
    program: Arc<Program>,
    entry: EntryPoint,
    specialisation: Specialisation,
    lowered: Arc<Lowered>,
    ends: Ends,
    images: BTreeMap<Key, Image>,
    shows_addresses: bool,
}

impl Rig {
    pub fn takes_stage_of(run: &EntryRun) -> bool {
        use ExecutionModel::{Fragment, GLCompute, Vertex};
        matches!(run.name.model, Some(GLCompute | Vertex | Fragment))
    }

    pub fn serves(&self, program: &Arc<Program>, run: &EntryRun) -> bool {
        Arc::ptr_eq(&self.program, program)
            && self.entry == run.entry
            && self.specialisation == run.specialisation
    }

    /// `run` is of `program`, and need not have reached its end.
    pub fn new(program: &Arc<Program>, run: &EntryRun) -> Result<Self, NotDispatchable> {
        use ExecutionModel::{Fragment, Vertex};
        if !Self::takes_stage_of(run) {
            return Err(NotDispatchable::OtherStage);
        }
        let lowered = program.lowered(run.entry, &run.specialisation);
        let lowered = lowered.map_err(|stop| NotDispatchable::Halts(stop.into()))?;
        let (module, bytecode, declared) =
            (program.module(), &lowered.bytecode, &*lowered.declared);
        let mut bindings = BTreeMap::new();
        let images = opaque::bind(module, run.entry, bytecode, &mut bindings)?;
        buffers::bind(declared, &mut bindings)?;
        let (ends, stage, words) = match bytecode.model {
            Vertex => {
                let (rig, graphics, words) = VertexRig::new(module, run.entry, bytecode)?;
                bindings.insert(rig.key, RECORD);
                (Ends::Vertex(rig), Stage::Graphics(graphics), words)
            }
            Fragment => {
                let (rig, graphics) = FragmentRig::new(module, bytecode)?;
                (
                    Ends::Fragment(rig),
                    Stage::Graphics(graphics),
                    module.to_words(),
                )
            }
            _ => {
                let (workgroup_size, workgroup_bytes) =
                    (declared.workgroup_size, buffers::workgroup_bytes(declared));
                (
                    Ends::Compute(None),
                    Stage::Compute {
                        workgroup_size,
                        workgroup_bytes,
                    },
                    module.to_words(),
                )
            }
        };
        check_bindings(&bindings)?;
        check_built_ins(bytecode)?;
        let pipeline = Pipeline {
            words,
            entry_point: run.name.name.clone(),
            stage,
            bindings,
            push_constant_bytes: buffers::push_constant_bytes(declared),
            specialisation: specialisation(declared),
            varied: run.specialisation.keys().copied().collect(),
        };
        let shows_addresses = physical::shows_addresses(module, declared);
        Ok(Self {
            pipeline,
            program: program.clone(),
            entry: run.entry,
            specialisation: run.specialisation.clone(),
            lowered,
            ends,
            images,
            shows_addresses,
        })
    }

    /// Has a compute shader take a census of its subgroups, if those matter to it.
    pub fn with_census(mut self) -> Self {
        let (module, bytecode) = (self.program.module(), &self.lowered.bytecode);
        if matches!(self.ends, Ends::Compute(None))
            && census::is_useful(module, self.entry, bytecode)
        {
            let key = recorder::free_key(module);
            if let Some(words) = census::write(module, self.entry, key) {
                (self.pipeline.words, self.ends) = (words, Ends::Compute(Some(key)));
                self.pipeline.bindings.insert(key, RECORD);
            }
        }
        self
    }

    /// The inputs of a run. Unless that has reached its end, a device may do anything with them.
    pub fn load(&self, run: &EntryRun) -> Result<Dispatch, NotDispatchable> {
        let (bytecode, launch) = (&self.lowered.bytecode, run.draw.launch);
        if bytecode.cooperation.largest_cluster > launch.subgroup_size {
            return Err(Uses("clusters that are larger than the device's subgroups"));
        }
        let delivery = Delivery::new(&run.supply, bytecode, run.draw);
        let mut contents = BTreeMap::new();
        let work = match &self.ends {
            Ends::Compute(key) => {
                contents
                    .extend(key.map(|it| (it, vec![Resource::buffer(vec![0; 4 * census::WORDS])])));
                Work::Workgroups {
                    first: launch.first_workgroup,
                    count: launch.workgroups,
                }
            }
            Ends::Vertex(rig) => {
                contents.insert(rig.key, vec![rig.blank_record()]);
                Work::Draw(rig.drawing(delivery))
            }
            Ends::Fragment(rig) => Work::Draw(rig.drawing(delivery)),
        };
        let mut dispatch = Dispatch {
            contents,
            push_constants: Vec::new(),
            blocks: BTreeMap::new(),
            work,
            may_be_undefined: self.risk(run) != Taint::NONE,
        };
        buffers::fill(run, &self.pipeline, &mut dispatch)?;
        physical::fill(run, &mut dispatch)?;
        images::fill(run, &self.images, &self.pipeline, &mut dispatch)?;
        Ok(dispatch)
    }

    /// Whether `theirs`, the dispatch of a variant, holds all the memory that `ours` does.
    pub fn has_inputs_within(&self, ours: &Dispatch, theirs: &Dispatch) -> bool {
        let is_record = |&key: &Key| match &self.ends {
            Ends::Compute(census) => *census == Some(key),
            Ends::Vertex(rig) => rig.key == key,
            Ends::Fragment(_) => false,
        };
        let mut inputs = ours.contents.iter().filter(|it| !is_record(it.0));
        inputs.all(|(key, contents)| theirs.contents.get(key) == Some(contents))
            && theirs.push_constants.starts_with(&ours.push_constants)
            && theirs.blocks == ours.blocks
    }

    /// The taints for which a device may go another way, on which it is undefined.
    fn risk(&self, run: &EntryRun) -> Taint {
        let risk = run.observed.risk();
        // A device may shade a vertex more than once.
        let may_repeat =
            matches!(self.ends, Ends::Vertex(_)) && !run.observed.memory.written().is_empty();
        risk | Taint::UNMODELLED.when(self.shows_addresses || risk.has(Taint::UNDEFINED))
            | Taint::SCHEDULE.when(may_repeat)
    }

    /// The taints that excuse every difference.
    fn influence(&self, run: &EntryRun) -> Taint {
        self.risk(run) | run.observed.steering.discards
    }

    /// The runs that a device may have made instead. Vulkan does not say where quads start, though
    /// it is usually at even coordinates.
    fn alternatives(&self, run: &EntryRun) -> impl Iterator<Item = EntryRun> {
        let launch = run.draw.launch;
        let has_helpers =
            matches!(self.ends, Ends::Fragment(_)) && launch.seats(&self.lowered.bytecode) > 1;
        let corners = (0..QUAD).filter(move |&it| has_helpers && it != launch.corner);
        corners.map(move |corner| run_in(&self.program, run, Launch { corner, ..launch }))
    }

    /// Whether a device that crashes or hangs on a run that is not at risk is to blame.
    pub fn is_defined_in_any_quad(&self, run: &EntryRun) -> bool {
        self.alternatives(run)
            .all(|it| it.halt().is_none() && self.risk(&it) == Taint::NONE)
    }

    pub fn outcome(&self, mut results: Results) -> Outcome {
        let (mut outputs, mut census) = (BTreeMap::new(), Vec::new());
        match &self.ends {
            Ends::Vertex(rig) => outputs = rig.outputs(&mut results),
            Ends::Compute(Some(key)) => {
                for record in results.contents.remove(key).into_iter().flatten() {
                    census.extend(
                        record
                            .bytes
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&it| u32::from_le_bytes(it)),
                    );
                }
            }
            Ends::Compute(None) | Ends::Fragment(_) => {}
        }
        Outcome {
            results,
            outputs,
            census,
        }
    }

    /// The outcome may be of another module that must do the same on the same inputs.
    pub fn judge(&self, run: &EntryRun, dispatch: &Dispatch, outcome: &Outcome) -> Verdict {
        let verdict = self.judge_one(run, dispatch, outcome);
        let differs = |it: EntryRun| {
            matches!(
                self.judge_one(&it, dispatch, outcome),
                Verdict::Different(_)
            )
        };
        match verdict {
            Verdict::Different(difference) if !self.alternatives(run).all(differs) => {
                Verdict::Inconclusive(Inconclusive::Subgroups(difference))
            }
            verdict => verdict,
        }
    }

    fn judge_one(&self, run: &EntryRun, dispatch: &Dispatch, outcome: &Outcome) -> Verdict {
        if let Some(halt) = run.halt() {
            return Verdict::Inconclusive(Inconclusive::First(halt));
        }
        let census = census::of_launch(run.draw.launch, &self.lowered.bytecode);
        let has_like_subgroups = census.is_some_and(|it| outcome.census == it);
        let mut comparison = Comparison::of_device(
            self.influence(run),
            run.declared.float_modes,
            has_like_subgroups,
        );
        let mut has_compared = false;
        let visit: Visit = &mut |it: Reading| {
            has_compared |= !it
                .expected
                .cell
                .taint
                .has(Taint::UNDEFINED | Taint::ARBITRARY);
            comparison.values(it.expected, it.free_signs, it.actual, it.name);
        };
        buffers::read_all(run, dispatch, &outcome.results, visit);
        self.read_the_rest(run, dispatch, outcome, visit);
        match has_compared {
            true => comparison.verdict,
            false => Verdict::Inconclusive(Inconclusive::NothingToCompare),
        }
    }

    /// All but the buffers.
    fn read_the_rest(&self, run: &EntryRun, dispatch: &Dispatch, outcome: &Outcome, visit: Visit) {
        physical::read_written(run, &outcome.results, visit);
        images::read(run, &self.images, dispatch, &outcome.results, visit);
        match &self.ends {
            Ends::Compute(_) => {}
            Ends::Vertex(_) => vertex::read(run, outcome, visit),
            Ends::Fragment(rig) => rig.read(run, &outcome.results, visit),
        }
    }

    /// As the run displays, with the values that a device left.
    pub fn describe(&self, run: &EntryRun, dispatch: &Dispatch, outcome: &Outcome) -> String {
        let (mut memory, mut outputs) = (format!("{}\n", run.name), String::new());
        let visit: Visit = &mut |it: Reading| {
            let (name, value) = (
                (it.name)(),
                Value {
                    cell: it.actual,
                    ..it.expected
                },
            );
            let _ = match it.site {
                Site::Output if it.expected.cell.is_undefined() => Ok(()),
                Site::DiscardedPixel if it.actual.bits == it.expected.cell.bits => Ok(()),
                Site::Output | Site::DiscardedPixel => writeln!(outputs, "    {name} = {value}"),
                Site::Memory => writeln!(memory, "  {name} = {value}"),
            };
        };
        buffers::read_written(run, &outcome.results, visit);
        buffers::read_stray(run, dispatch, &outcome.results, visit);
        self.read_the_rest(run, dispatch, outcome, visit);
        let discard = run.observed.events.iter().find(|it| it.opcode == Op::Kill);
        match (outputs.is_empty(), discard) {
            (true, None) => memory,
            (true, Some(discard)) => format!("{memory}  {discard}\n"),
            (false, _) => format!("{memory}  invocation 0's output\n{outputs}"),
        }
    }

    /// The words of one descriptor's storage buffer on whose final value every implementation must
    /// agree, in order.
    pub fn certain_words(
        &self,
        run: &EntryRun,
        dispatch: &Dispatch,
        key: Key,
        descriptor: usize,
    ) -> Vec<CertainWord> {
        let contents = dispatch
            .contents
            .get(&key)
            .filter(|_| self.influence(run) == Taint::NONE);
        contents.map_or(Vec::new(), |it| {
            buffers::certain_words(run, key, it, descriptor)
        })
    }

    /// What every implementation must leave in outputs and storage images. The run may be of another
    /// module that must do the same.
    pub fn bounds(&self, run: &EntryRun) -> Vec<Bounds> {
        let mut values = images::written(run, &self.images, &self.pipeline);
        values.extend(match &self.ends {
            Ends::Compute(_) => Vec::new(),
            Ends::Vertex(rig) => rig.record_of(run),
            Ends::Fragment(rig) => rig.pixel_of(run),
        });
        let certain = values
            .into_iter()
            .filter(|_| self.influence(run) == Taint::NONE);
        certain
            .filter_map(|(spot, value)| Bounds::of(spot, value))
            .collect()
    }
}

fn check_bindings(bindings: &BTreeMap<Key, Binding>) -> Result<(), NotDispatchable> {
    if bindings.values().map(|it| u64::from(it.count)).sum::<u64>() > MAX_DESCRIPTORS.into() {
        return Err(NotDispatchable::TooLarge);
    }
    let mut indices = Vec::new();
    for binding in bindings.values() {
        if let Descriptor::Image(form) = binding.descriptor
            && let Role::Attachment(first) = form.role
        {
            indices.extend((0..binding.count).map(|it| first.saturating_add(it)));
        }
    }
    indices.sort_unstable();
    match indices.windows(2).any(|it| it[0] == it[1]) {
        true => Err(Uses("one input attachment through two bindings")),
        false => Ok(()),
    }
}

fn check_built_ins(bytecode: &Bytecode) -> Result<(), NotDispatchable> {
    let is_unknown = |slot| match slot {
        Slot::BuiltIn { built_in, .. } => !BuiltIn::from_u32(built_in).is_some_and(is_delivered),
        _ => false,
    };
    match !bytecode.has_workgroups() && bytecode.inputs.iter().any(|it| is_unknown(it.slot)) {
        true => Err(Uses("a built-in that a plain draw does not set")),
        false => Ok(()),
    }
}

fn specialisation(declared: &Declared) -> Vec<(u32, Vec<u8>)> {
    let mut by_id = BTreeMap::new();
    for &(id, scalar, bits) in &declared.specialisation {
        let bytes = bits.to_le_bytes()[..scalar.bytes() as usize].to_vec();
        let agreed = by_id.entry(id).or_insert_with(|| Some(bytes.clone()));
        agreed.take_if(|it| *it != bytes);
    }
    by_id
        .into_iter()
        .filter_map(|(id, bytes)| Some((id, bytes?)))
        .collect()
}
