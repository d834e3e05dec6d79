//! What a run was given, in words.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::inputs::{Draw, Group};
use super::interface::Slot;
use super::lower::lower;
use super::outcome::{EntryName, Outcome};
use super::program::Port;
use super::value::{Cell, Value};
use crate::ir::Module;
use crate::ir::spirv::BuiltIn;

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

impl Outcome {
    /// The first invocation's inputs, and each word of memory that the run touched, as it was
    /// before. `module` is the one that ran.
    pub fn describe_inputs(&self, module: &Module) -> String {
        let mut text = format!("{}\n", self.name);
        let mut entries = module.entry_points();
        let entry = entries.find(|&entry| EntryName::of(module, entry) == self.name);
        if let Some(program) = entry.and_then(|entry| lower(module, entry, self.draw).ok()) {
            for port in &program.inputs {
                let (scalar, cell) = (port.scalar, port.drawn(self.draw, program.group, 0));
                let _ = writeln!(text, "  {} = {}", port.slot, Value { scalar, cell });
            }
        }
        for (space, size) in &self.observed.memory.sizes {
            let _ = writeln!(text, "  {space} has {size} bytes");
        }
        let mut words = BTreeMap::<_, u32>::new();
        for (space, address, byte) in self.observed.memory.initial_bytes() {
            *words.entry((space, address & !3)).or_default() |=
                u32::from(byte) << (address % 4 * 8);
        }
        for ((space, address), word) in words {
            let _ = writeln!(text, "  {space} byte {address} = {word:#010x}");
        }
        text
    }
}
