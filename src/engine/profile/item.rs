//! The things in a module that a profile can exclude, and their names.

use std::fmt;

use rspirv::grammar::INSTRUCTION_TABLE;

use super::features;
use crate::ir::spirv::GlslStd450Op;
use crate::ir::{Capability, Op};

/// Above the number of every capability and extended instruction.
const NUMBER_LIMIT: u32 = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Capability(u32),
    Opcode(Op),
    /// An instruction of GLSL.std.450.
    Glsl(u32),
    /// An index into [`features::ALL`].
    Feature(usize),
    /// A version of SPIR-V 1.
    Minor(u8),
}

impl Item {
    /// Without `Op`.
    pub fn opcodes() -> Vec<(String, Self)> {
        let core = INSTRUCTION_TABLE.iter();
        let core = core.map(|row| (format!("{:?}", row.opcode), Self::Opcode(row.opcode)));
        let glsl = (0..NUMBER_LIMIT).filter_map(GlslStd450Op::from_u32);
        core.chain(glsl.map(|it| (format!("{it:?}"), Self::Glsl(it as u32))))
            .collect()
    }

    pub fn capabilities() -> Vec<(String, Self)> {
        let all = (0..NUMBER_LIMIT).filter_map(Capability::from_u32);
        all.map(|it| (format!("{it:?}"), Self::Capability(it as u32)))
            .collect()
    }

    pub fn features() -> Vec<(String, Self)> {
        let all = features::ALL.iter().enumerate();
        all.map(|(index, it)| (it.name.to_owned(), Self::Feature(index)))
            .collect()
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Capability(number) => match Capability::from_u32(number) {
                Some(capability) => write!(f, "capability {capability:?}"),
                None => write!(f, "capability {number}"),
            },
            Self::Opcode(opcode) => write!(f, "Op{opcode:?}"),
            Self::Glsl(number) => match GlslStd450Op::from_u32(number) {
                Some(instruction) => write!(f, "GLSL.std.450 {instruction:?}"),
                None => write!(f, "GLSL.std.450 {number}"),
            },
            Self::Minor(minor) => write!(f, "SPIR-V 1.{minor}"),
            Self::Feature(index) => f.write_str(features::ALL[index].name),
        }
    }
}
