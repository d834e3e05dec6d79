//! Passes the taint of a branch or an address on to what depends on it, and to nothing else.
//!
//! After a tainted branch the run goes on as usual until the ways meet. Then all that any way could
//! have written is tainted. Buffers are tainted at once and for good, as others may read them.

use super::state::{Doubt, Invocation, Machine};
use crate::interpret::bytecode::{Atomic, Region};
use crate::interpret::compute::Strided;
use crate::interpret::detour::{Detour, Escape};
use crate::interpret::extent::Extent;
use crate::interpret::operand::Operand;
use crate::interpret::stop::UndefinedBehaviour;
use crate::interpret::tracer::Tracer;
use crate::interpret::value::{Cell, RegionId, Register, Registers, Span, Taint};

impl Machine<'_> {
    /// The bits of a value that decides whether the run is defined.
    #[inline]
    pub(super) fn hazardous(&mut self, cell: Cell) -> u64 {
        self.steering.any |= cell.taint;
        self.steering.hazards |= cell.taint;
        cell.bits
    }

    /// The bits on which the step just taken branches.
    #[inline]
    pub(super) fn condition(
        &mut self,
        invocation: &mut Invocation,
        register: Register,
    ) -> Result<u64, UndefinedBehaviour> {
        let cell = invocation.registers.get(register);
        self.steering.any |= cell.taint;
        if cell.is_undefined() {
            return Err(UndefinedBehaviour::UndefinedCondition);
        }
        if cell.taint != Taint::NONE {
            self.doubt(invocation, cell.taint.unbounded());
        }
        Ok(cell.bits)
    }

    fn doubt(&mut self, invocation: &mut Invocation, taint: Taint) {
        invocation.loops.steered_by(taint);
        let bytecode = self.bytecode;
        let branch = invocation.doubt.as_ref().map(|it| it.branch);
        let branch = branch.unwrap_or(invocation.next - 1);
        let Some(detour) = bytecode.detour(branch) else {
            return;
        };
        let registers = &invocation.registers;
        let doubt = invocation.doubt.get_or_insert_with(|| {
            let mut targets = Vec::new();
            for &(pointer, value) in &detour.stores {
                match Tracer::new(bytecode, registers, detour).store(pointer, value) {
                    Some(found) => targets.extend(found),
                    None => targets.push((RegionId::OUT_OF_BOUNDS, Extent::ALL)),
                }
            }
            Box::new(Doubt {
                branch,
                join: detour.join,
                depth: invocation.calls.depth(),
                taint: Taint::NONE,
                targets,
            })
        });
        if doubt.taint | taint == doubt.taint {
            return;
        }
        doubt.taint |= taint;
        self.steering.hazards |= taint.when(detour.is_hazardous);
        match detour.escape {
            Escape::Nothing => {}
            Escape::Discard => self.steering.discards |= taint,
            Escape::Anything => self.influence |= taint,
        }
        self.doubt_buffers(&doubt.targets, taint);
    }

    /// To follow each step.
    #[inline]
    pub(super) fn watch_for_join(&mut self, invocation: &mut Invocation) {
        if let Some(doubt) = &invocation.doubt {
            let depth = invocation.calls.depth();
            if depth < doubt.depth || depth == doubt.depth && Some(invocation.next) == doubt.join {
                self.join(invocation);
            }
        }
    }

    pub(super) fn join(&mut self, invocation: &mut Invocation) {
        let Some(doubt) = invocation.doubt.take() else {
            return;
        };
        let registers = &mut invocation.registers;
        let written = self.bytecode.detour(doubt.branch).map(|it| &it.written);
        for &span in written.into_iter().flatten() {
            self.work += u64::from(span.cells);
            taint_span(registers, span, doubt.taint);
        }
        self.doubt_cells(registers, &doubt.targets, doubt.taint);
    }

    fn doubt_buffers(&mut self, targets: &[(RegionId, Extent)], taint: Taint) {
        self.work += targets.len() as u64;
        for &(region, extent) in targets {
            match self.bytecode.regions.get(region.0 as usize) {
                Some(&Region::Bytes(space)) => self.memory.doubt(space, extent, taint),
                Some(Region::OutOfBounds) if extent == Extent::ALL => self.influence |= taint,
                _ => {}
            }
        }
    }

    fn doubt_cells(
        &mut self,
        registers: &mut Registers,
        targets: &[(RegionId, Extent)],
        taint: Taint,
    ) {
        for &(region, extent) in targets {
            let region = self.bytecode.regions.get(region.0 as usize);
            let count = match region {
                Some(Region::Local) => registers.0.len(),
                Some(Region::Shared { .. }) => self.shared.len(),
                _ => 0,
            };
            for at in (extent.start..count as u64).take_while(|&at| at <= extent.last) {
                let cell = match region {
                    Some(Region::Local) => &mut registers.0[at as usize],
                    _ => &mut self.shared[at as usize].0,
                };
                cell.taint |= taint.when(extent.holds(at));
                self.work += 1;
            }
        }
    }

    /// To follow a load through a pointer.
    #[inline]
    pub(super) fn after_read(&self, registers: &mut Registers, pointer: Register, result: Span) {
        let taint = registers.get(pointer).taint;
        if taint != Taint::NONE {
            taint_span(registers, result, taint);
        }
    }

    /// To follow a store through a pointer. Without a value, it was of one scalar.
    #[inline]
    pub(super) fn after_write(
        &mut self,
        registers: &mut Registers,
        pointer: Register,
        value: Option<Operand>,
    ) {
        let taint = registers.get(pointer).taint.unbounded();
        if taint == Taint::NONE {
            return;
        }
        match Tracer::new(self.bytecode, registers, &Detour::default()).store(pointer, value) {
            Some(targets) => {
                self.doubt_buffers(&targets, taint);
                self.doubt_cells(registers, &targets, taint);
            }
            None => self.influence |= taint,
        }
    }

    pub(super) fn after_atomic(&mut self, registers: &mut Registers, atomic: &Atomic) {
        let (start, pointer) = (atomic.result, atomic.pointer);
        self.after_read(registers, pointer, Span { start, cells: 1 });
        if atomic.update.is_some() {
            self.after_write(registers, pointer, None);
        }
    }

    /// Whether an operation gave a defined result wherever its operands were.
    pub(super) fn stayed_defined(
        &mut self,
        registers: &Registers,
        result: Span,
        operands: [Strided; 2],
    ) -> bool {
        (0..result.cells).all(|lane| {
            let is_undefined = |it: Strided| registers.get(it.at(lane)).is_undefined();
            let cell = registers.get(result.start.plus(lane));
            operands.into_iter().any(is_undefined) || {
                self.hazardous(cell);
                !cell.is_undefined()
            }
        })
    }
}

fn taint_span(registers: &mut Registers, span: Span, taint: Taint) {
    for at in span.iter() {
        registers.set(at, registers.get(at).tainted(taint));
    }
}
