//! What each capability asks of a device.

use ash::vk;

use super::feature::{Need, core_features, features};
use crate::ir::Capability;
use crate::judge::providers::Provider;

macro_rules! indexing {
    ($field:ident) => { features!(Provider::INDEXING, PhysicalDeviceDescriptorIndexingFeatures: $field) };
}

/// None if the runner does not know how to enable it.
pub fn of_capability(capability: Capability) -> Option<Vec<Need>> {
    use Capability::*;
    use vk::SubgroupFeatureFlags as Subgroup;
    Some(match capability {
        Matrix
        | Shader
        | InputAttachment
        | Sampled1D
        | Image1D
        | SampledBuffer
        | ImageBuffer
        | ImageQuery
        | DerivativeControl
        | StorageImageExtendedFormats
        | DeviceGroup => vec![],
        // Their execution modes say what they need.
        SignedZeroInfNanPreserve | DenormPreserve => vec![],
        Float64 => core_features!(shader_float64),
        Int64 => core_features!(shader_int64),
        Int16 => core_features!(shader_int16),
        Geometry => core_features!(geometry_shader),
        Tessellation => core_features!(tessellation_shader),
        ClipDistance => core_features!(shader_clip_distance),
        CullDistance => core_features!(shader_cull_distance),
        SampleRateShading | InterpolationFunction => core_features!(sample_rate_shading),
        ImageGatherExtended => core_features!(shader_image_gather_extended),
        ImageCubeArray | SampledCubeArray => core_features!(image_cube_array),
        StorageImageReadWithoutFormat => core_features!(shader_storage_image_read_without_format),
        StorageImageWriteWithoutFormat => core_features!(shader_storage_image_write_without_format),
        UniformBufferArrayDynamicIndexing => {
            core_features!(shader_uniform_buffer_array_dynamic_indexing)
        }
        StorageBufferArrayDynamicIndexing => {
            core_features!(shader_storage_buffer_array_dynamic_indexing)
        }
        SampledImageArrayDynamicIndexing => {
            core_features!(shader_sampled_image_array_dynamic_indexing)
        }
        StorageImageArrayDynamicIndexing => {
            core_features!(shader_storage_image_array_dynamic_indexing)
        }
        StorageImageMultisample | ImageMSArray => core_features!(shader_storage_image_multisample),
        SparseResidency => core_features!(shader_resource_residency),
        MinLod => core_features!(shader_resource_min_lod),
        MultiView => features!(Provider::VULKAN_1_1, PhysicalDeviceMultiviewFeatures: multiview),
        DrawParameters => {
            features!(Provider::VULKAN_1_1, PhysicalDeviceShaderDrawParametersFeatures: shader_draw_parameters)
        }
        Float16 => {
            features!(Provider::FLOAT16_INT8, PhysicalDeviceShaderFloat16Int8Features: shader_float16)
        }
        Int8 => {
            features!(Provider::FLOAT16_INT8, PhysicalDeviceShaderFloat16Int8Features: shader_int8)
        }
        StorageBuffer16BitAccess => {
            features!(Provider::VULKAN_1_1, PhysicalDevice16BitStorageFeatures: storage_buffer16_bit_access)
        }
        UniformAndStorageBuffer16BitAccess => {
            features!(Provider::VULKAN_1_1, PhysicalDevice16BitStorageFeatures:
            storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access)
        }
        StoragePushConstant16 => {
            features!(Provider::VULKAN_1_1, PhysicalDevice16BitStorageFeatures: storage_push_constant16)
        }
        StorageInputOutput16 => {
            features!(Provider::VULKAN_1_1, PhysicalDevice16BitStorageFeatures: storage_input_output16)
        }
        StorageBuffer8BitAccess => {
            features!(Provider::STORAGE_8, PhysicalDevice8BitStorageFeatures: storage_buffer8_bit_access)
        }
        UniformAndStorageBuffer8BitAccess => {
            features!(Provider::STORAGE_8, PhysicalDevice8BitStorageFeatures:
            storage_buffer8_bit_access, uniform_and_storage_buffer8_bit_access)
        }
        StoragePushConstant8 => {
            features!(Provider::STORAGE_8, PhysicalDevice8BitStorageFeatures: storage_push_constant8)
        }
        VariablePointersStorageBuffer => {
            features!(Provider::VULKAN_1_1, PhysicalDeviceVariablePointersFeatures:
            variable_pointers_storage_buffer)
        }
        VariablePointers => features!(Provider::VULKAN_1_1, PhysicalDeviceVariablePointersFeatures:
            variable_pointers_storage_buffer, variable_pointers),
        VulkanMemoryModel => {
            features!(Provider::MEMORY_MODEL, PhysicalDeviceVulkanMemoryModelFeatures: vulkan_memory_model)
        }
        VulkanMemoryModelDeviceScope => {
            features!(Provider::MEMORY_MODEL, PhysicalDeviceVulkanMemoryModelFeatures:
            vulkan_memory_model, vulkan_memory_model_device_scope)
        }
        Int64Atomics => {
            features!(Provider::core(c"VK_KHR_shader_atomic_int64", 2), PhysicalDeviceShaderAtomicInt64Features:
            shader_buffer_int64_atomics, shader_shared_int64_atomics)
        }
        AtomicFloat32AddEXT => {
            features!(Provider::ATOMIC_FLOAT, PhysicalDeviceShaderAtomicFloatFeaturesEXT:
            shader_buffer_float32_atomic_add, shader_shared_float32_atomic_add)
        }
        AtomicFloat64AddEXT => {
            features!(Provider::ATOMIC_FLOAT, PhysicalDeviceShaderAtomicFloatFeaturesEXT:
            shader_buffer_float64_atomic_add, shader_shared_float64_atomic_add)
        }
        ShaderNonUniform => vec![Need::Provider(Provider::INDEXING)],
        RuntimeDescriptorArray => indexing!(runtime_descriptor_array),
        UniformBufferArrayNonUniformIndexing => {
            indexing!(shader_uniform_buffer_array_non_uniform_indexing)
        }
        StorageBufferArrayNonUniformIndexing => {
            indexing!(shader_storage_buffer_array_non_uniform_indexing)
        }
        SampledImageArrayNonUniformIndexing => {
            indexing!(shader_sampled_image_array_non_uniform_indexing)
        }
        StorageImageArrayNonUniformIndexing => {
            indexing!(shader_storage_image_array_non_uniform_indexing)
        }
        InputAttachmentArrayDynamicIndexing => {
            indexing!(shader_input_attachment_array_dynamic_indexing)
        }
        InputAttachmentArrayNonUniformIndexing => {
            indexing!(shader_input_attachment_array_non_uniform_indexing)
        }
        UniformTexelBufferArrayDynamicIndexing => {
            indexing!(shader_uniform_texel_buffer_array_dynamic_indexing)
        }
        UniformTexelBufferArrayNonUniformIndexing => {
            indexing!(shader_uniform_texel_buffer_array_non_uniform_indexing)
        }
        StorageTexelBufferArrayDynamicIndexing => {
            indexing!(shader_storage_texel_buffer_array_dynamic_indexing)
        }
        StorageTexelBufferArrayNonUniformIndexing => {
            indexing!(shader_storage_texel_buffer_array_non_uniform_indexing)
        }
        // The structure of this extension is that of NVIDIA's.
        ComputeDerivativeGroupQuadsKHR => {
            features!(Provider::DERIVATIVES, PhysicalDeviceComputeShaderDerivativesFeaturesNV: compute_derivative_group_quads)
        }
        ComputeDerivativeGroupLinearKHR => {
            features!(Provider::DERIVATIVES, PhysicalDeviceComputeShaderDerivativesFeaturesNV: compute_derivative_group_linear)
        }
        GroupNonUniformRotateKHR => {
            features!(Provider::ROTATE, PhysicalDeviceShaderSubgroupRotateFeaturesKHR:
            shader_subgroup_rotate, shader_subgroup_rotate_clustered)
        }
        FloatControls2 => {
            features!(Provider::FLOAT_CONTROLS_2, PhysicalDeviceShaderFloatControls2FeaturesKHR: shader_float_controls2)
        }
        ExpectAssumeKHR => {
            features!(Provider::EXPECT_ASSUME, PhysicalDeviceShaderExpectAssumeFeaturesKHR: shader_expect_assume)
        }
        PhysicalStorageBufferAddresses => {
            features!(Provider::ADDRESSES, PhysicalDeviceBufferDeviceAddressFeatures:
            buffer_device_address)
        }
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            features!(Provider::DOT_PRODUCT, PhysicalDeviceShaderIntegerDotProductFeatures: shader_integer_dot_product)
        }
        DemoteToHelperInvocation => {
            features!(Provider::DEMOTE, PhysicalDeviceShaderDemoteToHelperInvocationFeatures:
            shader_demote_to_helper_invocation)
        }
        GroupNonUniform => vec![Need::Subgroup(Subgroup::BASIC)],
        GroupNonUniformVote => vec![Need::Subgroup(Subgroup::VOTE)],
        GroupNonUniformArithmetic => vec![Need::Subgroup(Subgroup::ARITHMETIC)],
        GroupNonUniformBallot => vec![Need::Subgroup(Subgroup::BALLOT)],
        GroupNonUniformShuffle => vec![Need::Subgroup(Subgroup::SHUFFLE)],
        GroupNonUniformShuffleRelative => vec![Need::Subgroup(Subgroup::SHUFFLE_RELATIVE)],
        GroupNonUniformClustered => vec![Need::Subgroup(Subgroup::CLUSTERED)],
        GroupNonUniformQuad => vec![Need::Subgroup(Subgroup::QUAD)],
        _ => return None,
    })
}
