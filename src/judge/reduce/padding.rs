//! Offsets and strides that leave more room than a buffer's parts need.
//!
//! The languages that SPIR-V is translated to choose a layout themselves, so these are easily lost.

use rustc_hash::FxHashMap;

use super::indexed::Indexed;
use super::listing::decoration_of;
use crate::ir::{Decoration, Id, Instruction, Op, Operand};

/// How deep types nest, as far as they are followed.
const MOST_DEPTH: usize = 8;

/// For each type with room to spare, the decorations that take it away, by their positions.
pub type Slack = Vec<Vec<(usize, Instruction)>>;

/// The bytes that a value spans as it is laid out, and its base alignment.
#[derive(Clone, Copy)]
struct Room {
    size: u32,
    alignment: u32,
}

impl Room {
    fn of_lanes(scalar: u32, lanes: u32) -> Self {
        Self {
            size: scalar.saturating_mul(lanes),
            alignment: scalar.saturating_mul(lanes.min(4).next_power_of_two()),
        }
    }

    /// The first place from `offset` on where it may start.
    fn place(self, offset: u32) -> u32 {
        (offset.checked_next_multiple_of(self.alignment)).unwrap_or(offset)
    }
}

struct Layout<'a> {
    module: &'a Indexed,
    /// The line of each decoration, by its target and its member.
    decorations: FxHashMap<(Id, Option<u32>, Decoration), usize>,
    rooms: FxHashMap<Id, Room>,
}

impl<'a> Layout<'a> {
    fn new(module: &'a Indexed) -> Self {
        let mut layout = Self {
            module,
            decorations: FxHashMap::default(),
            rooms: FxHashMap::default(),
        };
        for (at, line) in module.globals() {
            if let Some((_, decoration)) = decoration_of(line) {
                let member = (line.opcode == Op::MemberDecorate).then(|| line.word_at(1));
                (layout.decorations).insert((line.id_at(0), member, decoration), at);
            }
            let room = line.result.zip(layout.room_of(line));
            layout.rooms.extend(room);
        }
        layout
    }

    /// A decoration's line, and the number that it ends in.
    fn given(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<(usize, u32)> {
        let at = *self.decorations.get(&(id, member, decoration))?;
        Some((at, self.module.line(at).operands.last()?.word()))
    }

    fn room_of(&self, ty: &Instruction) -> Option<Room> {
        let id = ty.result?;
        if let Some((scalar, lanes)) = self.module.lanes(id) {
            return Some(Room::of_lanes(scalar.width() / 8, lanes));
        }
        match ty.opcode {
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = self.module.definition(ty.id_at(1));
                let (_, stride) = self.given(id, None, Decoration::ArrayStride)?;
                Some(Room {
                    size: stride.saturating_mul(length.map_or(1, |it| it.word_at(0))),
                    ..*self.rooms.get(&ty.id_at(0))?
                })
            }
            Op::TypeStruct => {
                let members = self.members(ty)?;
                let ends = members.iter().map(|it| it.1.saturating_add(it.2.size));
                let alignment = members.iter().map(|it| it.2.alignment).max()?;
                let size = Room { size: 0, alignment }.place(ends.max()?);
                Some(Room { size, alignment })
            }
            _ => None,
        }
    }

    /// For a member that is a matrix or an array of them, the room of each column or row, and how
    /// many a matrix has.
    fn vectors(&self, structure: &Instruction, member: u32) -> Option<(Room, u32)> {
        let element = |ty: &&Instruction| {
            let is_array = matches!(ty.opcode, Op::TypeArray | Op::TypeRuntimeArray);
            self.module.definition(ty.id_at(0)).filter(|_| is_array)
        };
        let outer = self.module.definition(structure.id_at(member as usize));
        let mut types = std::iter::successors(outer, element).take(MOST_DEPTH);
        let matrix = types.find(|it| it.opcode == Op::TypeMatrix)?;
        let (scalar, rows) = self.module.lanes(matrix.id_at(0))?;
        let mut counts = [rows, matrix.word_at(1)];
        if (self.given(structure.result?, Some(member), Decoration::RowMajor)).is_some() {
            counts.reverse();
        }
        Some((Room::of_lanes(scalar.width() / 8, counts[0]), counts[1]))
    }

    /// The line of each member's offset, that offset and its room, as they lie in memory.
    fn members(&self, structure: &Instruction) -> Option<Vec<(usize, u32, Room)>> {
        let member = |(member, (_, ty)): (u32, (usize, Id))| {
            let given = |it| self.given(structure.result?, Some(member), it);
            let matrix = || {
                let (vector, count) = self.vectors(structure, member)?;
                let size = given(Decoration::MatrixStride)?.1.saturating_mul(count);
                (self.module.opcode_of(ty) == Op::TypeMatrix).then_some(Room { size, ..vector })
            };
            let (at, offset) = given(Decoration::Offset)?;
            Some((at, offset, self.rooms.get(&ty).copied().or_else(matrix)?))
        };
        let members = (0..).zip(structure.id_operands()).map(member);
        let mut members: Vec<_> = members.collect::<Option<_>>()?;
        members.sort_by_key(|it| it.1);
        Some(members)
    }

    /// A decoration with a lower number, if that is lower.
    fn lowered(&self, (at, old): (usize, u32), new: u32) -> Option<(usize, Instruction)> {
        let mut line = self.module.line(at).clone();
        *line.operands.last_mut()? = Operand::Literal(new);
        (0 < old && new < old).then_some((at, line))
    }

    fn changes(&self, lower: impl Fn(&Instruction) -> Vec<(usize, Instruction)>) -> Slack {
        let lines = self.module.globals().map(|it| lower(it.1));
        lines.filter(|it| !it.is_empty()).collect()
    }
}

/// Moves each member to the first place that it may have.
pub fn close_gaps(module: &Indexed) -> Slack {
    let layout = Layout::new(module);
    layout.changes(|ty| {
        let members = (ty.opcode == Op::TypeStruct).then(|| layout.members(ty));
        let mut end = 0;
        let place = |(at, offset, room): (usize, u32, Room)| {
            let start = room.place(end).min(offset);
            end = start.saturating_add(room.size);
            layout.lowered((at, offset), start)
        };
        let members = members.flatten().into_iter().flatten();
        members.filter_map(place).collect()
    })
}

pub fn tighten_arrays(module: &Indexed) -> Slack {
    let layout = Layout::new(module);
    let tighten = |ty: &Instruction| {
        let stride = layout.given(ty.result?, None, Decoration::ArrayStride)?;
        let element = layout.rooms.get(&ty.id_at(0));
        let element = element.filter(|_| ty.opcode != Op::TypePointer)?;
        layout.lowered(stride, element.place(element.size))
    };
    layout.changes(|ty| tighten(ty).into_iter().collect())
}

pub fn tighten_matrices(module: &Indexed) -> Slack {
    let layout = Layout::new(module);
    layout.changes(|ty| {
        let tighten = |member| {
            let stride = layout.given(ty.result?, Some(member), Decoration::MatrixStride)?;
            layout.lowered(stride, layout.vectors(ty, member)?.0.alignment)
        };
        let members = 0..ty.operands.len() as u32;
        members.filter_map(tighten).collect()
    })
}

/// Taking it away may leave more, in the types around.
pub fn all_slack(module: &Indexed) -> Slack {
    [tighten_matrices, tighten_arrays, close_gaps]
        .map(|it| it(module))
        .concat()
}

pub fn packed(mut module: Indexed) -> Indexed {
    for _ in 0..2 * MOST_DEPTH {
        let lowered = all_slack(&module).concat();
        if lowered.is_empty() {
            break;
        }
        for (at, line) in lowered {
            module.listing.lines[at] = line;
        }
        module = Indexed::new(module.listing);
    }
    module
}
