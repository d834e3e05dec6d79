//! Follows an access chain.

use super::bytecode::{Bound, Link};
use super::place::DESCRIPTOR_STRIDE;
use super::value::{Cell, RegionId, Register, Registers, Taint};

/// Forming a bad pointer does no harm until it is used.
#[inline(always)]
pub fn follow(registers: &Registers, base: Register, links: &[Link]) -> Cell {
    let mut pointer = registers.get(base);
    pointer.taint |= Taint::UNDEFINED.when(pointer.is_null());
    for link in links {
        let distance = match *link {
            Link::Member { offset, matrix } => {
                pointer.matrix = matrix;
                offset
            }
            Link::Element {
                index,
                scalar,
                stride,
                bound,
            } => {
                let index = registers.get(index);
                pointer.taint |= index.taint;
                let index = scalar.signed(index.bits);
                let stride = stride.at(pointer);
                let within = match bound {
                    Bound::Length(length) => (0..length.into()).contains(&index),
                    Bound::NotNegative => {
                        index >= 0 && !leaves_buffer(pointer, index as u64, stride)
                    }
                    Bound::None => true,
                };
                if !within {
                    pointer.region = RegionId::OUT_OF_BOUNDS;
                }
                (index as u64).wrapping_mul(stride)
            }
        };
        pointer.bits = pointer.bits.wrapping_add(distance);
    }
    pointer
}

/// Whether an index is so large that the address would pass for one of another descriptor.
fn leaves_buffer(pointer: Cell, index: u64, stride: u64) -> bool {
    let offset = index
        .saturating_mul(stride)
        .saturating_add(pointer.bits % DESCRIPTOR_STRIDE);
    pointer.region != RegionId::PHYSICAL
        && stride != DESCRIPTOR_STRIDE
        && offset >= DESCRIPTOR_STRIDE
}
