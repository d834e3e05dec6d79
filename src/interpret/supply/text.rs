//! The file of inputs, which `docs/formats.md` describes.

use std::collections::BTreeMap;
use std::fmt;

use super::detail::Detail;
use super::images::LARGEST;
use super::literal::{Literal, LiteralError};
use super::set::{Entry, Given, InputSet, Name};
use super::settings::Setting;
use crate::interpret::inputs::InputRange;
use crate::interpret::interface::Slot;
use crate::interpret::launch::Launch;
use crate::interpret::place::{DESCRIPTOR_STRIDE, Space};
use crate::interpret::texel::Texel;
use crate::interpret::value::Scalar;
use crate::ir::StorageClass;
use crate::ir::spirv::BuiltIn;

const FORMAT: u64 = 1;
const RANGES: [(InputRange, &str); 6] = [
    (InputRange::Any, "any"),
    (InputRange::BelowSixteen, "0 to 15"),
    (InputRange::OneToThree, "1 to 3"),
    (InputRange::ZeroOrOne, "0 to 1"),
    (InputRange::One, "1"),
    (InputRange::Zero, "0"),
];
const SPACES: [Space; 4] = [
    Space::PushConstants,
    Space::ShaderRecord,
    Space::Physical,
    Space::Texels,
];
/// No built-in or storage class has a higher number.
const LAST_ENUMERANT: u32 = 8191;
/// Of a line that an error repeats.
const MOST_QUOTED: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct SyntaxError {
    line: usize,
    problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("it is not text, so this is not a file of inputs")]
    NotText,
    #[error("a later release of spirv-morph wrote it")]
    Later,
    #[error("`{0}` is not of the form `NAME = VALUE`, as `set 0 binding 1 byte 8 = i32 -5` is")]
    NoValue(String),
    #[error(
        "`{0}` names no input; write one like `set 0 binding 1 byte 8`, `push constants byte 0`, \
         `location 2 component 0`, `FragCoord[1]` or `spec id 3`"
    )]
    UnknownName(String),
    #[error("`{0}` is not a whole number that is 0 or more")]
    NotANumber(String),
    #[error("`{0}` is none of: any, 0 to 15, 1 to 3, 0 to 1, 1, 0")]
    UnknownRange(String),
    #[error("`{0}` is not {1}")]
    BadSetting(String, &'static str),
    #[error("a value in memory needs its type, as in `i32 {0}` or `f32 {0}`")]
    NoType(String),
    #[error("a buffer holds less than 4 GiB")]
    TooFar,
    #[error("a float in a sampled image is from 0 to 1")]
    NotAShade,
    #[error("an image's sizes and counts are from 1 to {LARGEST}")]
    NotACount,
    #[error("line {0} gives that already")]
    Twice(usize),
    #[error("it overlaps the value on line {0}")]
    Overlap(usize),
    #[error(transparent)]
    Literal(#[from] LiteralError),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Specialisation(id) => write!(f, "spec id {id}"),
            Self::Port(slot) => write!(f, "{slot}"),
            Self::Image(handle, detail) => {
                let (set, binding, index) = Texel::image_place(handle);
                write!(f, "set {set} binding {binding} image {index} {detail}")
            }
            Self::Memory(space @ Space::Buffer { .. }, address @ DESCRIPTOR_STRIDE..) => {
                let (descriptor, byte) = (address / DESCRIPTOR_STRIDE, address % DESCRIPTOR_STRIDE);
                write!(f, "{space} descriptor {descriptor} byte {byte}")
            }
            Self::Memory(space, address @ DESCRIPTOR_STRIDE..) => {
                write!(f, "{space} byte {address:#x}")
            }
            Self::Memory(space, address) => write!(f, "{space} byte {address}"),
        }
    }
}

impl Given {
    fn write(&self, f: &mut fmt::Formatter<'_>, indent: &str) -> fmt::Result {
        if let Some(seed) = self.seed {
            writeln!(f, "{indent}seed = {seed}")?;
        }
        if let Some((_, range)) = RANGES.iter().find(|it| Some(it.0) == self.range) {
            writeln!(f, "{indent}other integers = {range}")?;
        }
        for (setting, value) in &self.settings {
            writeln!(f, "{indent}{} = {value}", setting.words().0)?;
        }
        for (space, size) in &self.sizes {
            writeln!(f, "{indent}{space} has {size} bytes")?;
        }
        self.values
            .iter()
            .try_for_each(|(name, Entry { literal, note })| match &note[..] {
                "" => writeln!(f, "{indent}{name} = {literal}"),
                note => writeln!(f, "{indent}{:47} # {note}", format!("{name} = {literal}")),
            })
    }
}

impl fmt::Display for InputSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# Inputs for spirv-morph. The seed gives any that are not listed."
        )?;
        writeln!(f, "format = {FORMAT}")?;
        self.common.write(f, "")?;
        self.parts.iter().try_for_each(|(heading, given)| {
            writeln!(f, "\n{heading}")?;
            given.write(f, "  ")
        })
    }
}

fn quoted(text: &str) -> String {
    let letters = text.trim().chars().take(MOST_QUOTED);
    letters
        .map(|it| if it.is_control() { ' ' } else { it })
        .collect()
}

fn number<T: TryFrom<u64>>(word: &str) -> Result<T, Problem> {
    let parsed = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => word.parse(),
    };
    let number = parsed.ok().and_then(|it| it.try_into().ok());
    number.ok_or_else(|| Problem::NotANumber(quoted(word)))
}

fn enumerant<T: fmt::Debug>(word: &str, from: impl Fn(u32) -> Option<T>) -> Option<T> {
    let mut all = (0..=LAST_ENUMERANT).filter_map(from);
    all.find(|it| format!("{it:?}").eq_ignore_ascii_case(word))
}

/// None if the words are not those of one.
fn space(words: &[&str]) -> Result<Option<Space>, Problem> {
    Ok(match *words {
        ["set", set, "binding", binding] => Some(Space::Buffer {
            set: number(set)?,
            binding: number(binding)?,
        }),
        _ => SPACES
            .into_iter()
            .find(|it| it.to_string() == words.join(" ")),
    })
}

fn slot(words: &[&str], vertex: Option<u32>) -> Result<Option<Slot>, Problem> {
    let located = |location, index, component| {
        let (location, index, component) = (number(location)?, number(index)?, number(component)?);
        Ok(Some(Slot::Location {
            vertex,
            location,
            index,
            component,
        }))
    };
    let built_in = |built_in: Option<u32>, element| {
        let Some(built_in) = built_in else {
            return Ok(None);
        };
        Ok(Some(Slot::BuiltIn {
            vertex,
            built_in,
            element: number(element)?,
        }))
    };
    let named = |word| enumerant(word, BuiltIn::from_u32).map(|it| it as u32);
    match *words {
        ["vertex", "or", "primitive", vertex, ref rest @ ..]
        | ["vertex" | "primitive", vertex, ref rest @ ..]
            if rest.len() <= 6 =>
        {
            slot(rest, Some(number(vertex)?))
        }
        ["location", location] => located(location, "0", "0"),
        ["location", location, "component", component] => located(location, "0", component),
        ["location", location, "index", index, "component", component] => {
            located(location, index, component)
        }
        ["built-in", word, element] => built_in(Some(number(word)?), element),
        ["operand", operand, "scalar", element] => Ok(Some(Slot::Operand {
            operand: number(operand)?,
            element: number(element)?,
        })),
        [storage, "scalar", element] => {
            let element = number(element)?;
            Ok(enumerant(storage, StorageClass::from_u32)
                .map(|storage| Slot::Payload { storage, element }))
        }
        [word] => built_in(named(word), "0"),
        [word, element] => built_in(named(word), element),
        _ => Ok(None),
    }
}

fn detail(words: &[&str]) -> Result<Option<Detail>, Problem> {
    let (words, sampler) = match *words {
        [
            ref words @ ..,
            "through",
            "set",
            set,
            "binding",
            binding,
            "sampler",
            index,
        ] => (
            words,
            Some(Texel::image_handle(
                number(set)?,
                number(binding)?,
                number(index)?,
            )),
        ),
        _ => (words, None),
    };
    let signed = |word: &str| word.parse().map_err(|_| Problem::NotANumber(quoted(word)));
    Ok(match *words {
        [
            "texel",
            x,
            y,
            z,
            "layer",
            layer,
            "level" | "sample",
            level,
            "channel",
            channel,
        ] => {
            let place = [
                signed(x)?,
                signed(y)?,
                signed(z)?,
                signed(layer)?,
                signed(level)?,
            ];
            Some(Detail::Texel {
                place,
                channel: number(channel)?,
                sampler,
            })
        }
        [word] if sampler.is_none() => Detail::COUNTS.into_iter().find(|it| it.to_string() == word),
        _ => None,
    })
}

/// An image has room for less than its types do.
fn check_image(detail: Detail, literal: Literal) -> Result<(), Problem> {
    let is_shade = (0.0..=1.0).contains(&literal.float());
    let is_count = (1..=LARGEST.into()).contains(&literal.integer());
    match detail {
        Detail::Texel { .. } if literal.scalar.is_float() && !is_shade => Err(Problem::NotAShade),
        Detail::Texel { .. } => Ok(()),
        _ if is_count && !literal.scalar.is_float() => Ok(()),
        _ => Err(Problem::NotACount),
    }
}

pub(super) fn fits_image(detail: Detail, literal: Literal) -> bool {
    check_image(detail, literal).is_ok()
}

fn name(words: &[&str]) -> Result<Option<Name>, Problem> {
    let (place, descriptor, byte) = match *words {
        [
            "set",
            set,
            "binding",
            binding,
            "image",
            index,
            ref rest @ ..,
        ] => {
            let handle = Texel::image_handle(number(set)?, number(binding)?, number(index)?);
            return Ok(detail(rest)?.map(|it| Name::Image(handle, it)));
        }
        ["spec", "id", id] | ["specid" | "constant_id", id] => {
            return Ok(Some(Name::Specialisation(number(id)?)));
        }
        [ref place @ .., "descriptor", descriptor, "byte", byte] => {
            (place, number::<u32>(descriptor)?, byte)
        }
        [ref place @ .., "byte", byte] => (place, 0, byte),
        _ => return Ok(slot(words, None)?.map(Name::Port)),
    };
    let address = (u64::from(descriptor) * DESCRIPTOR_STRIDE).checked_add(number(byte)?);
    let address = address.ok_or(Problem::TooFar)?;
    Ok(space(place)?.map(|space| Name::Memory(space, address)))
}

/// What a line sets, which no other of its part may.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Format,
    Seed,
    Range,
    Setting(Setting),
    Size(Space),
    Value(Name),
}

#[derive(Default)]
struct Reader {
    set: InputSet,
    /// Those of the current part.
    lines: BTreeMap<Subject, usize>,
}

/// As an entry point's name displays, if the line is such a heading.
fn heading(line: &str) -> Option<String> {
    let line = line.replace(['\u{201C}', '\u{201D}'], "\"");
    let (before, rest) = line.split_once('"')?;
    let words = Vec::from_iter(before.split_whitespace());
    let mut is_escaped = false;
    let end = rest.find(|letter| {
        let ends = letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        ends
    })?;
    let (before, after) = (words.join(" "), rest[end + 1..].trim());
    let is_heading = before.to_lowercase().ends_with("entry point") && !before.contains('#');
    (is_heading && (after.is_empty() || after.starts_with('#')))
        .then(|| format!("{before} \"{}\"", &rest[..end]))
}

impl Reader {
    fn part(&mut self) -> &mut Given {
        self.set
            .parts
            .last_mut()
            .map_or(&mut self.set.common, |it| &mut it.1)
    }

    fn read(&mut self, line: &str, position: usize) -> Result<(), Problem> {
        if line.contains('\0') {
            return Err(Problem::NotText);
        }
        if let Some(heading) = heading(line) {
            self.set.parts.push((heading, Given::default()));
            self.lines.clear();
            return Ok(());
        }
        let (line, note) = line.split_once('#').unwrap_or((line, ""));
        let (left, right) = line
            .split_once('=')
            .map_or((line, None), |it| (it.0, Some(it.1.trim())));
        let tidy = left.to_lowercase().replace(['[', ']'], " ");
        let words = Vec::from_iter(tidy.split_whitespace());
        let unknown = || Problem::UnknownName(quoted(left));
        let subject = match (&words[..], right) {
            ([], None) => return Ok(()),
            ([place @ .., "has", size, "bytes"], None) => {
                let (space, size) = (space(place)?.ok_or_else(unknown)?, number(size)?);
                if size > DESCRIPTOR_STRIDE {
                    return Err(Problem::TooFar);
                }
                self.part().sizes.insert(space, size);
                Subject::Size(space)
            }
            (_, None | Some("")) => return Err(Problem::NoValue(quoted(line))),
            (["format"], Some(format)) if number::<u64>(format)? > FORMAT => {
                return Err(Problem::Later);
            }
            (["format"], _) => Subject::Format,
            (["seed"], Some(seed)) => {
                self.part().seed = Some(number(seed)?);
                Subject::Seed
            }
            (["other", "integers"], Some(text)) => {
                let tidy = Vec::from_iter(text.split_whitespace()).join(" ");
                let range = RANGES.iter().find(|it| it.1.eq_ignore_ascii_case(&tidy));
                self.part().range = Some(range.ok_or(Problem::UnknownRange(quoted(text)))?.0);
                Subject::Range
            }
            (words, Some(text)) => 'line: {
                let mut settings = Setting::ALL.into_iter();
                if let Some(setting) = settings.find(|it| it.words().0 == words.join(" ")) {
                    let launch = setting.set(Launch::SINGLE, &text.to_lowercase());
                    let launch =
                        launch.ok_or(Problem::BadSetting(quoted(text), setting.words().1))?;
                    self.part().settings.insert(setting, setting.value(launch));
                    break 'line Subject::Setting(setting);
                }
                let name = name(words)?.ok_or_else(unknown)?;
                let (literal, note) = (Literal::parse(text)?, note.trim().to_owned());
                if let Name::Image(_, detail) = name {
                    check_image(detail, literal)?;
                }
                if let Name::Memory(space, address) = name {
                    let is_typed =
                        text.split_whitespace().count() == 2 && literal.scalar != Scalar::Bool;
                    let is_word =
                        literal.scalar == Scalar::Handle && literal.fits(Scalar::Unsigned(32));
                    if !is_typed && !is_word {
                        return Err(Problem::NoType(quoted(text)));
                    }
                    self.check_room(space, address, literal)?;
                }
                self.part().values.insert(name, Entry { literal, note });
                Subject::Value(name)
            }
        };
        match self.lines.insert(subject, position) {
            Some(earlier) => Err(Problem::Twice(earlier)),
            None => Ok(()),
        }
    }

    fn check_room(&mut self, space: Space, address: u64, literal: Literal) -> Result<(), Problem> {
        let last = |address: u64, literal: Literal| match literal.scalar {
            Scalar::Handle => address.saturating_add(3),
            scalar => address.saturating_add(scalar.bytes() - 1),
        };
        let near = Name::Memory(space, address.saturating_sub(7))
            ..=Name::Memory(space, last(address, literal));
        let other = self
            .part()
            .values
            .range(near)
            .find_map(|(&name, entry)| match name {
                Name::Memory(_, at) if at != address && last(at, entry.literal) >= address => {
                    Some(name)
                }
                _ => None,
            });
        let line = other.and_then(|it| self.lines.get(&Subject::Value(it)));
        line.map_or(Ok(()), |&it| Err(Problem::Overlap(it)))
    }
}

impl InputSet {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut reader = Reader::default();
        for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let outcome = reader.read(text, line);
            outcome.map_err(|problem| SyntaxError { line, problem })?;
        }
        Ok(reader.set)
    }
}
