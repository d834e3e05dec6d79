//! Physical memory. Each pointer among the inputs leads to a block of its own, far from the others.
//! A device puts the blocks where it likes, and the pointers are changed to match.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use super::plan::{Dispatch, MAX_BYTES, NotDispatchable, Results};
use super::reading::{Reading, Site, Visit, number_at};
use crate::interpret::bytecode::Declared;
use crate::interpret::entry_run::{EntryRun, describe};
use crate::interpret::place::Space;
use crate::interpret::value::{Cell, Scalar, Value};
use crate::ir::{Capability, Id, Module, Op};

/// The pointers that are drawn are multiples of this.
const SPACING: u64 = 1 << 32;
/// Any number among the inputs could be taken for an address below this.
const LEAST_ADDRESS: u64 = SPACING << 12;

fn split(address: u64) -> (u64, usize) {
    (address - address % SPACING, (address % SPACING) as usize)
}

/// Whether the shader may see the bits of an address, which are not the same on a device.
pub fn shows_addresses(module: &Module, declared: &Declared) -> bool {
    if !module.has_capability(Capability::PhysicalStorageBufferAddresses) {
        return false;
    }
    let is_pointer = |ty: Option<Id>| ty.is_some_and(|it| module.is_pointer_type(it));
    let mut code = module.functions().flat_map(|it| module.instructions(it));
    let converts = code.any(|inst| match module.opcode(inst) {
        Op::ConvertPtrToU | Op::ConvertUToPtr => true,
        Op::Bitcast => {
            is_pointer(module.result_type(inst))
                || is_pointer(module.type_of(module.id_at(inst, 0)))
        }
        _ => false,
    });
    let mut viewed = Vec::from_iter(
        declared
            .buffers
            .iter()
            .filter(|it| it.used)
            .map(|it| it.space),
    );
    viewed.sort_unstable();
    converts || viewed.windows(2).any(|it| it[0] == it[1])
}

/// Gives a dispatch that has its buffers a block for each pointer that the run followed.
pub fn fill(run: &EntryRun, dispatch: &mut Dispatch) -> Result<(), NotDispatchable> {
    let touched = || {
        run.observed
            .memory
            .initial_bytes()
            .filter(|it| it.0 == Space::Physical)
    };
    let mut sizes = BTreeMap::new();
    for (base, offset) in touched().map(|it| split(it.1)) {
        let size = sizes.entry(base).or_insert(0);
        *size = (offset + 1).next_multiple_of(16).max(*size);
    }
    if sizes.values().map(|&it| it as u64).sum::<u64>() > MAX_BYTES {
        return Err(NotDispatchable::TooLarge);
    }
    let blank = |(base, size)| (base, ByteBuf::from(vec![0; size]));
    dispatch.blocks = sizes.into_iter().map(blank).collect();
    for (_, address, byte) in touched() {
        let (base, offset) = split(address);
        dispatch
            .blocks
            .entry(base)
            .and_modify(|it| it[offset] = byte);
    }
    let buffers = dispatch.contents.values().flatten().map(|it| &it.bytes[..]);
    let blocks = dispatch.blocks.values().map(|it| &it[..]);
    let all = buffers.chain(blocks).chain([&dispatch.push_constants[..]]);
    let words = all.flat_map(|bytes| bytes.as_chunks::<8>().0);
    let is_pointed_at =
        |&base: &u64| base >= LEAST_ADDRESS && words.clone().any(|&it| it == base.to_le_bytes());
    match dispatch.blocks.keys().all(is_pointed_at) {
        true => Ok(()),
        false => Err(NotDispatchable::Uses(
            "an address that comes of no pointer among its inputs",
        )),
    }
}

/// A value from the device, which is changed back if it points into a block.
pub fn interpreters_address(results: &Results, scalar: Scalar, bits: u64) -> u64 {
    let blocks = results.blocks.iter().filter(|_| scalar == Scalar::Pointer);
    let offsets = blocks.map(|(&base, (address, _))| (bits.wrapping_sub(*address), base));
    // A pointer need not be followed, so it may lie beyond its block.
    let nearest = offsets.filter(|it| it.0 < MAX_BYTES).min();
    nearest.map_or(bits, |(offset, base)| base + offset)
}

/// The scalars that the run wrote.
pub fn read_written(run: &EntryRun, results: &Results, visit: Visit) {
    let memory = &run.observed.memory;
    if results.blocks.is_empty() {
        return;
    }
    for place in memory
        .written()
        .into_iter()
        .filter(|it| it.space == Space::Physical)
    {
        let (base, offset) = split(place.address);
        let block = results.blocks.get(&base);
        let bits = block.and_then(|it| number_at(&it.1, offset, place.scalar.bytes()));
        let bits = bits.map(|it| interpreters_address(results, place.scalar, it));
        visit(Reading {
            name: &|| describe(place, &run.declared, &run.observed.texels),
            expected: Value {
                scalar: place.scalar,
                cell: memory.peek(place, 0),
            },
            free_signs: memory.free_signs(place),
            actual: bits.map_or(Cell::UNDEFINED, Cell::exact),
            site: Site::Memory,
        });
    }
}
