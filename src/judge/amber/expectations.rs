//! What a script expects of buffers, images and attachments.

use std::fmt::{self, Write};

use super::data::{WORDS_PER_LINE, literal};
use crate::interpret::device::{Bounds, CertainWord, Numbers};

/// Amber cannot expect one of two words, so for a float zero it only rules out what `theirs`, the
/// script's own shader in the interpreter, wrongly gives.
pub fn write_words(
    out: &mut String,
    buffer: &str,
    ours: &[CertainWord],
    theirs: &[CertainWord],
) -> fmt::Result {
    let (fixed, zeros): (Vec<&CertainWord>, _) = ours.iter().partition(|it| it.free_signs == 0);
    let stretches = fixed.chunk_by(|a, b| a.offset + 4 == b.offset);
    for line in stretches.flat_map(|words| words.chunks(WORDS_PER_LINE)) {
        write!(out, "EXPECT {buffer} IDX {} EQ", line[0].offset)?;
        line.iter().try_for_each(|it| write!(out, " {}", it.bits))?;
        writeln!(out)?;
    }
    for zero in zeros {
        if let Ok(at) = theirs.binary_search_by_key(&zero.offset, |it| it.offset)
            && (theirs[at].bits ^ zero.bits) & !zero.free_signs != 0
        {
            writeln!(
                out,
                "EXPECT {buffer} IDX {} NE {}",
                zero.offset, theirs[at].bits
            )?;
        }
    }
    Ok(())
}

/// The least and the greatest bits that a channel may hold. None allows any.
pub type Range = Option<[u32; 2]>;

/// For the element at `offset`, from its first channel on: Amber can start nowhere else.
pub fn write_ranges(
    out: &mut String,
    buffer: &str,
    offset: usize,
    numbers: Numbers,
    channels: &[Range],
) -> fmt::Result {
    let ends = |range: &Range| match (range, numbers) {
        (Some(range), _) => range.map(|it| literal(it, numbers)),
        (None, Numbers::Uint) => [u32::MIN, u32::MAX].map(|it| it.to_string()),
        (None, Numbers::Sint) => [i32::MIN, i32::MAX].map(|it| it.to_string()),
        // As floats, these are the infinities.
        (None, _) => ["-1.0e39", "1.0e39"].map(String::from),
    };
    let [low, high] =
        [0, 1].map(|end| Vec::from_iter(channels.iter().map(|it| ends(it)[end].clone())).join(" "));
    match low == high {
        true => writeln!(out, "EXPECT {buffer} IDX {offset} EQ {low}"),
        false => writeln!(
            out,
            "EXPECT {buffer} IDX {offset} GE {low}\nEXPECT {buffer} IDX {offset} LE {high}"
        ),
    }
}

/// For a buffer of words. The bits of floats of one sign are in the order of their sizes.
pub fn write_bits(out: &mut String, buffer: &str, offset: usize, bounds: Bounds) -> fmt::Result {
    let [low, high] = bounds.range;
    let reaches_zero = f32::from_bits(low) <= 0.0 && f32::from_bits(high) >= 0.0;
    match bounds.numbers == Numbers::Sfloat && reaches_zero {
        true => Ok(()),
        false => write_ranges(
            out,
            buffer,
            offset,
            Numbers::Uint,
            &[Some([low.min(high), low.max(high)])],
        ),
    }
}
