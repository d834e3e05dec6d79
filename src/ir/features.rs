//! What a module may use: its version, capabilities, extensions and instruction sets.

use rspirv::dr;

use super::{Capability, Id, Inst, Module, Op, Section};

/// A SPIR-V version: major, then minor.
pub type Version = (u8, u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtendedSet {
    Glsl,
    OpenCl,
    DebugInfo,
    OpenClDebugInfo,
    ShaderDebugInfo,
    /// Any other set whose instructions may be dropped.
    NonSemantic,
    Other,
}

impl ExtendedSet {
    fn named(name: &str) -> Self {
        match name {
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.std" => Self::OpenCl,
            "DebugInfo" => Self::DebugInfo,
            "OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Other,
        }
    }

    #[inline]
    pub fn is_debug_info(self) -> bool {
        matches!(
            self,
            Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo
        )
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Features {
    /// Declared or implied.
    capabilities: Vec<Capability>,
    /// A bit for each of those with a small number.
    small: u128,
    sets: Vec<(Id, ExtendedSet)>,
}

impl Module {
    #[inline]
    pub fn version(&self) -> Version {
        let [_, minor, major, _] = self.header.version.to_le_bytes();
        (major, minor)
    }

    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        match self.features.small.checked_shr(capability as u32) {
            Some(bits) => bits & 1 == 1,
            None => self.features.capabilities.contains(&capability),
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.section(Section::Extensions)
            .any(|inst| self.string_bytes(inst, 0).eq(name.bytes()))
    }

    /// The set that an `OpExtInstImport` names.
    pub fn extended_set(&self, import: Id) -> ExtendedSet {
        let found = self.features.sets.iter().find(|(id, _)| *id == import);
        found.map_or(ExtendedSet::Other, |&(_, set)| set)
    }

    /// The set and number of an extended instruction.
    #[inline]
    pub fn extended(&self, inst: Inst) -> Option<(ExtendedSet, u32)> {
        matches!(
            self.opcode(inst),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
        )
        .then(|| {
            (
                self.extended_set(self.id_at(inst, 0)),
                self.word_at(inst, 1),
            )
        })
    }

    pub fn is_debug_info(&self, inst: Inst) -> bool {
        self.extended(inst)
            .is_some_and(|(set, _)| set.is_debug_info())
    }

    fn string_bytes(&self, inst: Inst, position: usize) -> impl Iterator<Item = u8> + '_ {
        let words = self.words(inst).iter().skip(position);
        words
            .flat_map(|word| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
    }

    pub fn string_at(&self, inst: Inst, position: usize) -> String {
        String::from_utf8_lossy(&Vec::from_iter(self.string_bytes(inst, position))).into_owned()
    }

    pub fn note_feature(&mut self, inst: Inst) {
        match (self.opcode(inst), self.result(inst)) {
            (Op::Capability, _) => {
                let mut pending = Vec::from_iter(Capability::from_u32(self.word_at(inst, 0)));
                while let Some(capability) = pending.pop() {
                    if !self.has_capability(capability) {
                        self.features.capabilities.push(capability);
                        self.features.small |= 1u128.checked_shl(capability as u32).unwrap_or(0);
                        pending.extend(dr::Operand::from(capability).required_capabilities());
                    }
                }
            }
            (Op::ExtInstImport, Some(id)) => {
                let set = ExtendedSet::named(&self.string_at(inst, 0));
                self.features.sets.push((id, set));
            }
            _ => {}
        }
    }
}
