//! What a script asks of the device.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::ir::{Capability, Module, Section};
use crate::judge::providers::Provider;

/// The minor version of Vulkan 1 that has in its core all that it can of what a module declares.
pub fn minor_version(module: &Module) -> u32 {
    let declared = Provider::all_of(module).flatten();
    let of_features = capabilities(module).filter_map(|it| Some(features(it)?.0));
    let versions = declared.chain(of_features).filter_map(|it| it.core_since);
    versions.fold(1, u32::max)
}

/// `wanted` are the features that its pipelines need besides.
pub fn write(out: &mut String, module: &Module, mut wanted: BTreeSet<&str>) -> fmt::Result {
    let mut extensions = BTreeSet::new();
    let mut left_out = Vec::new();
    for provider in Provider::all_of(module) {
        match provider {
            Ok(provider) => {
                extensions.extend(provider.core_since.is_none().then_some(provider.name))
            }
            Err(name) => left_out.push(name.escape_debug().to_string()),
        }
    }
    for capability in capabilities(module) {
        match features(capability) {
            Some((_, names)) => wanted.extend(names),
            None => left_out.push(format!("{capability:?}")),
        }
    }
    if !left_out.is_empty() {
        writeln!(
            out,
            "# Nothing is requested of the device for: {}",
            left_out.join(", ")
        )?;
    }
    // Amber reaches the features of later structures only through this.
    if wanted.iter().any(|it| it.contains('.')) {
        writeln!(
            out,
            "INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2"
        )?;
    }
    for name in extensions {
        writeln!(out, "DEVICE_EXTENSION {}", name.to_string_lossy())?;
    }
    wanted
        .iter()
        .try_for_each(|name| writeln!(out, "DEVICE_FEATURE {name}"))
}

fn capabilities(module: &Module) -> impl Iterator<Item = Capability> + '_ {
    let declared = module.section(Section::Capabilities);
    declared.filter_map(|inst| Capability::from_u32(module.word_at(inst, 0)))
}

/// In Amber's spelling. It refuses a script that names a feature that it does not know.
fn features(capability: Capability) -> Option<(Provider, &'static [&'static str])> {
    use Capability::*;
    const CORE: Provider = Provider::VULKAN_1_1;
    const BUFFER_8: &str = "Storage8BitFeatures.storageBuffer8BitAccess";
    const BUFFER_16: &str = "Storage16BitFeatures.storageBuffer16BitAccess";
    const POINTERS: &str = "VariablePointerFeatures.variablePointersStorageBuffer";
    const MEMORY_MODEL: &str = "VulkanMemoryModelFeatures.vulkanMemoryModel";
    Some(match capability {
        Matrix
        | Shader
        | ImageQuery
        | DerivativeControl
        | Sampled1D
        | Image1D
        | SampledBuffer
        | ImageBuffer
        | StorageImageExtendedFormats => (CORE, &[]),
        ClipDistance => (CORE, &["shaderClipDistance"]),
        CullDistance => (CORE, &["shaderCullDistance"]),
        Geometry => (CORE, &["geometryShader"]),
        SampleRateShading | InterpolationFunction => (CORE, &["sampleRateShading"]),
        ImageGatherExtended => (CORE, &["shaderImageGatherExtended"]),
        MinLod => (CORE, &["shaderResourceMinLod"]),
        SparseResidency => (CORE, &["shaderResourceResidency"]),
        StorageImageReadWithoutFormat => (CORE, &["shaderStorageImageReadWithoutFormat"]),
        StorageImageWriteWithoutFormat => (CORE, &["shaderStorageImageWriteWithoutFormat"]),
        SampledImageArrayDynamicIndexing => (CORE, &["shaderSampledImageArrayDynamicIndexing"]),
        StorageImageArrayDynamicIndexing => (CORE, &["shaderStorageImageArrayDynamicIndexing"]),
        StorageInputOutput16 => (CORE, &["Storage16BitFeatures.storageInputOutput16"]),
        Float64 => (CORE, &["shaderFloat64"]),
        Int64 => (CORE, &["shaderInt64"]),
        Int16 => (CORE, &["shaderInt16"]),
        UniformBufferArrayDynamicIndexing => (CORE, &["shaderUniformBufferArrayDynamicIndexing"]),
        StorageBufferArrayDynamicIndexing => (CORE, &["shaderStorageBufferArrayDynamicIndexing"]),
        Float16 => (
            Provider::FLOAT16_INT8,
            &["Float16Int8Features.shaderFloat16"],
        ),
        Int8 => (Provider::FLOAT16_INT8, &["Float16Int8Features.shaderInt8"]),
        StorageBuffer16BitAccess => (CORE, &[BUFFER_16]),
        UniformAndStorageBuffer16BitAccess => (
            CORE,
            &[
                BUFFER_16,
                "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
            ],
        ),
        StoragePushConstant16 => (CORE, &["Storage16BitFeatures.storagePushConstant16"]),
        StorageBuffer8BitAccess => (Provider::STORAGE_8, &[BUFFER_8]),
        UniformAndStorageBuffer8BitAccess => (
            Provider::STORAGE_8,
            &[
                BUFFER_8,
                "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess",
            ],
        ),
        StoragePushConstant8 => (
            Provider::STORAGE_8,
            &["Storage8BitFeatures.storagePushConstant8"],
        ),
        VariablePointersStorageBuffer => (CORE, &[POINTERS]),
        VariablePointers => (
            CORE,
            &[POINTERS, "VariablePointerFeatures.variablePointers"],
        ),
        VulkanMemoryModel => (Provider::MEMORY_MODEL, &[MEMORY_MODEL]),
        VulkanMemoryModelDeviceScope => (
            Provider::MEMORY_MODEL,
            &[
                MEMORY_MODEL,
                "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
            ],
        ),
        _ => return None,
    })
}
