//! A register allocator with one bug, which only a copy of a copy shows.

use std::collections::BTreeMap;

const HEADER_WORDS: usize = 5;
const OP_COPY_OBJECT: u32 = 83;

/// Gives the register of each id. A copy needs none of its own: it shares that of its source.
pub fn allocate(module: &[u32]) -> Vec<usize> {
    let mut sources = BTreeMap::new();
    let mut rest = &module[HEADER_WORDS..];
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        if let (OP_COPY_OBJECT, &[_, _, copy, source]) = (first & 0xFFFF, instruction) {
            sources.insert(copy, source);
        }
        rest = after;
    }
    let ids = 0..module[3];
    let owners = ids.clone().filter(|id| !sources.contains_key(id));
    let registers: BTreeMap<u32, usize> = owners.zip(0..).collect();
    // The bug: a source can be a copy too.
    let owner = |id| sources.get(&id).copied().unwrap_or(id);
    ids.map(|id| registers[&owner(id)]).collect()
}
