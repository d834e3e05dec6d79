//! The bits that a value held, as the numbers that its type makes of them.

use crate::interpret::{Cell, Scalar, Value};
use crate::ir::{Id, Module, Type};

/// Types nest deeper than this only to no purpose, or in a damaged module.
const MAX_PARTS: usize = 256;
/// From here on an integer's bits say more than its digits.
const LARGE: u64 = 1 << 16;

/// None if the type is not made of exactly so many numbers and truth values.
pub fn lanes_of(module: &Module, ty: Id, bits: &[u64]) -> Option<Vec<Value>> {
    let (mut pending, mut scalars) = (vec![ty], Vec::new());
    for _ in 0..MAX_PARTS {
        let Some(ty) = pending.pop() else { break };
        let usual = |width| {
            u8::try_from(width)
                .ok()
                .filter(|it| [8, 16, 32, 64].contains(it))
        };
        match module.ty(ty) {
            Type::Bool => scalars.push(Scalar::Bool),
            Type::Int {
                width,
                signed: true,
            } => scalars.push(Scalar::Signed(usual(width)?)),
            Type::Int { width, .. } => scalars.push(Scalar::Unsigned(usual(width)?)),
            Type::Float { width } => scalars.push(Scalar::Float(usual(width)?)),
            _ => {
                let count = module
                    .part_count(ty)
                    .filter(|&it| it as usize <= bits.len())?;
                pending.extend((0..count).rev().filter_map(|it| module.part_type(ty, it)));
            }
        }
    }
    let value = |(&scalar, &bits)| Value {
        scalar,
        cell: Cell::exact(bits),
    };
    (pending.is_empty() && scalars.len() == bits.len())
        .then(|| scalars.iter().zip(bits).map(value).collect())
}

/// With the bits of an integer that is negative or large, as many faults lie in reading those.
pub fn with_bits(lanes: &[Value]) -> String {
    match lanes {
        [one @ Value { scalar, cell }] => match scalar {
            Scalar::Signed(_) | Scalar::Unsigned(_)
                if cell.bits >= LARGE.min(scalar.sign_bit()) =>
            {
                format!("{one} ({:#x})", cell.bits)
            }
            _ => one.to_string(),
        },
        _ => listed(lanes),
    }
}

pub fn listed(lanes: &[impl ToString]) -> String {
    match Vec::from_iter(lanes.iter().map(ToString::to_string)).join(", ") {
        one if lanes.len() == 1 => one,
        all => format!("({all})"),
    }
}
