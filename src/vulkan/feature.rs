//! What can be asked of a device, and what a device is opened with.

use std::ffi::CStr;

use ash::vk;

use crate::ir::spirv::ExecutionMode;
use crate::judge::providers::Provider;

/// A flag in one of the structures that `VkPhysicalDeviceFeatures2` chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    /// Of its field in `ash`.
    pub path: &'static str,
    pub provider: Provider,
    pub structure: vk::StructureType,
    /// Among the flags of the structure.
    pub index: usize,
}

impl Feature {
    /// As Vulkan spells it.
    pub fn name(&self) -> String {
        let field = self.path.rsplit('.').next().unwrap_or(self.path).trim();
        let before = std::iter::once(' ').chain(field.chars());
        let letters = before.zip(field.chars()).filter(|it| it.1 != '_');
        letters
            .map(|(before, it)| {
                if before == '_' {
                    it.to_ascii_uppercase()
                } else {
                    it
                }
            })
            .collect()
    }
}

/// What to open a device with. The adapter has all of it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Enabled {
    pub extensions: Vec<&'static CStr>,
    pub features: Vec<Feature>,
}

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Provider(Provider),
    Feature(Feature),
    Subgroup(vk::SubgroupFeatureFlags),
    /// `SignedZeroInfNanPreserve` or `DenormPreserve`, with the width.
    FloatControl(ExecutionMode, u32),
}

macro_rules! features {
    ($provider:expr, $structure:ident: $($($field:ident).+),+) => {
        vec![$(Need::Feature($crate::vulkan::feature::Feature {
            path: stringify!($($field).+),
            provider: $provider,
            structure: <vk::$structure as vk::TaggedStructure>::STRUCTURE_TYPE,
            index: (std::mem::offset_of!(vk::$structure, $($field).+) - size_of::<vk::BaseOutStructure>())
                / size_of::<vk::Bool32>(),
        })),+]
    };
}

macro_rules! core_features {
    ($($field:ident),+) => { features!(Provider::VULKAN_1_1, PhysicalDeviceFeatures2: $(features.$field),+) };
}

pub(super) use core_features;
pub(super) use features;
