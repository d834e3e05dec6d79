//! Writes a module as words.

use super::read::HEADER_WORDS;
use super::{Inst, Module, Op, is_merge, spirv};

/// The contents of a `.spv` file with these words: little-endian, as every SPIR-V tool writes.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    Vec::from_iter(words.iter().map(|word| word.to_le_bytes())).into_flattened()
}

impl Module {
    pub fn to_words(&self) -> Vec<u32> {
        let mut out = Vec::with_capacity(HEADER_WORDS + self.pool.len() + 3 * self.insts.len());
        let header = self.header;
        out.extend([spirv::MAGIC_NUMBER, header.version, header.generator]);
        out.extend([header.bound, header.schema]);
        let mut line = None;
        let mut write = |inst| line = self.write_marked(inst, line, &mut out);
        for section in self.sections {
            self.inst_chains
                .starting_at(section.first)
                .for_each(&mut write);
        }
        for function in self.functions() {
            write(self.definition(function));
            self.parameters(function).for_each(&mut write);
            for block in self.blocks(function) {
                write(self.block_data(block).label);
                self.body(block).for_each(&mut write);
            }
            write(self.function_data(function).end);
            self.trailer(function).for_each(&mut write);
        }
        out
    }

    /// Takes and gives the `OpLine` in force.
    #[inline]
    fn write_marked(&self, inst: Inst, mut line: Option<Inst>, out: &mut Vec<u32>) -> Option<Inst> {
        for marker in self.markers(inst) {
            self.write_one(marker, out);
            line = self.line_after(marker, line);
        }
        if line != self.data(inst).line {
            line = self.restore_line(inst, line, out);
        }
        self.write_one(inst, out);
        self.line_after(inst, line)
    }

    /// An instruction in a block keeps the source line that it was read with, and a new one has
    /// none, whatever edits have put before it.
    #[cold]
    fn restore_line(&self, inst: Inst, in_force: Option<Inst>, out: &mut Vec<u32>) -> Option<Inst> {
        let own = self.data(inst).line;
        let position = |line: Option<Inst>| line.map(|line| self.words(line));
        let follows_merge = self
            .previous(inst)
            .is_some_and(|it| is_merge(self.opcode(it)));
        if self.block_of(inst).is_none() || follows_merge || position(own) == position(in_force) {
            return in_force;
        }
        match own {
            Some(line) => self.write_one(line, out),
            None => out.push(1 << 16 | Op::NoLine as u32),
        }
        own
    }

    #[inline]
    fn write_one(&self, inst: Inst, out: &mut Vec<u32>) {
        let start = out.len();
        out.push(self.data(inst).encoded_opcode.into());
        out.extend(self.result_type(inst).map(u32::from));
        out.extend(self.result(inst).map(u32::from));
        self.words(inst).iter().for_each(|&word| out.push(word));
        out[start] |= ((out.len() - start) as u32) << 16;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference;

    #[test]
    #[ignore = "needs the reference material"]
    fn real_modules_come_back_word_for_word() {
        for path in reference::files("modules", "spv") {
            let words = reference::words(&path);
            let module = Module::from_words(&words).unwrap_or_else(|e| panic!("{path:?}: {e}"));
            assert!(module.to_words() == words, "{path:?} changed");
            assert!(
                !module.arena().any(|inst| module.is_opaque(inst)),
                "{path:?} is opaque"
            );
        }
    }
}
