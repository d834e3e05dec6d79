use crate::transform::prelude::*;

const SAMPLES: &[Op] = &[
    Op::ImageSampleImplicitLod,
    Op::ImageSampleExplicitLod,
    Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod,
    Op::ImageSampleProjImplicitLod,
    Op::ImageSampleProjExplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod,
    Op::ImageSparseSampleImplicitLod,
    Op::ImageSparseSampleExplicitLod,
    Op::ImageSparseSampleDrefImplicitLod,
    Op::ImageSparseSampleDrefExplicitLod,
    Op::ImageSampleFootprintNV,
];

const MOST_LANES: u32 = 4;

/// Replaces a sample's coordinate by a vector that an `OpCompositeConstruct` starts with it.
/// Sampling ignores the components after those that the image needs.
impl Transformation for wire::AddImageSampleUnusedComponents {
    type Site = Use;

    const SUMMARY: &str = "Gives an image sample a longer coordinate than it needs.";
    const FOLLOW_UPS: &[Kind] = &[Kind::ReplaceIrrelevantId];

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Use, Inapplicable> {
        let at = short_coordinate(cx, cx.described(&self.instruction_descriptor)?)?;
        let (wider, _) = cx.local(self.coordinate_with_unused_components_id)?;
        ensure!(
            cx.opcode(wider) == Op::CompositeConstruct && cx.id_at(wider, 0) == cx.id_used(at),
            "the vector is not built from the coordinate"
        );
        let ty = cx.value_at_use(self.coordinate_with_unused_components_id, at)?;
        ensure!(
            matches!(cx.ty(ty), Type::Vector { count, .. } if count <= MOST_LANES),
            "the new coordinate is not a vector of at most four"
        );
        Ok(at)
    }

    fn risk(&self, &at: &Use, cx: &Context) -> Option<Risk> {
        let wider = Id(self.coordinate_with_unused_components_id);
        let may_differ =
            cx.is_irrelevant(wider) || cx.has_decoration(wider, Decoration::RelaxedPrecision);
        (may_differ && !cx.is_never_read(at))
            .then_some("the new coordinate is irrelevant or has relaxed precision")
    }

    fn apply(&self, at: Use, cx: &mut Context) {
        let wider = Id(self.coordinate_with_unused_components_id);
        cx.set_id(at.inst, at.position, wider);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(SAMPLES, |p, sample| {
            let coordinate = p.id_used(short_coordinate(p, sample).ok()?);
            let (scalar, lanes) = p.lanes(p.value_before(coordinate, sample).ok()?);
            let extra = p.between(1, MOST_LANES - lanes);
            let composite_type_id = p.vector_type(scalar, lanes + extra)?.0;
            let (padding_type, times) = match extra > 1 && p.flip() {
                true => (p.vector_type(scalar, extra)?, 1),
                false => (scalar, extra as usize),
            };
            let mut component = vec![coordinate.0];
            component.resize(1 + times, p.zero(padding_type, Relevance::Irrelevant)?.0);
            let instruction_to_insert_before = p.describe(sample);
            let wider = p.declare(|fresh_id| wire::CompositeConstruct {
                composite_type_id,
                component,
                instruction_to_insert_before,
                fresh_id,
            })?;
            p.apply(Self {
                coordinate_with_unused_components_id: wider.0,
                instruction_descriptor: p.describe(sample),
            })
        })
    }
}

fn short_coordinate(cx: &Context, inst: Inst) -> Result<Use, Inapplicable> {
    let at = Use { inst, position: 1 };
    ensure!(
        SAMPLES.contains(&cx.opcode(inst)),
        "the instruction is not a sample"
    );
    ensure!(cx.is_shader(), "OpenCL fixes the size of a coordinate");
    let ty = cx.type_of(cx.id_used(at)).unwrap_or_default();
    ensure!(
        cx.lanes(ty).1 < MOST_LANES,
        "the coordinate has no room left"
    );
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, at};

    fn widen(id: u32) -> wire::AddImageSampleUnusedComponents {
        wire::AddImageSampleUnusedComponents {
            coordinate_with_unused_components_id: id,
            instruction_descriptor: at(20, Op::ImageSampleImplicitLod),
        }
    }

    fn fixture() -> Fixture {
        Fixture::with_main(
            "%30 = OpLoad %44 %46
             %31 = OpCompositeConstruct %41 %42 %14 %15
             %32 = OpCompositeConstruct %41 %14 %42 %15
             %33 = OpCompositeConstruct %41 %42 %42
             %34 = OpImageSampleImplicitLod %41 %30 %42
             %35 = OpCompositeConstruct %41 %42 %42
             OpReturn",
        )
        .fragment()
        .annotations(
            "OpDecorate %46 DescriptorSet 0 OpDecorate %46 Binding 0
             OpDecorate %33 RelaxedPrecision",
        )
        .globals(
            "%40 = OpTypeVector %7 2 %41 = OpTypeVector %7 4 %42 = OpConstantNull %40
             %43 = OpTypeImage %7 2D 0 0 0 1 Unknown %44 = OpTypeSampledImage %43
             %45 = OpTypePointer UniformConstant %44 %46 = OpVariable %45 UniformConstant",
        )
        .build()
    }

    #[test]
    fn takes_an_earlier_vector_that_starts_with_the_coordinate() {
        fixture()
            .refuses(widen(32), "not built from the coordinate")
            .refuses(widen(35), "not available")
            .applies(widen(31))
            .holds("%34 = OpImageSampleImplicitLod %41 %30 %31")
            .refuses(widen(31), "no room");
    }

    #[test]
    fn a_less_precise_coordinate_is_risky() {
        fixture().risks(widen(33), "relaxed precision");
    }
}
