//! Finds the physical devices, and asks what they can do.

use std::ffi::CStr;
use std::rc::Rc;

use ash::vk;

use super::call_error::failed;
use super::feature_block::FeatureBlock;
use crate::vulkan::feature::Feature;

pub(super) struct Instance {
    pub calls: ash::Instance,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

impl Instance {
    fn new() -> Result<Self, String> {
        // SAFETY: this runs the initialisers of the system's Vulkan loader, which we must trust.
        let entry = unsafe { ash::Entry::load() }.map_err(|it| it.to_string())?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"spirv-morph")
            .api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // Without it a loader hides the drivers that are layered on another API, such as MoltenVK.
        let portability = ash::khr::portability_enumeration::NAME;
        let names = [portability.as_ptr()];
        // SAFETY: it names no layer.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
        if lists(&offered.unwrap_or_default(), portability) {
            info = info
                .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
                .enabled_extension_names(&names);
        }
        // SAFETY: `info` is complete, and `entry` is kept for as long as the instance.
        let calls = unsafe { entry.create_instance(&info, None) };
        let calls = calls.map_err(|it| failed("vkCreateInstance")(it).to_string())?;
        Ok(Self {
            calls,
            _entry: entry,
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device borrows an adapter that shares this, so none is left.
        unsafe { self.calls.destroy_instance(None) }
    }
}

pub struct Adapter {
    pub(super) instance: Rc<Instance>,
    pub(super) handle: vk::PhysicalDevice,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    extensions: Vec<vk::ExtensionProperties>,
    pub name: String,
    /// Empty before Vulkan 1.2.
    pub driver: String,
    /// Whether its queue takes graphics too.
    pub draws: bool,
    /// Of Vulkan 1: at least 1, and at most what the instance asked for.
    pub minor_version: u32,
    pub limits: vk::PhysicalDeviceLimits,
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    /// All false before Vulkan 1.2.
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
}

impl Adapter {
    /// The devices that compute and have Vulkan 1.1, in the loader's order, or why there is none.
    pub fn all() -> Result<Vec<Self>, String> {
        let instance = Rc::new(Instance::new()?);
        // SAFETY: the instance is alive.
        let handles = unsafe { instance.calls.enumerate_physical_devices() };
        let handles = handles.map_err(|it| failed("vkEnumeratePhysicalDevices")(it).to_string())?;
        match Vec::from_iter(
            handles
                .into_iter()
                .filter_map(|it| Self::new(&instance, it)),
        ) {
            all if all.is_empty() => Err("none has Vulkan 1.1 and a compute queue".into()),
            all => Ok(all),
        }
    }

    fn new(instance: &Rc<Instance>, handle: vk::PhysicalDevice) -> Option<Self> {
        let calls = &instance.calls;
        // SAFETY: the handle is of this instance.
        let (properties, families) = unsafe {
            (
                calls.get_physical_device_properties(handle),
                calls.get_physical_device_queue_family_properties(handle),
            )
        };
        let family_with = |flags| {
            families
                .iter()
                .position(|it| it.queue_flags.contains(flags))
        };
        let drawing = family_with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
        let family = drawing.or(family_with(vk::QueueFlags::COMPUTE));
        let family = family.filter(|_| properties.api_version >= vk::API_VERSION_1_1)?;

        let minor_version = vk::api_version_minor(properties.api_version).min(3);
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut float_controls = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup);
        if minor_version >= 2 {
            chain = chain.push_next(&mut driver).push_next(&mut float_controls);
        }
        // SAFETY: the handle is of this instance, and its version has each structure in the chain.
        let (memory, extensions) = unsafe {
            calls.get_physical_device_properties2(handle, &mut chain);
            (
                calls.get_physical_device_memory_properties(handle),
                calls.enumerate_device_extension_properties(handle),
            )
        };
        let names = [
            properties.device_name_as_c_str(),
            driver.driver_info_as_c_str(),
        ];
        let names = names.into_iter().flatten().filter(|it| !it.is_empty());
        let driver_name = match driver.driver_id {
            // Its makers call it so, though it calls itself llvmpipe.
            vk::DriverId::MESA_LLVMPIPE => c"lavapipe",
            _ => driver.driver_name_as_c_str().unwrap_or_default(),
        };
        Some(Self {
            instance: instance.clone(),
            driver: driver_name.to_string_lossy().into(),
            draws: drawing.is_some(),
            handle,
            queue_family: family as u32,
            memory,
            extensions: extensions.unwrap_or_default(),
            name: Vec::from_iter(names.map(CStr::to_string_lossy)).join(", "),
            minor_version,
            limits: properties.limits,
            subgroups: vk::PhysicalDeviceSubgroupProperties {
                p_next: std::ptr::null_mut(),
                ..subgroup
            },
            float_controls: vk::PhysicalDeviceFloatControlsProperties {
                p_next: std::ptr::null_mut(),
                ..float_controls
            },
        })
    }

    pub fn subgroup_size(&self) -> u32 {
        self.subgroups.subgroup_size
    }

    pub fn has_subgroups_in(
        &self,
        stage: vk::ShaderStageFlags,
        operations: vk::SubgroupFeatureFlags,
    ) -> bool {
        let it = &self.subgroups;
        let lacks_quads =
            stage == vk::ShaderStageFlags::VERTEX && it.quad_operations_in_all_stages == vk::FALSE;
        it.supported_stages.contains(stage)
            && it.supported_operations.contains(operations)
            && !(lacks_quads && operations.contains(vk::SubgroupFeatureFlags::QUAD))
    }

    pub fn format_features(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the handle is of this instance, and every format here is of Vulkan 1.0.
        unsafe {
            self.instance
                .calls
                .get_physical_device_format_properties(self.handle, format)
        }
    }

    /// None if it cannot make such an image in any size.
    pub fn image_limits(&self, info: &vk::ImageCreateInfo) -> Option<vk::ImageFormatProperties> {
        let vk::ImageCreateInfo {
            format,
            image_type,
            tiling,
            usage,
            flags,
            ..
        } = *info;
        let calls = &self.instance.calls;
        // SAFETY: the handle is of this instance, and there is some usage.
        unsafe {
            calls.get_physical_device_image_format_properties(
                self.handle,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        }
        .ok()
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        lists(&self.extensions, name)
    }

    pub fn has_feature(&self, feature: Feature) -> bool {
        let mut block = FeatureBlock::new(feature.structure);
        let mut head = vk::PhysicalDeviceFeatures2 {
            p_next: (&raw mut block).cast(),
            ..Default::default()
        };
        let head = match feature.structure {
            vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 => head.p_next.cast(),
            _ => &raw mut head,
        };
        let query = self.instance.calls.fp_v1_1().get_physical_device_features2;
        // SAFETY: the device has Vulkan 1.1, and `block` has the layout of any structure of
        // features and room for it. A driver skips a structure that it does not know.
        unsafe { query(self.handle, head) };
        block.flags.get(feature.index) == Some(&vk::TRUE)
    }
}

fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    let mut names = extensions.iter().map(|it| it.extension_name_as_c_str());
    names.any(|it| it == Ok(name))
}
