//! A vertex shader on a device: it is given one point, and records its outputs in a buffer.

use std::collections::BTreeMap;

use super::bounds::Spot;
use super::feeder::words_of;
use super::format::Format;
use super::plan::NotDispatchable::{self, Uses};
use super::plan::{
    ATTRIBUTE_BYTES, Attribute, CLEARED, Drawing, Graphics, Key, Outcome, Resource, Results,
};
use super::reading::{Reading, Site, Visit, number_at};
use super::recorder;
use super::varyings::{Leaf, leaves, locations, resized, wide};
use crate::interpret::bytecode::Bytecode;
use crate::interpret::delivery::{Delivery, carried};
use crate::interpret::entry_run::EntryRun;
use crate::interpret::interface::Slot;
use crate::interpret::value::{Cell, Value};
use crate::ir::spirv::BuiltIn;
use crate::ir::{Capability, EntryPoint, Module, Op, StorageClass};

#[derive(Clone, Debug)]
pub struct VertexRig {
    inputs: Vec<Leaf>,
    attributes: Vec<Attribute>,
    recorded: Vec<Leaf>,
    /// Of the buffer that takes them.
    pub key: Key,
}

fn is_built_in(leaf: &Leaf, wanted: BuiltIn) -> bool {
    matches!(leaf.slot, Slot::BuiltIn { built_in, .. } if built_in == wanted as u32)
}

impl VertexRig {
    /// Also gives the state of the pipeline, and the module that goes in it.
    pub fn new(
        module: &Module,
        entry: EntryPoint,
        bytecode: &Bytecode,
    ) -> Result<(Self, Graphics, Vec<u32>), NotDispatchable> {
        if module.entry_points_of(entry.function).count() > 1 {
            return Err(Uses("one function for several entry points"));
        }
        let mut inputs = leaves(&bytecode.declared, StorageClass::Input)?;
        inputs.retain(|it| it.place().is_some());
        let attributes = attributes(&inputs)?;
        let outputs = leaves(&bytecode.declared, StorageClass::Output)?;
        // A block may have members that the module has no right to touch.
        let is_forbidden = |leaf: &Leaf| {
            is_built_in(leaf, BuiltIn::ClipDistance)
                && !module.has_capability(Capability::ClipDistance)
                || is_built_in(leaf, BuiltIn::CullDistance)
                    && !module.has_capability(Capability::CullDistance)
        };
        let is_recorded =
            |it: &&Leaf| bytecode.values.get(it.variable).is_some() && !is_forbidden(it);
        let recorded = Vec::from_iter(outputs.iter().filter(is_recorded).cloned());
        let point_size = outputs
            .iter()
            .find(|it| is_built_in(it, BuiltIn::PointSize));
        let key = recorder::free_key(module);
        let words = recorder::write(module, entry, key, &recorded, point_size);
        let graphics = Graphics {
            attributes: attributes.clone(),
            locations: locations(&outputs),
            fragment: None,
        };
        let words = words.ok_or(Uses("an output that cannot be recorded"))?;
        Ok((
            Self {
                inputs,
                attributes,
                recorded,
                key,
            },
            graphics,
            words,
        ))
    }

    pub fn drawing(&self, delivery: Delivery) -> Drawing {
        let mut vertex = vec![0; self.attributes.len() * ATTRIBUTE_BYTES];
        for (attribute, room) in self
            .attributes
            .iter()
            .zip(vertex.chunks_mut(ATTRIBUTE_BYTES))
        {
            for leaf in &self.inputs {
                if let Some((_, component)) = leaf.place().filter(|it| it.0 == attribute.location) {
                    let bits = delivery.chosen(leaf.slot, leaf.scalar);
                    attribute.format.write(room, component, leaf.scalar, bits);
                }
            }
        }
        let first_vertex = delivery.index(BuiltIn::VertexIndex);
        Drawing {
            vertices: vertex.repeat(first_vertex as usize + 1),
            first_vertex,
            first_instance: delivery.index(BuiltIn::InstanceIndex),
            pixel: [0; 2],
        }
    }

    pub fn blank_record(&self) -> Resource {
        let words = self
            .recorded
            .iter()
            .map(|it| words_of(it.scalar))
            .sum::<usize>();
        Resource::buffer(CLEARED.to_le_bytes().repeat(words.max(1)))
    }

    /// Each output, with its offset in the buffer.
    fn offsets(&self) -> impl Iterator<Item = (&Leaf, usize)> {
        self.recorded.iter().scan(0, |end, leaf| {
            let start = std::mem::replace(end, *end + 4 * words_of(leaf.scalar));
            Some((leaf, start))
        })
    }

    /// What the buffer must hold in the end.
    pub fn record_of(&self, run: &EntryRun) -> Vec<(Spot, Value)> {
        let recorded = self.offsets().filter_map(|(leaf, offset)| {
            let (_, value) = outputs_of(run).find(|it| it.0 == leaf.slot)?;
            Some((
                Spot::Buffer {
                    key: self.key,
                    offset,
                },
                value,
            ))
        });
        recorded.collect()
    }

    /// Takes the buffer out of the results.
    pub fn outputs(&self, results: &mut Results) -> BTreeMap<Slot, u64> {
        let record = results
            .contents
            .remove(&self.key)
            .and_then(|mut it| it.pop());
        let bytes = record.unwrap_or_default().bytes;
        let outputs = self.offsets().filter_map(|(leaf, offset)| {
            Some((
                leaf.slot,
                number_at(&bytes, offset, wide(leaf.scalar).bytes())?,
            ))
        });
        outputs.collect()
    }
}

fn attributes(inputs: &[Leaf]) -> Result<Vec<Attribute>, NotDispatchable> {
    let mut formats = BTreeMap::new();
    for (leaf, (location, _)) in inputs.iter().filter_map(|it| Some((it, it.place()?))) {
        let format = Format::of_four(leaf.scalar);
        if leaf.scalar.width() == 64 {
            return Err(Uses("an attribute of 64 bits"));
        } else if *formats.entry(location).or_insert(format) != format {
            return Err(Uses("an attribute of two types"));
        }
    }
    Ok(formats
        .into_iter()
        .map(|(location, format)| Attribute { location, format })
        .collect())
}

fn outputs_of(run: &EntryRun) -> impl Iterator<Item = (Slot, Value)> {
    let ends = run
        .observed
        .events
        .iter()
        .filter(|it| it.opcode == Op::Return);
    ends.take(1)
        .flat_map(|it| &it.values)
        .map(|&(slot, Value { scalar, cell })| {
            let cell = carried(scalar, cell);
            (slot, Value { scalar, cell })
        })
}

/// The outputs that the run gave and the device recorded.
pub fn read(run: &EntryRun, outcome: &Outcome, visit: Visit) {
    for (slot, expected) in outputs_of(run) {
        if let Some(&bits) = outcome.outputs.get(&slot) {
            visit(Reading {
                name: &|| slot.to_string(),
                expected,
                free_signs: 0,
                actual: Cell::exact(resized(bits, wide(expected.scalar), expected.scalar)),
                site: Site::Output,
            });
        }
    }
}
