//! Writes a module as words.

use super::read::HEADER_WORDS;
use super::{Inst, Module, spirv};

/// Little-endian, as every SPIR-V tool writes.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Module {
    pub fn to_words(&self) -> Vec<u32> {
        let mut out = Vec::with_capacity(HEADER_WORDS + self.pool.len() + 3 * self.insts.len());
        let header = self.header;
        out.extend([spirv::MAGIC_NUMBER, header.version, header.generator]);
        out.extend([header.bound, header.schema]);
        let mut write = |inst| self.write_marked(inst, &mut out);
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

    #[inline]
    fn write_marked(&self, inst: Inst, out: &mut Vec<u32>) {
        self.markers(inst)
            .for_each(|marker| self.write_one(marker, out));
        self.write_one(inst, out);
    }

    #[inline]
    fn write_one(&self, inst: Inst, out: &mut Vec<u32>) {
        let start = out.len();
        out.push(self.data(inst).encoded_opcode.into());
        out.extend(self.result_type(inst).map(u32::from));
        out.extend(self.result(inst).map(u32::from));
        out.extend_from_slice(self.words(inst));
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
