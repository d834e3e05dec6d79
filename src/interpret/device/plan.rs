//! The description of a pipeline, of one use of it, and of what that leaves behind.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::format::Format;
use crate::interpret::interface::Slot;
use crate::interpret::picture::Picture;
use crate::interpret::stop::Halt;

/// Of all buffers together, and of all images.
pub const MAX_BYTES: u64 = 1 << 24;
pub const MAX_DESCRIPTORS: u32 = 1024;
/// The room that each attribute has in a vertex.
pub const ATTRIBUTE_BYTES: usize = 16;
/// Each channel of a colour attachment starts so, which is 12345678.0 as a float.
pub const CLEARED: u32 = 0x4B3C_614E;
pub const CLEARED_DEPTH: f32 = 0.987_654_3;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotDispatchable {
    #[error("it is not a compute, vertex or fragment shader")]
    OtherStage,
    #[error("it uses {0}")]
    Uses(&'static str),
    #[error("its buffers, images or interface are too large")]
    TooLarge,
    /// A device may do anything with such a shader, hang included.
    #[error("it {0}")]
    Halts(Halt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub set: u32,
    pub binding: u32,
}

/// All that a pipeline is made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pipeline {
    pub words: Vec<u32>,
    pub entry_point: String,
    pub stage: Stage,
    pub bindings: BTreeMap<Key, Binding>,
    pub push_constant_bytes: u32,
    /// By `SpecId`, the bytes that all its constants have. A boolean takes four. Constants that share
    /// an id and differ are left out, so that each keeps its default.
    pub specialisation: Vec<(u32, Vec<u8>)>,
    /// The ids among those whose values are not the defaults.
    pub varied: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Compute {
        workgroup_size: [u32; 3],
        /// The most shared memory that a device may take for it.
        workgroup_bytes: u64,
    },
    Graphics(Graphics),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Graphics {
    /// In the order in which a vertex holds them.
    pub attributes: Vec<Attribute>,
    /// How many locations leave the vertex shader.
    pub locations: u32,
    /// Without one, the module is the vertex shader, and nothing is rasterised.
    pub fragment: Option<Fragment>,
}

impl Graphics {
    /// Of colour attachments, with the gaps between them.
    pub fn target_count(&self) -> u32 {
        let last = self
            .fragment
            .as_ref()
            .and_then(|it| it.targets.keys().last());
        last.map_or(0, |it| it.saturating_add(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    pub format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fragment {
    /// A vertex shader, called `main`, that passes attributes on to the module's inputs.
    pub feeder: Vec<u32>,
    /// The colour attachments, by location. Each has four channels of 32 bits.
    pub targets: BTreeMap<u32, Format>,
    pub has_depth: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub descriptor: Descriptor,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Descriptor {
    UniformBuffer,
    StorageBuffer,
    Sampler { compares: bool },
    Image(ImageForm),
}

impl Descriptor {
    pub fn is_writable(self) -> bool {
        match self {
            Self::StorageBuffer => true,
            Self::Image(form) => form.role == Role::Storage,
            Self::UniformBuffer | Self::Sampler { .. } => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageForm {
    pub role: Role,
    pub view: View,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub format: Format,
    pub has_atomics: bool,
}

impl ImageForm {
    pub fn samples(self) -> u32 {
        if self.is_multisampled {
            Picture::SAMPLES_ON_DEVICE
        } else {
            1
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Sampled,
    /// With a sampler, which compares if the format is one of depth.
    Combined,
    Storage,
    /// An input attachment, with the index of the first.
    Attachment(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    Line,
    Plane,
    Volume,
    Cube,
    Buffer,
}

/// What one descriptor stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// A buffer is bound with exactly this range, as that gives a runtime array its length. An image
    /// has its levels in order, each packed tightly, layer by layer. A multisampled image or an
    /// input attachment has one texel, which fills it.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub size: [u32; 3],
    /// Each face of a cube counts as one.
    pub layers: u32,
    pub levels: u32,
}

impl Resource {
    pub fn buffer(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            ..Self::default()
        }
    }
}

/// The inputs of one dispatch or draw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispatch {
    /// For each binding but those of samplers.
    pub contents: BTreeMap<Key, Vec<Resource>>,
    #[serde(with = "serde_bytes")]
    pub push_constants: Vec<u8>,
    /// Physical memory, by the interpreter's address for it. Wherever eight aligned bytes of a
    /// buffer, a block or the push constants hold that address, the device's must take its place.
    pub blocks: BTreeMap<u64, ByteBuf>,
    pub work: Work,
    /// Whether a branch, an address or a divisor depends on a value that a device may compute
    /// differently. That the run was defined and ended then says nothing of the device's.
    pub may_be_undefined: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    Workgroups { first: [u32; 3], count: [u32; 3] },
    Draw(Drawing),
}

/// One point for a vertex shader, or for a fragment shader one triangle that covers one pixel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawing {
    /// From vertex 0 on.
    #[serde(with = "serde_bytes")]
    pub vertices: Vec<u8>,
    pub first_vertex: u32,
    pub first_instance: u32,
    pub pixel: [u32; 2],
}

impl Drawing {
    /// Of the square framebuffer and viewport. With a power of two, positions are exact.
    pub fn side(&self) -> u32 {
        (self.pixel[0].max(self.pixel[1]) + 1)
            .next_power_of_two()
            .max(2)
    }
}

/// What a device left behind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    /// Of the writable bindings.
    pub contents: BTreeMap<Key, Vec<Resource>>,
    /// By the interpreter's address, each with the device's.
    pub blocks: BTreeMap<u64, (u64, ByteBuf)>,
    /// The pixel in each colour attachment.
    pub targets: BTreeMap<u32, [u32; 4]>,
    pub depth: Option<u32>,
}

/// [`Results`] in terms that do not depend on how one module was rigged.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) results: Results,
    /// Of a vertex shader, each widened to 32 bits or more.
    pub(super) outputs: BTreeMap<Slot, u64>,
    /// The words of a compute shader's census, if it took one.
    pub(super) census: Vec<u32>,
}
