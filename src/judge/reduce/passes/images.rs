//! Passes that make a plainer lookup of one in an image.

use super::{Additions, Edit, Parent};
use crate::ir::spirv::ImageOperands;
use crate::ir::{Instruction, Op, Opcode, Operand, op};

/// The lookup that does not divide its coordinate.
pub fn unprojected(opcode: Op) -> Option<Op> {
    use Op::*;
    match opcode {
        ImageSampleProjImplicitLod => Some(ImageSampleImplicitLod),
        ImageSampleProjExplicitLod => Some(ImageSampleExplicitLod),
        ImageSampleProjDrefImplicitLod => Some(ImageSampleDrefImplicitLod),
        ImageSampleProjDrefExplicitLod => Some(ImageSampleDrefExplicitLod),
        _ => None,
    }
}

/// A coordinate may have more lanes than are used, so it can stay.
pub fn unproject(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let plain = |(at, line): (usize, &Instruction)| {
        let mut line = line.clone();
        line.opcode = unprojected(line.opcode)?;
        Some(Edit::setting(at, line))
    };
    parent.code().filter_map(plain).collect()
}

/// Each image operand by itself, as another may be required.
pub fn drop_operands(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, line) in parent.code().filter(|it| it.1.opcode.is(op::READS_IMAGE)) {
        let Some(place) = (line.operands.iter()).position(|it| matches!(it, Operand::Literal(_)))
        else {
            continue;
        };
        let (mask, mut start) = (line.word_at(place), place + 1);
        // Of the later bits, some have no operand.
        let bits = (0..=ImageOperands::MIN_LOD.bits().ilog2()).map(|it| 1 << it);
        for bit in bits.filter(|it| mask & it != 0) {
            let end = start + 1 + usize::from(bit == ImageOperands::GRAD.bits());
            let mut short = line.clone();
            short.operands[place] = Operand::Literal(mask & !bit);
            short
                .operands
                .drain(start.min(line.operands.len())..end.min(line.operands.len()));
            // The validator does not miss the level of an explicit lookup.
            let is_level = bit & (ImageOperands::LOD | ImageOperands::GRAD).bits() != 0;
            edits.extend((!is_level).then(|| Edit::setting(at, short)));
            start = end;
        }
    }
    edits
}
