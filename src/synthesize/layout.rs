//! Sizes, offsets and strides by Vulkan's rules for buffers.

use super::types::{Layout, Shapes, Ty};

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u32,
    pub alignment: u32,
}

impl Layout {
    fn outer_alignment(self, inner: u32) -> u32 {
        if self.is_extended {
            inner.max(16)
        } else {
            inner
        }
    }

    /// Of an array with that element.
    pub fn stride(self, element: Extent) -> u32 {
        let alignment = self.outer_alignment(element.alignment);
        element.size.next_multiple_of(alignment) + u32::from(self.is_padded) * alignment
    }

    pub fn repeated(self, element: Extent, count: u32) -> Extent {
        Extent {
            size: self.stride(element) * count,
            alignment: self.outer_alignment(element.alignment),
        }
    }

    /// The offset of each member of a struct, and the extent of them all.
    pub fn offsets(self, members: impl IntoIterator<Item = Extent>) -> (Vec<u32>, Extent) {
        let (mut offsets, mut end, mut alignment) = (Vec::new(), 0u32, self.outer_alignment(1));
        for member in members {
            let gap = u32::from(self.is_padded) * member.alignment;
            let offset = end.next_multiple_of(member.alignment) + gap;
            offsets.push(offset);
            (end, alignment) = (offset + member.size, alignment.max(member.alignment));
        }
        let size = end.next_multiple_of(alignment);
        (offsets, Extent { size, alignment })
    }

    /// The vectors that a matrix is stored as, and how many there are.
    fn vectors(self, matrix: Ty) -> Option<(Ty, u32)> {
        match (matrix, self.is_row_major) {
            (Ty::Matrix { columns, rows, .. }, true) => Some((matrix.times(columns), rows)),
            (Ty::Matrix { columns, rows, .. }, false) => Some((matrix.times(rows), columns)),
            _ => None,
        }
    }
}

impl Shapes {
    pub fn extent(&self, ty: Ty, layout: Layout) -> Extent {
        if let Some((vector, count)) = layout.vectors(ty) {
            return layout.repeated(self.extent(vector, layout), count);
        }
        match ty {
            _ if self.is_struct(ty) => {
                let members = self.parts(ty).map(|it| self.extent(it, layout));
                layout.offsets(members).1
            }
            Ty::Aggregate(_) => {
                layout.repeated(self.extent(self.part(ty, 0), layout), self.count(ty))
            }
            _ => Extent {
                size: ty.width() / 8 * ty.lanes(),
                alignment: ty.width() / 8 * ty.lanes().next_power_of_two(),
            },
        }
    }

    /// Of a member that is a matrix or an array of them.
    pub fn matrix_stride(&self, member: Ty, layout: Layout) -> Option<u32> {
        if member.is_aggregate() && !self.is_struct(member) {
            return self.matrix_stride(self.part(member, 0), layout);
        }
        let (vector, _) = layout.vectors(member)?;
        Some(layout.stride(self.extent(vector, layout)))
    }
}
