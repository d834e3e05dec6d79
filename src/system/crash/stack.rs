//! The calls of a stopped thread.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gimli::{CfaRule, Register, RegisterRule, X86_64};

use super::image::Image;
use super::names::{is_runtime_file, plain_name};

/// Enough to get out of the runtime's frames, and to go round a recursion several times.
const MOST_FRAMES: usize = 256;
const MOST_FUNCTIONS: usize = 6;

/// By their numbers in DWARF. The last is the instruction pointer.
#[derive(Clone, Copy)]
pub struct Registers([u64; 17]);

impl Registers {
    /// From the words of a `user_regs_struct`.
    pub fn from_kernel(words: &[u64; 32]) -> Self {
        let places = [10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16];
        Self(places.map(|it| words[it]))
    }

    fn get(&self, register: Register) -> Option<u64> {
        self.0.get(usize::from(register.0)).copied()
    }

    fn set(&mut self, register: Register, value: u64) {
        self.0[usize::from(register.0)] = value;
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0[usize::from(X86_64::RSP.0)]
    }

    fn instruction_pointer(&self) -> u64 {
        self.0[usize::from(X86_64::RA.0)]
    }
}

/// Executable memory. Code that was made at run time has no file.
struct Mapping<'a> {
    addresses: Range<u64>,
    offset: u64,
    file: &'a Path,
}

impl<'a> Mapping<'a> {
    fn from_line(line: &'a str) -> Option<Self> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let fields = Vec::from_iter(line.splitn(6, ' '));
        let (start, end) = fields.first()?.split_once('-')?;
        fields.get(1)?.contains('x').then_some(Self {
            addresses: number(start)?..number(end)?,
            offset: number(fields.get(2)?)?,
            file: Path::new(fields.get(5).map_or("", |it| it.trim_start())),
        })
    }
}

struct Memory(File);

impl Memory {
    fn word(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, address).ok()?;
        Some(u64::from_le_bytes(bytes))
    }
}

/// The registers of the caller of the code at `address` in `image`.
fn unwound(image: &Image, address: u64, now: &Registers, memory: &Memory) -> Option<Registers> {
    let row = image.unwinding_at(address)?;
    let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else {
        return None;
    };
    let (frame, mut caller) = (now.get(register)?.wrapping_add_signed(offset), *now);
    // The outermost frame has no return address.
    caller.set(X86_64::RA, 0);
    for (register, rule) in row.registers() {
        if let (RegisterRule::Offset(offset), Some(_)) = (rule, now.get(*register)) {
            caller.set(*register, memory.word(frame.wrapping_add_signed(*offset))?);
        }
    }
    caller.set(X86_64::RSP, frame);
    Some(caller)
}

/// The program's own functions that a thread is in, from the innermost, as far as they have names.
/// A stack that has overflowed ends anywhere in its recursion, so those functions go by name.
pub fn functions(
    thread: i32,
    mut registers: Registers,
    has_overflowed: bool,
) -> Option<Vec<String>> {
    let maps = fs::read(format!("/proc/{thread}/maps")).ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let mappings = Vec::from_iter(maps.lines().filter_map(Mapping::from_line));
    let mapping_at = |address| mappings.iter().find(|it| it.addresses.contains(&address));
    let memory = Memory(File::open(format!("/proc/{thread}/mem")).ok()?);
    let mut address = registers.instruction_pointer();
    if mapping_at(address).is_none() {
        // A call through a bad pointer has left only its return address.
        address = memory.word(registers.stack_pointer())?.wrapping_sub(1);
        registers.set(X86_64::RSP, registers.stack_pointer().wrapping_add(8));
    }
    let mut names = Vec::new();
    let mut step = |names: &mut Vec<String>| {
        let mapping = mapping_at(address)?;
        let image = Image::of(mapping.file)?;
        let within = image.address_of(address - mapping.addresses.start + mapping.offset)?;
        if !is_runtime_file(mapping.file) {
            names.extend(plain_name(image.symbol_at(within)?));
        }
        registers = unwound(&image, within, &registers, &memory)?;
        // A call that never returns may be its function's last instruction.
        address = registers.instruction_pointer().checked_sub(1)?;
        Some(())
    };
    for _ in 0..MOST_FRAMES {
        if step(&mut names).is_none() || !has_overflowed && names.len() == MOST_FUNCTIONS {
            break;
        }
    }
    if has_overflowed {
        let recurs = |name: &&String| names.iter().filter(|it| it == name).count() > 2;
        let recurring = std::collections::BTreeSet::from_iter(names.iter().filter(recurs));
        if !recurring.is_empty() {
            names = recurring.into_iter().cloned().collect();
        }
    }
    names.truncate(MOST_FUNCTIONS);
    Some(names)
}
