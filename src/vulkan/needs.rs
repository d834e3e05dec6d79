//! What a module asks of a device: a version, extensions and features.

use ash::vk;

use super::capabilities::of_capability;
use super::feature::{Feature, Need, core_features, features};
use crate::interpret::device::{Pipeline, Stage};
use crate::ir::spirv::ExecutionMode;
use crate::ir::{Capability, Id, Inst, Module, Op, Section, StorageClass, Type};
use crate::judge::providers::Provider;

/// What an instruction needs that no capability shows. The error names what the runner cannot enable.
fn of_instruction(module: &Module, inst: Inst) -> Result<Vec<Need>, &'static str> {
    let opcode = module.opcode(inst);
    if let Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange = opcode {
        return Ok(of_plain_atomic(module, module.id_at(inst, 0)));
    }
    if let Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast = opcode
        && !module.is_constant(module.id_at(inst, 2))
    {
        // Only `VkPhysicalDeviceVulkan12Features` has it, which may not be chained with the rest.
        return Err("subgroupBroadcastDynamicId");
    }
    let of_groups = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    let is_extended = |ty| {
        matches!(
            module.lane_type(ty),
            Type::Int {
                width: 8 | 16 | 64,
                ..
            } | Type::Float { width: 16 }
        )
    };
    let mut types = module
        .id_operands(inst)
        .filter_map(|(_, id)| module.type_of(id));
    Ok(
        match of_groups.contains(&(opcode as u32)) && types.any(is_extended) {
            true => features!(Provider::core(c"VK_KHR_shader_subgroup_extended_types", 2),
            PhysicalDeviceShaderSubgroupExtendedTypesFeatures: shader_subgroup_extended_types),
            false => vec![],
        },
    )
}

/// For an atomic load, store or exchange through `pointer`.
fn of_plain_atomic(module: &Module, pointer: Id) -> Vec<Need> {
    macro_rules! atomics {
        ($field:ident) => {
            features!(Provider::ATOMIC_FLOAT, PhysicalDeviceShaderAtomicFloatFeaturesEXT: $field)
        };
    }
    macro_rules! half_atomics {
        ($field:ident) => {
            [
                vec![Need::Provider(Provider::ATOMIC_FLOAT)],
                features!(Provider::extension(c"VK_EXT_shader_atomic_float2"),
                    PhysicalDeviceShaderAtomicFloat2FeaturesEXT: $field),
            ]
            .concat()
        };
    }
    let Type::Pointer { storage, pointee } = module.ty_of(pointer) else {
        return vec![];
    };
    let Type::Float { width } = module.ty(pointee) else {
        return vec![];
    };
    match (storage, width) {
        (StorageClass::Image, _) => atomics!(shader_image_float32_atomics),
        (StorageClass::Workgroup, 16) => half_atomics!(shader_shared_float16_atomics),
        (StorageClass::Workgroup, 32) => atomics!(shader_shared_float32_atomics),
        (StorageClass::Workgroup, _) => atomics!(shader_shared_float64_atomics),
        (_, 16) => half_atomics!(shader_buffer_float16_atomics),
        (_, 32) => atomics!(shader_buffer_float32_atomics),
        _ => atomics!(shader_buffer_float64_atomics),
    }
}

/// What is enabled wherever the device has it.
pub fn if_present() -> Vec<Need> {
    [
        // A device that offers it may not be opened without it.
        vec![Need::Provider(Provider::extension(c"VK_KHR_portability_subset"))],
        // A module can rely on these without a capability or an instruction to show it.
        core_features!(shader_uniform_buffer_array_dynamic_indexing, shader_storage_buffer_array_dynamic_indexing),
        core_features!(shader_sampled_image_array_dynamic_indexing, shader_storage_image_array_dynamic_indexing),
        core_features!(vertex_pipeline_stores_and_atomics, fragment_stores_and_atomics),
        // Every version of the specification then makes it harmless to miss an image.
        features!(Provider::core(c"VK_EXT_image_robustness", 3), PhysicalDeviceImageRobustnessFeatures: robust_image_access),
        features!(Provider::core(c"VK_EXT_scalar_block_layout", 2),
            PhysicalDeviceScalarBlockLayoutFeatures: scalar_block_layout),
        features!(Provider::core(c"VK_KHR_uniform_buffer_standard_layout", 2),
            PhysicalDeviceUniformBufferStandardLayoutFeatures: uniform_buffer_standard_layout),
        features!(Provider::TERMINATE, PhysicalDeviceShaderTerminateInvocationFeatures: shader_terminate_invocation),
    ]
    .concat()
}

pub fn all_capabilities() -> impl Iterator<Item = Capability> {
    const LAST_CAPABILITY: u32 = 7000;
    (0..=LAST_CAPABILITY).filter_map(Capability::from_u32)
}

/// What the capabilities need that came with some version of Vulkan. A device is opened with as
/// many as it has, so that it can stay open for the next module.
pub fn usual() -> impl Iterator<Item = Vec<Need>> {
    // Without its device scope, this would forbid that scope to every module.
    let harmless = all_capabilities().filter(|&it| it != Capability::VulkanMemoryModel);
    let is_core =
        |need: &Need| matches!(need, Need::Feature(it) if it.provider.core_since.is_some());
    harmless
        .filter_map(of_capability)
        .filter(move |it| it.iter().all(is_core))
}

/// What a pipeline needs for its stage.
pub fn of_stage(pipeline: &Pipeline) -> Vec<Need> {
    let writes = pipeline
        .bindings
        .values()
        .any(|it| it.descriptor.is_writable());
    match &pipeline.stage {
        Stage::Graphics(it) if it.fragment.is_none() => {
            core_features!(vertex_pipeline_stores_and_atomics)
        }
        Stage::Graphics(_) if writes => core_features!(fragment_stores_and_atomics),
        Stage::Graphics(_) | Stage::Compute { .. } => vec![],
    }
}

/// For the extensions that have a feature but no capability.
fn of_extensions(module: &Module) -> Vec<Need> {
    let mut needs = Vec::new();
    if module.has_extension("SPV_KHR_maximal_reconvergence") {
        needs.extend(features!(Provider::MAXIMAL,
            PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR: shader_maximal_reconvergence));
    }
    if module.has_extension("SPV_KHR_relaxed_extended_instruction") {
        // It is newer than `ash`.
        needs.push(Need::Feature(Feature {
            path: "shader_relaxed_extended_instruction",
            provider: Provider::FORWARD_REFERENCES,
            structure: vk::StructureType::from_raw(1_000_558_000),
            index: 0,
        }));
    }
    needs
}

/// The error names the first thing that the runner cannot enable.
pub fn of_module(module: &Module) -> Result<Vec<Need>, String> {
    let unknown = |what: String| format!("the Vulkan runner cannot enable {what}");
    let mut needs = of_extensions(module);
    for provider in Provider::all_of(module) {
        needs.push(Need::Provider(provider.map_err(unknown)?));
    }
    for inst in module.section(Section::Capabilities) {
        let number = module.word_at(inst, 0);
        let capability = Capability::from_u32(number);
        let name = || capability.map_or(number.to_string(), |it| format!("{it:?}"));
        let found = capability.and_then(of_capability);
        needs.extend(found.ok_or_else(|| unknown(format!("the capability {}", name())))?);
    }
    for inst in module.functions().flat_map(|it| module.instructions(it)) {
        needs.extend(of_instruction(module, inst).map_err(|it| unknown(it.into()))?);
    }
    if module
        .execution_modes(ExecutionMode::LocalSizeId)
        .next()
        .is_some()
    {
        needs.extend(features!(Provider::core(c"VK_KHR_maintenance4", 3), PhysicalDeviceMaintenance4Features: maintenance4));
    }
    for mode in [
        ExecutionMode::SignedZeroInfNanPreserve,
        ExecutionMode::DenormPreserve,
    ] {
        let widths = module.execution_modes(mode).map(|it| module.word_at(it, 2));
        needs.extend(widths.map(|width| Need::FloatControl(mode, width)));
    }
    let initialises_workgroup = |inst| {
        module.opcode(inst) == Op::Variable
            && matches!(module.words(inst), &[class, _] if class == StorageClass::Workgroup as u32)
    };
    if module.globals().any(initialises_workgroup) {
        needs.extend(features!(Provider::core(c"VK_KHR_zero_initialize_workgroup_memory", 3),
            PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures: shader_zero_initialize_workgroup_memory));
    }
    Ok(needs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Corpus;
    use crate::module::validate::assemble;

    #[test]
    fn a_feature_has_its_place_and_name_in_vulkan() {
        let find = |capability| match of_capability(capability).unwrap()[..] {
            [Need::Feature(it)] => (it.name(), it.index),
            _ => panic!("{capability:?} is not one feature"),
        };
        assert_eq!(find(Capability::Float64), ("shaderFloat64".into(), 39));
        assert_eq!(find(Capability::Int8), ("shaderInt8".into(), 1));
        assert_eq!(
            find(Capability::StorageBuffer8BitAccess),
            ("storageBuffer8BitAccess".into(), 0)
        );
    }

    /// The features and extensions that a function with this body needs beyond Vulkan 1.1.
    fn names(imports: &str, body: &str) -> Result<String, String> {
        let text = format!(
            "OpCapability Shader {imports} OpMemoryModel Logical GLSL450
            %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
            %half = OpTypeFloat 16 %float = OpTypeFloat 32 %double = OpTypeFloat 64
            %0 = OpConstant %uint 0 %3 = OpConstant %uint 3 %some_half = OpUndef %half
            %D = OpTypePointer StorageBuffer %double %in_buffer = OpVariable %D StorageBuffer
            %F = OpTypePointer Workgroup %float %shared = OpVariable %F Workgroup
            %U = OpTypePointer Workgroup %uint %counter = OpVariable %U Workgroup
            %main = OpFunction %void None %action %entry = OpLabel {body} OpReturn OpFunctionEnd"
        );
        let module = Module::from_words(&assemble(&text, (1, 3)).unwrap()).unwrap();
        let names = of_module(&module)?
            .into_iter()
            .filter_map(|need| match need {
                Need::Feature(feature) => Some(feature.name()),
                Need::Provider(provider) if provider == Provider::VULKAN_1_1 => None,
                Need::Subgroup(_) | Need::FloatControl(..) => None,
                Need::Provider(provider) => Some(provider.name.to_string_lossy().into()),
            });
        Ok(Vec::from_iter(names).join(" "))
    }

    #[test]
    fn an_import_needs_its_extension_though_none_is_declared() {
        let of_import = |set| names(&format!("%set = OpExtInstImport \"{set}\""), "");
        assert_eq!(of_import("GLSL.std.450").unwrap(), "");
        assert_eq!(
            of_import("SPV_AMD_shader_trinary_minmax").unwrap(),
            "VK_AMD_shader_trinary_minmax"
        );
        assert_eq!(
            of_import("OpenCL.std").unwrap_err(),
            "the Vulkan runner cannot enable OpenCL.std"
        );
    }

    #[test]
    fn an_instruction_needs_features_that_no_capability_shows() {
        for (body, needed) in [
            ("%x = OpAtomicLoad %uint %counter %3 %0", ""),
            (
                "%x = OpAtomicLoad %float %shared %3 %0",
                "shaderSharedFloat32Atomics",
            ),
            (
                "%x = OpAtomicLoad %double %in_buffer %3 %0",
                "shaderBufferFloat64Atomics",
            ),
            ("%x = OpGroupNonUniformBroadcast %uint %3 %3 %0", ""),
            (
                "%x = OpGroupNonUniformBroadcast %half %3 %some_half %0",
                "shaderSubgroupExtendedTypes",
            ),
        ] {
            assert_eq!(names("", body).unwrap(), needed, "{body}");
        }
        let computed = "%id = OpIAdd %uint %0 %0 %x = OpGroupNonUniformBroadcast %uint %3 %3 %id";
        assert!(
            names("", computed)
                .unwrap_err()
                .ends_with("subgroupBroadcastDynamicId")
        );
    }

    #[test]
    fn the_runner_knows_what_the_shaders_of_the_corpus_need() {
        for (name, shader) in Corpus::built_in().iter() {
            use crate::ir::ExecutionModel::{Fragment, GLCompute, Vertex};
            let mut models = shader.module().entry_points().map(|it| it.model);
            if models.any(|it| matches!(it, Some(GLCompute | Vertex | Fragment))) {
                assert_eq!(of_module(shader.module()).err(), None, "{name}");
            }
        }
    }
}
