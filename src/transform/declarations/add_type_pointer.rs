use crate::transform::prelude::*;

/// Declares a pointer type, in a storage class that the module may use.
impl Transformation for wire::AddTypePointer {
    type Site = ();

    const SUMMARY: &str = "Declares a pointer type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let pointee = Id(self.base_type_id);
        if cx.ty(pointee) != Type::Void {
            super::check_part(cx, pointee)?;
        }
        let storage = StorageClass::from_u32(self.storage_class).ok_or("no such storage class")?;
        ensure!(
            is_enabled(cx, storage),
            "the module cannot use that storage class"
        );
        cx.vulkan_requires(
            storage != StorageClass::CrossWorkgroup,
            "that storage class is for kernels",
        )?;
        let needs_layout = matches!(
            cx.ty(pointee),
            Type::Array { .. } | Type::RuntimeArray { .. } | Type::Struct { .. }
        );
        ensure!(
            storage != StorageClass::PhysicalStorageBuffer
                || !needs_layout
                || cx.traits(pointee).laid_out && cx.is_decorated(pointee),
            "a physical pointer needs an explicit layout"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let pointer = Instruction::untyped(Op::TypePointer, self.fresh_id);
        cx.add_global(pointer.literal(self.storage_class).id(self.base_type_id));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let base_type_id = p.plain_type()?.0;
        let storage = if p.is_shader() && p.flip() {
            StorageClass::Private
        } else {
            StorageClass::Function
        };
        p.apply(Self {
            fresh_id: p.fresh(),
            storage_class: storage as u32,
            base_type_id,
        })
    }
}

fn is_enabled(cx: &Context, storage: StorageClass) -> bool {
    use StorageClass::*;
    match storage {
        Function | Workgroup | CrossWorkgroup | UniformConstant | Input | Image => true,
        Private | Uniform | Output | PushConstant => cx.is_shader(),
        StorageBuffer if cx.version() >= (1, 3) => cx.is_shader(),
        // Any other is enabled if it is in use.
        _ => cx.globals().any(|inst| {
            cx.opcode(inst) == Op::TypePointer && cx.word_at(inst, 0) == storage as u32
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::{awkward, bare, kernel};

    #[test]
    fn needs_an_enabled_storage_class_and_a_type_of_data() {
        let step = |storage: StorageClass, base_type_id| wire::AddTypePointer {
            fresh_id: 100,
            storage_class: storage as u32,
            base_type_id,
        };
        bare("").refuses(step(StorageClass::StorageBuffer, 2), "storage class");
        kernel().refuses(step(StorageClass::Private, 2), "storage class");
        awkward()
            .globals("%40 = OpTypePointer Output %37")
            .build()
            .refuses(step(StorageClass::RayPayloadKHR, 5), "storage class")
            .refuses(step(StorageClass::CrossWorkgroup, 5), "kernels")
            .refuses(step(StorageClass::Private, 3), "not a type of data")
            .refuses(step(StorageClass::Private, 37), "built-in")
            .refuses(step(StorageClass::Private, 40), "built-in")
            .changes(
                step(StorageClass::Private, 5),
                "+ %100 = OpTypePointer Private %5",
            );
    }
}
