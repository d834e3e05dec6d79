//! Buffers and push constants: what they hold before a run, and what they must hold after it.

use std::collections::BTreeMap;

use super::physical::interpreters_address;
use super::plan::{
    Binding, Descriptor, Dispatch, Key, MAX_BYTES, NotDispatchable, Pipeline, Resource, Results,
};
use super::reading::{Reading, Site, Visit, number_at};
use crate::interpret::bytecode::{BufferKind, BufferVariable, Declared};
use crate::interpret::delivery::RUNTIME_DESCRIPTORS;
use crate::interpret::entry_run::{EntryRun, describe};
use crate::interpret::place::{DESCRIPTOR_STRIDE, Place, Space};
use crate::interpret::types::{Part, Shape};
use crate::interpret::value::{Cell, Scalar, Taint, Value};

/// A word that a run leaves in a storage buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CertainWord {
    /// In bytes.
    pub offset: usize,
    pub bits: u32,
    /// The bits that may differ all the same, being the signs of zeros.
    pub free_signs: u32,
}

fn key_of(space: Space) -> Option<Key> {
    match space {
        Space::Buffer { set, binding } => Some(Key { set, binding }),
        _ => None,
    }
}

/// Those in use come first. The others count too, as code that cannot be lowered may name them.
fn by_use(declared: &Declared) -> Vec<&BufferVariable> {
    let mut variables = Vec::from_iter(&declared.buffers);
    variables.sort_by_key(|variable| !variable.used);
    variables
}

/// Adds a binding for each buffer.
pub fn bind(
    declared: &Declared,
    bindings: &mut BTreeMap<Key, Binding>,
) -> Result<(), NotDispatchable> {
    for variable in by_use(declared) {
        let Some(key) = key_of(variable.space) else {
            continue;
        };
        let descriptor = match variable.kind {
            BufferKind::Uniform => Descriptor::UniformBuffer,
            BufferKind::Storage => Descriptor::StorageBuffer,
        };
        if let Shape::Array { stride, .. } = declared.types.get(variable.ty).shape
            && variable.used
            && stride != DESCRIPTOR_STRIDE
        {
            return Err(NotDispatchable::Uses(
                "an array of buffers that has a stride",
            ));
        }
        let count = variable.descriptors.unwrap_or(RUNTIME_DESCRIPTORS);
        let binding = bindings.entry(key).or_insert(Binding { descriptor, count });
        if variable.used && binding.descriptor != descriptor {
            return Err(NotDispatchable::Uses(
                "one binding for two kinds of descriptor",
            ));
        } else if variable.used {
            binding.count = binding.count.max(count);
        }
    }
    Ok(())
}

pub fn push_constant_bytes(declared: &Declared) -> u32 {
    let variables = declared
        .buffers
        .iter()
        .filter(|it| it.space == Space::PushConstants);
    let sizes = variables.map(|it| declared.types.get(it.block).bytes.clamp(1, MAX_BYTES));
    sizes.max().unwrap_or(0).next_multiple_of(4) as u32
}

/// Vulkan lets a device lay the variables out by the std430 rules in any order. No order pads one
/// by more than the widest alignment does.
pub fn workgroup_bytes(declared: &Declared) -> u64 {
    let variables = declared.workgroup_variables.iter();
    let footprints = Vec::from_iter(variables.map(|&ty| declared.types.std430(ty)));
    let widest = footprints.iter().map(|it| it.alignment).fold(1, u64::max);
    footprints
        .iter()
        .map(|it| it.bytes.next_multiple_of(widest))
        .sum()
}

/// Gives a dispatch its buffers and push constants.
pub fn fill(
    run: &EntryRun,
    pipeline: &Pipeline,
    dispatch: &mut Dispatch,
) -> Result<(), NotDispatchable> {
    let (mut spaces, mut total) = (BTreeMap::new(), 0u64);
    for variable in by_use(&run.declared) {
        let count = match key_of(variable.space).and_then(|it| pipeline.bindings.get(&it)) {
            _ if spaces.contains_key(&variable.space) && !variable.used => continue,
            Some(&Binding {
                descriptor: Descriptor::UniformBuffer | Descriptor::StorageBuffer,
                count,
            }) => count,
            None if variable.space == Space::PushConstants => 1,
            _ => continue,
        };
        let size = run
            .observed
            .memory
            .sizes
            .get(&variable.space)
            .map_or(4, |&it| it.max(4));
        total = total.saturating_add(size.saturating_mul(count.into()));
        if total > MAX_BYTES {
            return Err(NotDispatchable::TooLarge);
        }
        let blank = || vec![Resource::buffer(vec![0; size as usize]); count as usize];
        let contents = spaces.entry(variable.space).or_insert_with(blank);
        for_each_scalar(run, variable, |place| {
            let bytes = place.drawn(run.draw).to_le_bytes();
            write(
                contents,
                place.address,
                &bytes[..place.scalar.bytes() as usize],
            );
        })?;
    }
    for (space, address, byte) in run.observed.memory.initial_bytes() {
        if let Some(contents) = spaces.get_mut(&space) {
            write(contents, address, &[byte]);
        }
    }
    for (space, mut contents) in spaces {
        match key_of(space) {
            Some(key) => drop(dispatch.contents.insert(key, contents)),
            None => dispatch.push_constants = contents.pop().unwrap_or_default().bytes,
        }
    }
    dispatch
        .push_constants
        .resize(pipeline.push_constant_bytes as usize, 0);
    Ok(())
}

fn storage_in_use(declared: &Declared) -> impl Iterator<Item = (Key, &BufferVariable)> {
    let variables = declared
        .buffers
        .iter()
        .filter(|it| it.used && it.kind == BufferKind::Storage);
    variables.filter_map(|it| Some((key_of(it.space)?, it)))
}

fn actual_at(results: &Results, place: Place) -> Cell {
    let contents = key_of(place.space).and_then(|it| results.contents.get(&it));
    let bits = contents.and_then(|it| read(it, place));
    bits.map_or(Cell::UNDEFINED, |bits| {
        Cell::exact(interpreters_address(results, place.scalar, bits))
    })
}

/// Every scalar of the storage buffers in use, but not their padding, with the bits that it was given.
fn for_each_given(run: &EntryRun, dispatch: &Dispatch, mut visit: impl FnMut(Key, Place, u64)) {
    for (key, variable) in storage_in_use(&run.declared) {
        let before = dispatch.contents.get(&key).map_or(&[][..], Vec::as_slice);
        // A buffer that is too large has no dispatch.
        let _ = for_each_scalar(run, variable, |place| {
            visit(key, place, read(before, place).unwrap_or(0));
        });
    }
}

pub fn read_all(run: &EntryRun, dispatch: &Dispatch, results: &Results, visit: Visit) {
    for_each_given(run, dispatch, |_, place, before| {
        visit_place(run, place, before, results, visit);
    });
}

/// The scalars that the run wrote.
pub fn read_written(run: &EntryRun, results: &Results, visit: Visit) {
    let written = run.observed.memory.written().into_iter();
    for place in written.filter(|it| key_of(it.space).is_some()) {
        visit_place(run, place, 0, results, visit);
    }
}

/// The scalars that the device changed, and the run did not.
pub fn read_stray(run: &EntryRun, dispatch: &Dispatch, results: &Results, visit: Visit) {
    let written = run.observed.memory.written();
    for_each_given(run, dispatch, |key, place, before| {
        let after = results.contents.get(&key).and_then(|it| read(it, place));
        if after.is_some_and(|it| it != before)
            && run.observed.memory.peek(place, before).bits == before
            && !written.contains(&place)
        {
            visit_place(run, place, before, results, visit);
        }
    });
}

fn visit_place(run: &EntryRun, place: Place, before: u64, results: &Results, visit: Visit) {
    let memory = &run.observed.memory;
    visit(Reading {
        name: &|| describe(place, &run.declared, &run.observed.texels),
        expected: Value {
            scalar: place.scalar,
            cell: memory.peek(place, before),
        },
        free_signs: memory.free_signs(place),
        actual: actual_at(results, place),
        site: Site::Memory,
    });
}

/// The words of one descriptor's storage buffer that have no taint in the end, in order.
pub fn certain_words(
    run: &EntryRun,
    key: Key,
    contents: &[Resource],
    descriptor: usize,
) -> Vec<CertainWord> {
    let (mut bytes, memory) = (BTreeMap::new(), &run.observed.memory);
    for (_, variable) in storage_in_use(&run.declared).filter(|it| it.0 == key) {
        let _ = for_each_scalar(run, variable, |place| {
            let cell = memory.peek(place, read(contents, place).unwrap_or(0));
            let (owner, offset) = split(place.address);
            // A NaN that must be preserved may still have other bits.
            let is_nan = place.scalar.is_float() && place.scalar.decode(cell.bits).is_nan();
            if owner == descriptor && cell.taint == Taint::NONE && !is_nan {
                let size = place.scalar.bytes() as usize;
                bytes.extend((offset..offset + size).zip(cell.bits.to_le_bytes()));
            }
        });
    }
    let word_at = |offset: usize| {
        let byte = |index| bytes.get(&(offset + index)).copied();
        let place = Place {
            space: Space::Buffer {
                set: key.set,
                binding: key.binding,
            },
            address: descriptor as u64 * DESCRIPTOR_STRIDE + offset as u64,
            scalar: Scalar::Unsigned(32),
        };
        Some(CertainWord {
            offset,
            bits: u32::from_le_bytes([byte(0)?, byte(1)?, byte(2)?, byte(3)?]),
            free_signs: memory.free_signs(place) as u32,
        })
    };
    let starts = bytes.keys().filter(|offset| offset.is_multiple_of(4));
    starts.filter_map(|&offset| word_at(offset)).collect()
}

fn for_each_scalar(
    run: &EntryRun,
    variable: &BufferVariable,
    mut visit: impl FnMut(Place),
) -> Result<(), NotDispatchable> {
    // Elements can overlap, so the size does not bound their number.
    let mut left = MAX_BYTES;
    let (types, space) = (&run.declared.types, variable.space);
    let block = types.get(variable.block);
    let size = run.observed.memory.sizes.get(&space);
    let length = size.and_then(|it| {
        it.saturating_sub(block.bytes)
            .checked_div(block.tail_stride)
    });
    (0..variable.descriptors.unwrap_or(RUNTIME_DESCRIPTORS)).try_for_each(|descriptor| {
        let part = Part {
            address: u64::from(descriptor) * DESCRIPTOR_STRIDE,
            ..Part::whole(variable.block)
        };
        types.walk(part, length.unwrap_or(0), &mut |address, scalar| {
            left = left.checked_sub(1).ok_or(NotDispatchable::TooLarge)?;
            if scalar != Scalar::Empty {
                visit(Place {
                    space,
                    address,
                    scalar,
                });
            }
            Ok(())
        })
    })
}

fn split(address: u64) -> (usize, usize) {
    (
        (address / DESCRIPTOR_STRIDE) as usize,
        (address % DESCRIPTOR_STRIDE) as usize,
    )
}

fn write(contents: &mut [Resource], address: u64, bytes: &[u8]) {
    let (descriptor, offset) = split(address);
    let room = contents
        .get_mut(descriptor)
        .and_then(|it| it.bytes.get_mut(offset..));
    for (slot, &byte) in room.into_iter().flatten().zip(bytes) {
        *slot = byte;
    }
}

fn read(contents: &[Resource], place: Place) -> Option<u64> {
    let (descriptor, offset) = split(place.address);
    number_at(
        &contents.get(descriptor)?.bytes,
        offset,
        place.scalar.bytes(),
    )
}
