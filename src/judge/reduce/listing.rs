//! A module as a plain list of instructions.
//!
//! The editable `Module` keeps its tables true after every edit. A reduction cuts first and mends
//! afterwards, and throws most results away, so a list serves it better.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::op::{self, names_label};
use crate::ir::{Decoration, Id, Instruction, Module, Op, Opcode, StorageClass, is_merge};

const VERSION: usize = 1;
const BOUND: usize = 3;

/// An instruction that the grammar lacks is an `OpNop` whose first operand is its opcode.
#[derive(Clone, PartialEq, Eq)]
pub struct Listing {
    pub header: [u32; 5],
    pub lines: Vec<Instruction>,
}

/// The positions of a block's lines.
#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    pub lines: Range<usize>,
    pub terminator: usize,
    pub merge: Option<usize>,
    /// Its `OpFunction`.
    pub function: usize,
    pub is_entry: bool,
}

pub fn is_opaque(line: &Instruction) -> bool {
    line.opcode == Op::Nop && !line.operands.is_empty()
}

/// Whether it only says something of its first operand, and goes when that does.
pub fn is_annotation(line: &Instruction) -> bool {
    use Op::*;
    matches!(
        line.opcode,
        Name | MemberName
            | Decorate
            | DecorateId
            | DecorateString
            | MemberDecorate
            | MemberDecorateString
            | ExecutionMode
            | ExecutionModeId
            | TypeForwardPointer
    )
}

/// The decoration that a line gives, and its position.
pub fn decoration_of(line: &Instruction) -> Option<(usize, Decoration)> {
    let position = match line.opcode {
        Op::Decorate => 1,
        Op::MemberDecorate => 2,
        _ => return None,
    };
    Some((position, Decoration::from_u32(line.word_at(position))?))
}

/// With repeats.
pub fn targets(terminator: &Instruction) -> impl Iterator<Item = Id> + '_ {
    let opcode = terminator.opcode;
    let labels = terminator.id_operands();
    labels
        .filter(move |it| opcode.is(op::BRANCH) && names_label(opcode, it.0))
        .map(|it| it.1)
}

pub fn blocks_of(lines: &[Instruction]) -> Vec<Block> {
    let (mut blocks, mut function) = (Vec::<Block>::new(), 0);
    let mut is_open = false;
    for (at, line) in lines.iter().enumerate() {
        match (line.opcode, blocks.last_mut().filter(|_| is_open)) {
            (Op::Function, _) => function = at,
            (Op::FunctionEnd, _) => is_open = false,
            (Op::Label, _) => {
                blocks.push(Block {
                    label: line.result.unwrap_or_default(),
                    lines: at..at + 1,
                    terminator: at,
                    merge: None,
                    function,
                    is_entry: !is_open,
                });
                is_open = true;
            }
            (Op::Line | Op::NoLine, Some(block)) => block.lines.end = at + 1,
            (opcode, Some(block)) => {
                (block.lines.end, block.terminator) = (at + 1, at);
                block.merge = is_merge(opcode).then_some(at).or(block.merge);
            }
            (_, None) => {}
        }
    }
    blocks
}

/// The position of each result.
pub fn definitions_in(lines: &[Instruction]) -> FxHashMap<Id, usize> {
    let lines = lines.iter().enumerate();
    lines
        .filter_map(|(at, it)| Some((it.result?, at)))
        .collect()
}

/// The position of the first function.
pub fn start_of_code(lines: &[Instruction]) -> usize {
    let first = lines.iter().position(|it| it.opcode == Op::Function);
    first.unwrap_or(lines.len())
}

/// The position of the first type. Constants and variables follow, up to the first function.
pub fn start_of_types(lines: &[Instruction]) -> usize {
    let is_type = |it: &Instruction| it.opcode.is_type() || it.opcode == Op::TypeForwardPointer;
    let first = lines.iter().position(is_type);
    first.unwrap_or_else(|| start_of_code(lines))
}

/// How many instructions a module has.
pub fn instruction_count(words: &[u32]) -> usize {
    encoded(words).count()
}

/// A reducer sees to that, unless the failure goes with it.
pub fn has_compact_ids(words: &[u32]) -> bool {
    Listing::read(words).is_some_and(|it| it.is_compact())
}

fn encoded(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = words.get(5..).unwrap_or_default();
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? as usize >> 16).max(1)))
}

impl Listing {
    pub fn read(words: &[u32]) -> Option<Self> {
        let module = Module::from_words(words).ok()?;
        let decode = |words: &[u32]| {
            let (opcode, operands) = (words[0] & 0xFFFF, &words[1..]);
            let line = module.decode(opcode, operands, |id| module.type_of(id));
            line.unwrap_or_else(|_| {
                let opaque = Instruction::new(Op::Nop).literal(opcode);
                opaque.literals(operands.iter().copied())
            })
        };
        Some(Self {
            header: *words.first_chunk()?,
            lines: encoded(words).map(decode).collect(),
        })
    }

    pub fn to_words(&self) -> Vec<u32> {
        let mut words = self.header.to_vec();
        for line in &self.lines {
            let (first, mut operands) = (words.len(), line.operands.iter().map(|it| it.word()));
            let hidden = is_opaque(line).then(|| operands.next()).flatten();
            words.push(hidden.unwrap_or(line.opcode as u32));
            words.extend(line.result_type.iter().chain(&line.result).map(|it| it.0));
            words.extend(operands);
            words[first] |= ((words.len() - first) as u32) << 16;
        }
        words
    }

    pub fn bound(&self) -> u32 {
        self.header[BOUND]
    }

    pub fn minor_version(&self) -> u32 {
        self.header[VERSION] >> 8 & 0xFF
    }

    pub fn set_minor_version(&mut self, minor: u32) {
        self.header[VERSION] = 1 << 16 | minor << 8;
    }

    pub fn is_at_least(&self, minor: u32) -> bool {
        self.minor_version() >= minor
    }

    /// Adds declarations, and lists the variables among them in each entry point that must.
    pub fn declare(&mut self, annotations: &[Instruction], globals: &[Instruction]) {
        let lists_all = self.is_at_least(4);
        let is_listed = |it: &&Instruction| {
            let ports = [StorageClass::Input as u32, StorageClass::Output as u32];
            it.opcode == Op::Variable && (lists_all || ports.contains(&it.word_at(0)))
        };
        let (lines, listed) = (&mut self.lines, globals.iter().filter(is_listed));
        for entry in lines.iter_mut().filter(|it| it.opcode == Op::EntryPoint) {
            *entry = entry.clone().ids(listed.clone().filter_map(|it| it.result));
        }
        let (types, code) = (start_of_types(lines), start_of_code(lines));
        lines.splice(code..code, globals.iter().cloned());
        lines.splice(types..types, annotations.iter().cloned());
    }

    pub fn raise_bound(&mut self) {
        self.header[BOUND] = self
            .results()
            .fold(self.bound(), |bound, id| bound.max(id.0 + 1));
    }

    /// Whether its ids count up from 1, and so whether the failure is known to survive renumbering.
    pub fn is_compact(&self) -> bool {
        self.results().eq((1..self.bound()).map(Id))
    }

    /// Numbers the results in order, unless an opaque instruction hides some.
    pub fn renumber(&mut self) {
        self.number_in_turn(self.results().collect());
    }

    /// As [`Self::renumber`], but of two ids the lower stays so.
    pub fn close_gaps(&mut self) {
        let mut results = Vec::from_iter(self.results());
        results.sort_unstable();
        self.number_in_turn(results);
    }

    pub fn has_gaps(&self) -> bool {
        self.results().count() + 1 != self.bound() as usize
    }

    fn results(&self) -> impl Iterator<Item = Id> {
        self.lines.iter().filter_map(|it| it.result)
    }

    fn number_in_turn(&mut self, results: Vec<Id>) {
        if self.lines.iter().any(is_opaque) {
            return;
        }
        let numbers = FxHashMap::from_iter(results.into_iter().zip((1..).map(Id)));
        let number = |id| numbers.get(&id).copied().unwrap_or(Id::NONE);
        for line in &mut self.lines {
            (line.result, line.result_type) =
                (line.result.map(number), line.result_type.map(number));
            line.rename_ids(number);
        }
        self.header[BOUND] = numbers.len() as u32 + 1;
    }
}

/// The labels that control can reach from an entry block or from one of `roots`.
pub fn reachable(lines: &[Instruction], blocks: &[Block], roots: &BTreeSet<Id>) -> FxHashSet<Id> {
    let ends = FxHashMap::from_iter(blocks.iter().map(|it| (it.label, &lines[it.terminator])));
    let starts = blocks.iter();
    let starts = starts.filter(|it| it.is_entry || roots.contains(&it.label));
    let (mut pending, mut reached) = (
        Vec::from_iter(starts.map(|it| it.label)),
        FxHashSet::default(),
    );
    while let Some(label) = pending.pop() {
        if reached.insert(label) {
            pending.extend(ends.get(&label).into_iter().flat_map(|it| targets(it)));
        }
    }
    reached
}
