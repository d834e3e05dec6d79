//! The shaders, buffers, images and samplers that a script declares.

use std::fmt::{self, Write};

use crate::interpret::device::{Format, ImageForm, Numbers, Resource, View};
use crate::ir::bytes_from_words;
use crate::module::validate::{disassemble, version_of};

pub const WORDS_PER_LINE: usize = 8;

pub fn write_shader(out: &mut String, stage: &str, name: &str, words: &[u32]) -> fmt::Result {
    let (major, minor) = version_of(words).unwrap_or((1, 0));
    let (format, text) = match disassemble(words) {
        // Amber ends a shader at the first END. Only a string can hold one, and the assembler drops
        // a backslash there.
        Ok(text) => ("SPIRV-ASM", text.replace("END", r"E\ND")),
        Err(_) => ("SPIRV-HEX", hexadecimal(words)),
    };
    writeln!(
        out,
        "\nSHADER {stage} {name} {format} TARGET_ENV spv{major}.{minor}\n{text}END"
    )
}

/// It ends in a digit: Amber's reader never gets past white space that no number follows.
pub fn hexadecimal(words: &[u32]) -> String {
    let line = |bytes: &[u8]| String::from_iter(bytes.iter().map(|it| format!(" {it:#04x}")));
    Vec::from_iter(bytes_from_words(words).chunks(16).map(line)).join("\n")
}

pub fn words_of(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let word = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |word, &it| word << 8 | u32::from(it))
    };
    bytes.chunks(4).map(word)
}

pub fn write_buffer(out: &mut String, name: &str, bytes: &[u8]) -> fmt::Result {
    writeln!(out, "\nBUFFER {name} DATA_TYPE uint32 DATA")?;
    write_data(out, bytes, Numbers::Uint)
}

fn write_data(out: &mut String, bytes: &[u8], numbers: Numbers) -> fmt::Result {
    for line in Vec::from_iter(words_of(bytes)).chunks(WORDS_PER_LINE) {
        line.iter()
            .try_for_each(|&word| write!(out, " {}", literal(word, numbers)))?;
        writeln!(out)?;
    }
    writeln!(out, "END")
}

/// Amber takes a number for a float only if it has a point.
pub fn literal(word: u32, numbers: Numbers) -> String {
    match numbers {
        Numbers::Uint => word.to_string(),
        Numbers::Sint => word.cast_signed().to_string(),
        _ => match f32::from_bits(word).to_string() {
            text if text.contains('.') => text,
            text => text + ".0",
        },
    }
}

/// Amber fills one level of one layer, and takes each channel as a number.
pub fn can_declare(form: ImageForm, image: &Resource) -> bool {
    let Format { numbers, width, .. } = form.format;
    let is_finite = |word| numbers != Numbers::Sfloat || f32::from_bits(word).is_finite();
    (image.levels, image.layers, width) == (1, 1, 32)
        && !form.is_arrayed
        && !form.is_multisampled
        && numbers != Numbers::Depth
        && words_of(&image.bytes).all(is_finite)
}

pub fn write_image(out: &mut String, name: &str, form: ImageForm, image: &Resource) -> fmt::Result {
    let (format, [width, height, depth]) = (form.format, image.size);
    match form.view {
        View::Buffer => write!(out, "\nBUFFER {name} DATA_TYPE {format}"),
        View::Line => write!(out, "\nIMAGE {name} FORMAT {format} DIM_1D WIDTH {width}"),
        View::Plane | View::Cube => write!(
            out,
            "\nIMAGE {name} FORMAT {format} DIM_2D WIDTH {width} HEIGHT {height}"
        ),
        View::Volume => write!(
            out,
            "\nIMAGE {name} FORMAT {format} DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"
        ),
    }?;
    writeln!(out, " DATA")?;
    write_data(out, &image.bytes, format.numbers)
}

/// The one that the interpreter models for a device. Amber's takes the nearest texel by default.
pub fn write_sampler(out: &mut String, name: &str) -> fmt::Result {
    write!(out, "\nSAMPLER {name}")?;
    "UVW"
        .chars()
        .try_for_each(|axis| write!(out, " ADDRESS_MODE_{axis} mirrored_repeat"))?;
    writeln!(out)
}
