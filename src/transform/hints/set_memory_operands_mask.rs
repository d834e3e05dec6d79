use crate::ir::Operand;
use crate::ir::spirv::MemoryAccess;
use crate::transform::prelude::*;

/// Adds Volatile to a memory access, or changes its Nontemporal hint. Neither alters the values
/// that are transferred.
impl Transformation for wire::SetMemoryOperandsMask {
    type Site = Mask;

    const SUMMARY: &str = "Makes a memory access volatile, or changes its Nontemporal hint.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let access = cx.described(&self.memory_access_instruction)?;
        let site = Mask::find(cx, access, self.memory_operands_mask_index)?;
        let (old, new) = (
            mask_at(cx, access, site.position),
            MemoryAccess::from_bits_retain(self.memory_operands_mask),
        );
        ensure!(
            (MemoryAccess::NONTEMPORAL | new & MemoryAccess::VOLATILE).contains(old ^ new),
            "only Nontemporal may change, and Volatile be added"
        );
        ensure!(
            !site.unshared.contains(MemoryAccess::MAKE_POINTER_VISIBLE),
            "the first mask would make the target visible"
        );
        let is_physical = matches!(
            cx.ty_of(cx.id_at(access, 1)),
            Type::Pointer {
                storage: StorageClass::PhysicalStorageBuffer,
                ..
            }
        );
        ensure!(
            !(is_physical && site.unshared.contains(MemoryAccess::ALIGNED)),
            "the source would lose its alignment"
        );
        Ok(site)
    }

    fn risk(&self, site: &Mask, _: &Context) -> Option<Risk> {
        let kept = MemoryAccess::from_bits_retain(self.memory_operands_mask)
            | MemoryAccess::NONTEMPORAL
            | MemoryAccess::ALIGNED;
        (!kept.contains(site.unshared)).then_some("the first mask stops applying to the source")
    }

    fn apply(
        &self,
        Mask {
            access, position, ..
        }: Self::Site,
        cx: &mut Context,
    ) {
        while cx.words(access).len() <= position {
            cx.push_operand(access, Operand::Literal(0));
        }
        cx.set_literal(access, position, self.memory_operands_mask);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(
            &[Op::Load, Op::Store, Op::CopyMemory, Op::CopyMemorySized],
            |p, access| {
                let index = u32::from(p.flip() && Mask::find(p, access, 1).is_ok());
                let mut mask = mask_at(p, access, Mask::find(p, access, index).ok()?.position);
                if p.flip() {
                    mask.insert(MemoryAccess::VOLATILE)
                } else {
                    mask.toggle(MemoryAccess::NONTEMPORAL)
                }
                p.apply(Self {
                    memory_access_instruction: p.describe(access),
                    memory_operands_mask: mask.bits(),
                    memory_operands_mask_index: index,
                })
            },
        )
    }
}

/// Where a mask is or will be.
pub struct Mask {
    access: Inst,
    position: usize,
    /// A lone mask on a copy governs both pointers, until a second is added.
    unshared: MemoryAccess,
}

impl Mask {
    fn find(cx: &Context, access: Inst, index: u32) -> Result<Self, Inapplicable> {
        let (position, is_copy) = match cx.opcode(access) {
            Op::Load => (1, false),
            Op::Store => (2, false),
            Op::CopyMemory => (2, true),
            Op::CopyMemorySized => (3, true),
            _ => return Err("it is not a memory access".into()),
        };
        if index == 0 {
            return Ok(Self {
                access,
                position,
                unshared: MemoryAccess::NONE,
            });
        }
        ensure!(
            index == 1 && is_copy && cx.version() >= (1, 4),
            "only a copy has a second mask, from SPIR-V 1.4"
        );
        let first = mask_at(cx, access, position);
        let without_operand =
            MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER;
        let position =
            position + 1 + first.difference(without_operand).bits().count_ones() as usize;
        let is_added = position >= cx.words(access).len();
        Ok(Self {
            access,
            position,
            unshared: if is_added { first } else { MemoryAccess::NONE },
        })
    }
}

fn mask_at(cx: &Context, access: Inst, position: usize) -> MemoryAccess {
    MemoryAccess::from_bits_retain(cx.word_at(access, position))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, at};

    fn copy(masks: &str) -> crate::transform::fixture::Parts {
        Fixture::with_main(&format!(
            "%30 = OpVariable %16 Function %31 = OpVariable %16 Function
            OpCopyMemory %30 %31 {masks} OpReturn"
        ))
        .version(1, 4)
    }

    fn step(
        memory_operands_mask_index: u32,
        memory_operands_mask: u32,
    ) -> wire::SetMemoryOperandsMask {
        wire::SetMemoryOperandsMask {
            memory_access_instruction: at(20, Op::CopyMemory),
            memory_operands_mask,
            memory_operands_mask_index,
        }
    }

    #[test]
    fn volatile_is_never_cleared() {
        copy("")
            .build()
            .refuses(step(0, 2), "only Nontemporal")
            .applies(step(0, 5))
            .refuses(step(0, 4), "only Nontemporal")
            .applies(step(0, 1))
            .holds("%31 Volatile OpReturn");
    }

    #[test]
    fn a_second_mask_needs_1_4_and_comes_after_the_operands_of_the_first() {
        copy("")
            .version(1, 3)
            .build()
            .refuses(step(1, 4), "second mask");
        copy("")
            .build()
            .applies(step(1, 4))
            .holds("%31 None Nontemporal");
        copy("Aligned 4 None")
            .build()
            .applies(step(1, 1))
            .holds("%31 Aligned 4 Volatile OpReturn");
    }

    #[test]
    fn a_second_mask_takes_the_first_from_the_source() {
        copy("Volatile").build().risks(step(1, 4), "source");
        copy("Volatile").build().applies(step(1, 1));
    }
}
