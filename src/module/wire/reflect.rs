//! Access to messages by field name. Slow, so replay and generation do without it.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};

use super::{Fact, FactSequence, InstructionDescriptor, Transformation, TransformationSequence};

static ALL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    pool(include_bytes!(concat!(
        env!("OUT_DIR"),
        "/wire.descriptors"
    )))
});
/// Most commands read facts and no other JSON, and all the descriptors take long to load.
static OF_FACTS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    pool(include_bytes!(concat!(
        env!("OUT_DIR"),
        "/facts.descriptors"
    )))
});

fn pool(bytes: &[u8]) -> DescriptorPool {
    DescriptorPool::decode(bytes).expect("the build script wrote valid descriptors")
}

/// A generated message that can be viewed through its descriptor.
pub(crate) trait Reflect: Message + Default {
    /// The message's name in its package.
    const NAME: &str;

    fn pool() -> &'static DescriptorPool {
        &ALL
    }

    fn descriptor() -> MessageDescriptor {
        Self::pool()
            .get_message_by_name(&format!("spvtools.fuzz.protobufs.{}", Self::NAME))
            .expect("the name is that of a message in proto/")
    }

    fn to_dynamic(&self) -> DynamicMessage {
        DynamicMessage::decode(Self::descriptor(), self.encode_to_vec().as_slice())
            .expect("the type and the descriptor come from one definition")
    }

    fn from_dynamic(message: &DynamicMessage) -> Self {
        message
            .transcode_to()
            .expect("the type and the descriptor come from one definition")
    }
}

impl Reflect for Transformation {
    const NAME: &str = "Transformation";
}

impl Reflect for TransformationSequence {
    const NAME: &str = "TransformationSequence";
}

impl Reflect for Fact {
    const NAME: &str = "Fact";

    fn pool() -> &'static DescriptorPool {
        &OF_FACTS
    }
}

impl Reflect for FactSequence {
    const NAME: &str = "FactSequence";
}

impl Reflect for InstructionDescriptor {
    const NAME: &str = "InstructionDescriptor";
}
