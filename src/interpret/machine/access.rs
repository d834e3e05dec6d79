//! Accesses memory.

use std::collections::BTreeMap;

use super::state::{Invocation, Machine};
use crate::interpret::bytecode::{Atomic, Bytecode, Region};
use crate::interpret::bytes::Bytes;
use crate::interpret::compute::Lane;
use crate::interpret::delivery::{is_beyond_descriptors, read_from_image};
use crate::interpret::inputs::Draw;
use crate::interpret::operand::Operand;
use crate::interpret::ordering::Class;
use crate::interpret::place::{DESCRIPTOR_STRIDE, Place, Space};
use crate::interpret::races::{Access, AccessKind, Conflict};
use crate::interpret::stop::Stop;
use crate::interpret::stop::UndefinedBehaviour::{DataRace, OutOfBounds, UndefinedAddress};
use crate::interpret::texel::Texel;
use crate::interpret::types::{Part, Shape};
use crate::interpret::value::{Cell, RegionId, Register, Scalar, Span, Taint};
use crate::interpret::word::WORD_BYTES;

/// Gives each buffer a size unless an earlier run has, and returns that of each region.
pub fn size_buffers(bytecode: &Bytecode, draw: Draw, memory: &mut Bytes) -> Vec<u64> {
    let length = draw.runtime_length(bytecode.group);
    // The least size that its declarations need, and the size that they would like.
    let mut wanted = BTreeMap::<Space, (u64, u64)>::new();
    for buffer in &bytecode.declared.buffers {
        let block = bytecode.declared.types.get(buffer.block);
        let full = block
            .bytes
            .saturating_add(block.tail_stride.saturating_mul(length));
        let sizes = wanted.entry(buffer.space).or_default();
        *sizes = (sizes.0.max(block.bytes), sizes.1.max(full));
    }
    for (space, (least, full)) in wanted {
        let size = memory.sizes.entry(space).or_insert(full);
        *size = least.max(*size).min(DESCRIPTOR_STRIDE).next_multiple_of(4);
    }
    let size_of = |region: &Region| match region {
        Region::Bytes(space) => memory.sizes.get(space).copied(),
        _ => None,
    };
    bytecode
        .regions
        .iter()
        .map(|region| size_of(region).unwrap_or(u64::MAX))
        .collect()
}

impl Machine<'_> {
    #[inline]
    fn region(&mut self, pointer: Cell) -> Result<Region, Stop> {
        self.hazardous(pointer);
        if pointer.is_undefined() || pointer.is_null() {
            return Err(UndefinedAddress.into());
        }
        if self.draw.launch.is_on_device && is_beyond_descriptors(self.bytecode, pointer) {
            return Err(OutOfBounds.into());
        }
        Ok(self
            .bytecode
            .regions
            .get(pointer.region.0 as usize)
            .copied()
            .unwrap_or(Region::OutOfBounds))
    }

    /// Visits the number, address and kind of each scalar of a value in memory.
    fn for_each_scalar(
        &mut self,
        (pointer, region): (Cell, Region),
        value: Operand,
        mut visit: impl FnMut(&mut Self, u32, Cell, Scalar) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let in_bytes = matches!(region, Region::Bytes(_));
        let whole = Part {
            ty: value.ty,
            address: pointer.bits,
            matrix: pointer.matrix,
        };
        let (types, mut index) = (&self.bytecode.declared.types, 0);
        types.walk(whole, 0, &mut |address, scalar| {
            let in_cells = pointer.bits.wrapping_add(index.into());
            let bits = if in_bytes { address } else { in_cells };
            index += 1;
            visit(self, index - 1, Cell { bits, ..pointer }, scalar)
        })
    }

    /// Whether a value is a scalar or vector of 32 bits that lies in neighbouring words of a buffer.
    #[inline]
    fn is_in_plain_words(&self, invocation: &Invocation, pointer: Cell, value: Operand) -> bool {
        let shape = &self.bytecode.declared.types.get(value.ty).shape;
        matches!(shape, Shape::Scalar | Shape::Vector { .. })
            && value.scalar.width() == 32
            && pointer.matrix.component_stride(value.scalar) == WORD_BYTES
            && pointer.bits.is_multiple_of(WORD_BYTES)
            && pointer.region != RegionId::TEXELS
            && !invocation.demoted
    }

    /// What [`Self::access`] comes to for each scalar of such a value.
    fn move_words<const STORES: bool>(
        &mut self,
        invocation: &mut Invocation,
        space: Space,
        pointer: Cell,
        value: Operand,
    ) -> Result<(), Stop> {
        let (member, class) = (invocation.seat.local, Class::Buffer);
        let kind = if STORES {
            AccessKind::Write
        } else {
            AccessKind::Read
        };
        let time = self.ordering.note_access(member, class);
        let size = self.size_of(pointer.region);
        for lane in 0..value.cells {
            self.burn(1)?;
            let place = Place {
                space,
                address: pointer.bits.wrapping_add(u64::from(lane) * WORD_BYTES),
                scalar: value.scalar,
            };
            if place.address % DESCRIPTOR_STRIDE + WORD_BYTES > size {
                return Err(OutOfBounds.into());
            }
            let access = time.map(|time| Access {
                kind,
                invocation: member,
                class,
                time,
                ordering: &self.ordering,
            });
            let register = value.start.plus(lane);
            let new = STORES.then(|| invocation.registers.get(register));
            let (old, conflict) = self.memory.access_word(place, new, access, &self.draw)?;
            let old = self.after_conflict(old, conflict)?;
            if !STORES {
                invocation.registers.set(register, old);
            }
        }
        Ok(())
    }

    /// That of one descriptor's buffer.
    #[inline]
    fn size_of(&self, region: RegionId) -> u64 {
        self.sizes.get(region.0 as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn load(
        &mut self,
        invocation: &mut Invocation,
        result: Operand,
        pointer: Register,
    ) -> Result<(), Stop> {
        let pointer = invocation.registers.get(pointer);
        // Reading a texel outside the image is not undefined behaviour.
        if pointer.region == RegionId::TEXELS && pointer.is_undefined() {
            let undefined = Cell::UNDEFINED.tainted(pointer.taint);
            result
                .span()
                .iter()
                .for_each(|register| invocation.registers.set(register, undefined));
            return Ok(());
        }
        match self.region(pointer)? {
            Region::Local => {
                let memory = Span {
                    start: Register(pointer.bits as u32),
                    cells: result.cells,
                };
                invocation.registers.copy(result.start, memory);
            }
            Region::Descriptors { set, binding } => {
                // Both halves of a sampled image are the same descriptor.
                let halves = if result.cells == 2 { 2 } else { 1 };
                for cell in 0..result.cells {
                    let index = pointer.bits.wrapping_add(cell.into()) / halves;
                    let handle = Texel::image_handle(set, binding, index as u32);
                    invocation
                        .registers
                        .set(result.start.plus(cell), Cell::exact(handle));
                }
            }
            Region::Bytes(space) if self.is_in_plain_words(invocation, pointer, result) => {
                self.move_words::<false>(invocation, space, pointer, result)?;
            }
            region => {
                self.for_each_scalar((pointer, region), result, |machine, index, at, scalar| {
                    let mut cell =
                        machine.access(invocation, at, scalar, None, Some(AccessKind::Read))?;
                    if machine.draw.launch.is_on_device && at.region == RegionId::TEXELS {
                        cell = read_from_image(scalar, cell);
                    }
                    invocation.registers.set(result.start.plus(index), cell);
                    Ok(())
                })?
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        invocation: &mut Invocation,
        pointer: Register,
        value: Operand,
    ) -> Result<(), Stop> {
        let pointer = invocation.registers.get(pointer);
        let region = self.region(pointer)?;
        if let Region::Local = region {
            invocation
                .registers
                .copy(Register(pointer.bits as u32), value.span());
            return Ok(());
        }
        if let Region::Bytes(space) = region
            && self.is_in_plain_words(invocation, pointer, value)
        {
            return self.move_words::<true>(invocation, space, pointer, value);
        }
        self.for_each_scalar((pointer, region), value, |machine, index, at, scalar| {
            let cell = invocation.registers.get(value.start.plus(index));
            machine
                .access(invocation, at, scalar, Some(cell), Some(AccessKind::Write))
                .map(drop)
        })
    }

    pub(super) fn atomic(
        &mut self,
        invocation: &mut Invocation,
        atomic: &Atomic,
    ) -> Result<(), Stop> {
        let (pointer, scalar) = (invocation.registers.get(atomic.pointer), atomic.scalar);
        let kind = match (atomic.reach, atomic.update) {
            (Some(reach), Some(_)) => AccessKind::AtomicWrite(reach, atomic.commuting),
            (Some(reach), None) => AccessKind::AtomicRead(reach),
            (None, Some(_)) => AccessKind::Write,
            (None, None) => AccessKind::Read,
        };
        self.ordering
            .note_atomic(invocation.seat.local, atomic.update.is_some());
        let old = self.access(invocation, pointer, scalar, None, Some(kind))?;
        if let Some(update) = atomic.update {
            let [first, second] = atomic.arguments.map(|it| invocation.registers.get(it));
            let arguments = [old, first, second, Cell::default()];
            let new = update(&Lane::of(scalar, arguments));
            let new = new.tainted(Taint::SCHEDULE.when(old.taint.has(Taint::SCHEDULE)));
            self.access(invocation, pointer, scalar, Some(new), None)?;
        }
        let taint = Taint::SCHEDULE.when(self.concurrent)
            | Taint::UNDEFINED.when(invocation.demoted && atomic.update.is_some());
        invocation.registers.set(atomic.result, old.tainted(taint));
        Ok(())
    }

    /// Gives the scalar at a pointer, and replaces it if there is a new one. The second half of an
    /// atomic has no kind, as the first has recorded it.
    fn access(
        &mut self,
        invocation: &mut Invocation,
        pointer: Cell,
        scalar: Scalar,
        new: Option<Cell>,
        kind: Option<AccessKind>,
    ) -> Result<Cell, Stop> {
        self.burn(1)?;
        if scalar == Scalar::Empty {
            return Ok(Cell::default());
        }
        let region = self.region(pointer)?;
        if pointer.region == RegionId::TEXELS && Texel::is_outside(pointer.bits) {
            return Ok(Cell::UNDEFINED);
        }
        let class = match region {
            Region::Shared { observed: true } => Class::Output,
            Region::Shared { observed: false } => Class::Workgroup,
            Region::Bytes(Space::Texels) => Class::Image,
            _ => Class::Buffer,
        };
        // A helper writes nothing.
        let kind = kind.filter(|&it| it == AccessKind::Read || !invocation.demoted);
        let member = invocation.seat.local;
        let time = kind.and_then(|_| self.ordering.note_access(member, class));
        let access = kind.zip(time).map(|(kind, time)| Access {
            kind,
            invocation: member,
            class,
            time,
            ordering: &self.ordering,
        });
        let (old, conflict) = match region {
            Region::Local => {
                let register = Register(pointer.bits as u32);
                let old = invocation.registers.get(register);
                invocation.registers.set(register, new.unwrap_or(old));
                (old, Conflict::None)
            }
            Region::Shared { observed } => {
                let shared = self.shared.get_mut(pointer.bits as usize).zip(access);
                let conflict = shared.map_or(Conflict::None, |(it, access)| it.1.record(access));
                self.access_shared(invocation, pointer, new, conflict, observed)?
            }
            Region::Bytes(space) => {
                let size = self.size_of(pointer.region);
                if pointer.bits % DESCRIPTOR_STRIDE + scalar.bytes() > size {
                    return Err(OutOfBounds.into());
                }
                let place = Place {
                    space,
                    address: pointer.bits,
                    scalar,
                };
                let new = new.filter(|_| !invocation.demoted);
                self.memory.access(place, new, access, &self.draw)?
            }
            Region::Descriptors { .. } | Region::OutOfBounds => return Err(OutOfBounds.into()),
        };
        self.after_conflict(old, conflict)
    }

    /// What an access reads, unless its conflict ends the run.
    #[inline(always)]
    fn after_conflict(&mut self, old: Cell, conflict: Conflict) -> Result<Cell, Stop> {
        match conflict {
            Conflict::None => Ok(old),
            Conflict::Order => Ok(old.tainted(Taint::SCHEDULE)),
            Conflict::WithinSubgroup => {
                self.influence |= Taint::SUBGROUP;
                Ok(old)
            }
            Conflict::Overwrite | Conflict::Race if self.concurrent => Err(DataRace.into()),
            // Or a helper has read what its own fragment writes, which only a derivative can show.
            Conflict::Synchronised | Conflict::Overwrite | Conflict::Race => {
                self.influence |= Taint::SCHEDULE;
                Ok(old)
            }
        }
    }

    fn access_shared(
        &mut self,
        invocation: &Invocation,
        pointer: Cell,
        new: Option<Cell>,
        conflict: Conflict,
        observed: bool,
    ) -> Result<(Cell, Conflict), Stop> {
        let position = usize::try_from(pointer.bits).ok();
        let (cell, _) = position
            .and_then(|at| self.shared.get_mut(at))
            .ok_or(OutOfBounds)?;
        let old = std::mem::replace(cell, new.unwrap_or(*cell));
        let conflict = match conflict {
            _ if conflict < Conflict::Overwrite => conflict,
            // Every invocation of a patch or mesh may give an output the same value.
            Conflict::Overwrite if observed && (cell.bits == old.bits || old.is_undefined()) => {
                cell.taint |= old.taint;
                Conflict::None
            }
            _ if observed => conflict,
            _ => {
                self.races.regions.insert(pointer.region.0);
                self.races.first_site = self.races.first_site.or(self.site(invocation));
                Conflict::None
            }
        };
        Ok((
            old.tainted(Taint::UNDEFINED.when(self.distrusted.contains(&pointer.region.0))),
            conflict,
        ))
    }

    pub(super) fn array_length(
        &mut self,
        block: Cell,
        offset: u64,
        stride: u64,
    ) -> Result<u64, Stop> {
        let Region::Bytes(Space::Buffer { .. }) = self.region(block)? else {
            return Err(OutOfBounds.into());
        };
        let size = self.size_of(block.region);
        Ok(size.saturating_sub(offset).checked_div(stride).unwrap_or(0))
    }
}
