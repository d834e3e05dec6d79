//! The versions and extensions of Vulkan that a module's SPIR-V version, extensions and imports
//! call for. A device is opened with them, and an Amber script asks for them.

use std::ffi::CStr;

use crate::ir::{Module, Section};

/// A version of Vulkan, or an extension to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static CStr,
    /// The minor version of Vulkan 1 from which it need not be named.
    pub core_since: Option<u32>,
}

impl Provider {
    pub const VULKAN_1_1: Self = Self::core(c"Vulkan 1.1", 1);
    pub const STORAGE_8: Self = Self::core(c"VK_KHR_8bit_storage", 2);
    pub const FLOAT16_INT8: Self = Self::core(c"VK_KHR_shader_float16_int8", 2);
    pub const MEMORY_MODEL: Self = Self::core(c"VK_KHR_vulkan_memory_model", 2);
    pub const INDEXING: Self = Self::core(c"VK_EXT_descriptor_indexing", 2);
    pub const ADDRESSES: Self = Self::core(c"VK_KHR_buffer_device_address", 2);
    pub const DOT_PRODUCT: Self = Self::core(c"VK_KHR_shader_integer_dot_product", 3);
    pub const DEMOTE: Self = Self::core(c"VK_EXT_shader_demote_to_helper_invocation", 3);
    pub const TERMINATE: Self = Self::core(c"VK_KHR_shader_terminate_invocation", 3);
    pub const ATOMIC_FLOAT: Self = Self::extension(c"VK_EXT_shader_atomic_float");

    pub const DERIVATIVES: Self = Self::extension(c"VK_KHR_compute_shader_derivatives");
    pub const ROTATE: Self = Self::extension(c"VK_KHR_shader_subgroup_rotate");
    pub const FLOAT_CONTROLS_2: Self = Self::extension(c"VK_KHR_shader_float_controls2");
    pub const EXPECT_ASSUME: Self = Self::extension(c"VK_KHR_shader_expect_assume");
    pub const MAXIMAL: Self = Self::extension(c"VK_KHR_shader_maximal_reconvergence");
    pub const FORWARD_REFERENCES: Self =
        Self::extension(c"VK_KHR_shader_relaxed_extended_instruction");

    pub const fn core(name: &'static CStr, minor_version: u32) -> Self {
        let core_since = Some(minor_version);
        Self { name, core_since }
    }

    pub const fn extension(name: &'static CStr) -> Self {
        let core_since = None;
        Self { name, core_since }
    }

    /// One for the module's version, and one for each extension and import. An error is the name
    /// of one that is not known here.
    pub fn all_of(module: &Module) -> impl Iterator<Item = Result<Self, String>> + '_ {
        let version = match module.version() {
            (1, ..=3) => Self::VULKAN_1_1,
            (1, 4 | 5) => Self::core(c"Vulkan 1.2", 2),
            _ => Self::core(c"Vulkan 1.3", 3),
        };
        // A compiler may import an extension's instructions and not declare the extension.
        let named = module.section(Section::Extensions);
        let named = named.chain(module.section(Section::Imports)).map(|inst| {
            let name = module.string_at(inst, 0);
            Self::of_name(&name).ok_or(name)
        });
        std::iter::once(Ok(version)).chain(named)
    }

    fn of_name(name: &str) -> Option<Self> {
        const NON_SEMANTIC: Provider = Provider::core(c"VK_KHR_shader_non_semantic_info", 3);
        Some(match name {
            "GLSL.std.450"
            | "SPV_KHR_storage_buffer_storage_class"
            | "SPV_KHR_variable_pointers"
            | "SPV_KHR_16bit_storage"
            | "SPV_KHR_shader_draw_parameters"
            | "SPV_KHR_multiview"
            | "SPV_KHR_device_group" => Self::VULKAN_1_1,
            "SPV_KHR_8bit_storage" => Self::STORAGE_8,
            "SPV_KHR_vulkan_memory_model" => Self::MEMORY_MODEL,
            "SPV_EXT_descriptor_indexing" => Self::INDEXING,
            "SPV_KHR_physical_storage_buffer" => Self::ADDRESSES,
            "SPV_KHR_integer_dot_product" => Self::DOT_PRODUCT,
            "SPV_EXT_demote_to_helper_invocation" => Self::DEMOTE,
            "SPV_KHR_terminate_invocation" => Self::TERMINATE,
            "SPV_EXT_shader_atomic_float_add" => Self::ATOMIC_FLOAT,
            "SPV_KHR_float_controls" | "SPV_KHR_no_integer_wrap_decoration" => {
                Self::core(c"VK_KHR_shader_float_controls", 2)
            }
            "SPV_KHR_compute_shader_derivatives" => Self::DERIVATIVES,
            "SPV_KHR_subgroup_rotate" => Self::ROTATE,
            "SPV_KHR_float_controls2" => Self::FLOAT_CONTROLS_2,
            "SPV_KHR_expect_assume" => Self::EXPECT_ASSUME,
            "SPV_KHR_maximal_reconvergence" => Self::MAXIMAL,
            "SPV_KHR_relaxed_extended_instruction" => Self::FORWARD_REFERENCES,
            "SPV_KHR_non_semantic_info" => NON_SEMANTIC,
            _ if name.starts_with("NonSemantic.") => NON_SEMANTIC,
            "SPV_AMD_gcn_shader" => Self::extension(c"VK_AMD_gcn_shader"),
            "SPV_AMD_shader_ballot" => Self::extension(c"VK_AMD_shader_ballot"),
            "SPV_AMD_shader_trinary_minmax" => Self::extension(c"VK_AMD_shader_trinary_minmax"),
            "SPV_GOOGLE_decorate_string" => Self::extension(c"VK_GOOGLE_decorate_string"),
            "SPV_GOOGLE_hlsl_functionality1" => Self::extension(c"VK_GOOGLE_hlsl_functionality1"),
            "SPV_GOOGLE_user_type" => Self::extension(c"VK_GOOGLE_user_type"),
            _ => return None,
        })
    }
}
