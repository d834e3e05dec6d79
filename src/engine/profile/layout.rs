//! Whether a buffer has the layout that GLSL gives it when it is told no offsets or strides.

use crate::ir::analysis::AnalysedModule;
use crate::ir::{Decoration, Id, Inst, StorageClass, Type};

/// Deeper types count as padded, which also bounds the work on a module that is not valid.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    alignment: u32,
}

struct Standard<'a> {
    module: &'a AnalysedModule,
    /// Of an array or a struct: 16 in std140, and 1 in std430.
    least_alignment: u32,
}

/// Of a variable: whether it is a uniform buffer that is not std140, or another that is not std430.
pub fn is_padded(module: &AnalysedModule, variable: Inst) -> bool {
    let Type::Pointer {
        storage,
        mut pointee,
    } = module.ty(module.result_type(variable).unwrap_or_default())
    else {
        return false;
    };
    if let Type::Array { element, .. } | Type::RuntimeArray { element } = module.ty(pointee) {
        pointee = element;
    }
    let least_alignment = match storage {
        StorageClass::Uniform if module.has_decoration(pointee, Decoration::Block) => 16,
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => 1,
        _ => return false,
    };
    Standard {
        module,
        least_alignment,
    }
    .extent(pointee, None, 0)
    .is_none()
}

impl Standard<'_> {
    /// None if a decoration within it is not standard. `member` is the innermost that holds it.
    fn extent(&self, ty: Id, member: Option<(Id, u32)>, depth: u32) -> Option<Extent> {
        let module = self.module;
        let inner = |ty, member| (depth < MAX_DEPTH).then(|| self.extent(ty, member, depth + 1))?;
        match module.ty(ty) {
            Type::Int { width, .. } | Type::Float { width } => Some(vector(width / 8, 1)),
            Type::Pointer { .. } => Some(vector(8, 1)),
            Type::Vector { component, count } => Some(vector(inner(component, None)?.size, count)),
            Type::Matrix { column, count } => {
                let ((owner, index), (lane, rows)) = (member?, module.lanes(column));
                let decorations = module.decorations(owner);
                let is_row_major = decorations.iter().any(|it| {
                    (it.member, it.decoration) == (Some(index), Some(Decoration::RowMajor))
                });
                let (lanes, count) = if is_row_major {
                    (count, rows)
                } else {
                    (rows, count)
                };
                let stride =
                    module.member_decoration_value(owner, Some(index), Decoration::MatrixStride);
                self.repeated(vector(inner(lane, None)?.size, lanes), count, stride?)
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let stride = module.decoration_value(ty, Decoration::ArrayStride)?;
                self.repeated(
                    inner(element, member)?,
                    module.part_count(ty).unwrap_or(1),
                    stride,
                )
            }
            Type::Struct { .. } => {
                let (mut end, mut alignment) = (0u32, self.least_alignment);
                for index in 0..module.part_count(ty)? {
                    let part = inner(module.part_type(ty, index)?, Some((ty, index)))?;
                    let offset =
                        module.member_decoration_value(ty, Some(index), Decoration::Offset)?;
                    let due = end
                        .checked_next_multiple_of(part.alignment)
                        .filter(|&it| it == offset)?;
                    (end, alignment) = (due.checked_add(part.size)?, alignment.max(part.alignment));
                }
                let size = end.checked_next_multiple_of(alignment)?;
                Some(Extent { size, alignment })
            }
            _ => None,
        }
    }

    fn repeated(&self, element: Extent, count: u32, stride: u32) -> Option<Extent> {
        let (size, alignment) = (
            stride.checked_mul(count)?,
            element.alignment.max(self.least_alignment),
        );
        (element.size.checked_next_multiple_of(alignment)? == stride)
            .then_some(Extent { size, alignment })
    }
}

fn vector(lane_bytes: u32, lanes: u32) -> Extent {
    Extent {
        size: lane_bytes.saturating_mul(lanes),
        alignment: lane_bytes.saturating_mul(if lanes == 3 { 4 } else { lanes }),
    }
}
