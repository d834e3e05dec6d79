//! A profile, as the synthesiser asks about it.

use super::features;
use super::item::Item;
use super::rules::Rules;
use crate::ir::Capability;
use crate::synthesize::{Allowed, Code, Feature};

impl Allowed for Rules {
    fn code(&self, code: Code) -> bool {
        self.allows(match code {
            Code::Core(opcode) => Item::Opcode(opcode),
            Code::Glsl(function) => Item::Glsl(function as u32),
        })
    }

    fn capability(&self, capability: Capability) -> bool {
        self.allows(Item::Capability(capability as u32))
    }

    fn minor_version(&self, minor: u8) -> bool {
        self.allows(Item::Minor(minor))
    }

    fn feature(&self, feature: Feature) -> bool {
        let name = match feature {
            Feature::SwitchFallThrough => "switch_fall_through",
            Feature::CombinedImageSamplers => "combined_image_samplers",
            Feature::PointerPhis => "pointer_phis",
            Feature::PointerSelects => "pointer_selects",
            Feature::CompositeSelects => "composite_selects",
            Feature::NarrowIntegerConstants => "narrow_integer_constants",
            Feature::WideSwitches => "wide_switches",
            Feature::UnsignedNegations => "unsigned_negations",
            Feature::ComponentDecorations => "component_decorations",
            Feature::InvariantOutputs => "invariant_outputs",
            Feature::WorkgroupCounts => "workgroup_counts",
            Feature::AliasedParameters => "aliased_parameters",
            Feature::PaddedLayouts => "padded_layouts",
        };
        let index = features::ALL.iter().position(|it| it.name == name);
        index.is_some_and(|it| self.allows(Item::Feature(it)))
    }
}
