//! What each subgroup operation gives.

use smallvec::SmallVec;

use super::state::Invocation;
use crate::interpret::collective::{Extent, MaskOperation, Peer, SubgroupOperation};
use crate::interpret::compute::{Lane, LaneFunction, Precision};
use crate::interpret::delivery::carried;
use crate::interpret::operand::Operand;
use crate::interpret::value::{Cell, Register, Scalar, Taint};

/// The invocations of a subgroup or quad that take part, by rising lane.
struct Active<'i> {
    members: Vec<&'i mut Invocation>,
    size: u32,
}

/// `members` are of one subgroup or quad of `size` lanes, and sorted. Helpers take part only in the
/// operations of a quad, and get undefined results from the others.
pub fn apply(
    operation: SubgroupOperation,
    [result, value]: [Operand; 2],
    precision: Precision,
    members: &mut [Invocation],
    size: u32,
    taint: Taint,
) {
    let has_helpers = operation.is_of_quad() || matches!(operation, SubgroupOperation::OfMask(_));
    let (members, idle): (Vec<_>, Vec<_>) =
        (members.iter_mut()).partition(|it| has_helpers || !it.demoted);
    for invocation in idle {
        for register in result.span().iter() {
            invocation.registers.set(register, Cell::UNDEFINED);
        }
    }
    let mut active = Active { members, size };
    for index in 0..result.cells {
        let cells = match operation {
            SubgroupOperation::Elect => active.each(|at| Cell::exact((at == 0).into())),
            SubgroupOperation::Ballot => active.all(active.ballot(value.start, index)),
            SubgroupOperation::AllEqual(equal) => {
                let equal = binary(equal, [value.scalar, Scalar::Bool], precision);
                active.all(active.all_equal(equal, value))
            }
            SubgroupOperation::Fold {
                combine,
                identity,
                extent,
            } => {
                let combine = binary(combine, [value.scalar; 2], precision);
                active.fold(
                    combine,
                    identity,
                    extent,
                    value.start.plus(index),
                    value.scalar,
                )
            }
            SubgroupOperation::Read(peer) => active.read(peer, value.start.plus(index)),
            SubgroupOperation::OfMask(operation) => {
                active.each(|at| active.of_mask(operation, at, value))
            }
        };
        for (invocation, mut cell) in active.members.iter_mut().zip(cells) {
            cell.bits &= result.scalar.mask();
            invocation
                .registers
                .set(result.start.plus(index), cell.tainted(taint));
        }
    }
}

pub fn binary(
    function: LaneFunction,
    [from, into]: [Scalar; 2],
    precision: Precision,
) -> impl Fn(Cell, Cell) -> Cell {
    move |a, b| {
        function(&Lane {
            arguments: [a, b, Cell::default(), Cell::default()],
            from,
            into,
            precision,
        })
    }
}

type Cells = SmallVec<[Cell; 8]>;

impl Active<'_> {
    fn lane(&self, at: usize) -> u32 {
        self.members[at].seat.position % self.size
    }

    fn get(&self, at: usize, register: Register) -> Cell {
        self.members[at].registers.get(register)
    }

    fn each(&self, cell: impl FnMut(usize) -> Cell) -> Cells {
        (0..self.members.len()).map(cell).collect()
    }

    fn all(&self, cell: Cell) -> Cells {
        self.each(|_| cell)
    }

    fn ballot(&self, predicate: Register, word: u32) -> Cell {
        let voters = (0..self.members.len()).filter(|&at| self.lane(at) / 32 == word);
        voters.fold(Cell::exact(0), |ballot, at| {
            let vote = self.get(at, predicate);
            let bits = ballot.bits | (vote.bits & 1) << (self.lane(at) % 32);
            Cell::new(bits, ballot.taint | vote.taint)
        })
    }

    fn all_equal(&self, equal: impl Fn(Cell, Cell) -> Cell, value: Operand) -> Cell {
        let mut result = Cell::exact(1);
        for at in 0..self.members.len() {
            for register in value.span().iter() {
                let (first, own) = (self.get(0, register), self.get(at, register));
                let same = equal(first, own);
                result = Cell::new(result.bits & same.bits, result.taint | same.taint);
            }
        }
        result
    }

    fn fold(
        &self,
        combine: impl Fn(Cell, Cell) -> Cell,
        identity: u64,
        extent: Extent,
        value: Register,
        scalar: Scalar,
    ) -> Cells {
        // No mode preserves a special float here, and the least of only NaNs is undefined.
        let excused = |cell| carried(scalar, cell);
        let cluster = match extent {
            Extent::Cluster(size) if size > self.size => return self.all(Cell::UNDEFINED),
            Extent::Cluster(size) => size,
            _ => self.size,
        };
        let (mut cells, mut start, mut sum) = (Cells::new(), 0, None);
        for at in 0..self.members.len() {
            if self.lane(at) / cluster != self.lane(start) / cluster {
                (start, sum) = (at, None);
            }
            let (before, own) = (sum, excused(self.get(at, value)));
            let after = before.map_or(own, |before| combine(before, own));
            sum = Some(after);
            match extent {
                Extent::Inclusive => cells.push(after),
                Extent::Exclusive => cells.push(before.unwrap_or(excused(Cell::exact(identity)))),
                Extent::Subgroup | Extent::Cluster(_) | Extent::Quad => {
                    cells.push(after);
                    cells[start..].fill(after);
                }
            }
        }
        cells
    }

    /// Reading a lane that takes no part gives an undefined value.
    fn read(&self, peer: Peer, value: Register) -> Cells {
        let size = u64::from(self.size);
        self.each(|at| {
            let own = u64::from(self.lane(at));
            let mut taint = Taint::NONE;
            let mut operand = |register| {
                let cell = self.get(at, register);
                taint |= cell.taint;
                cell.bits
            };
            let lane = match peer {
                Peer::First => Some(self.lane(0).into()),
                Peer::Broadcast(lane) => {
                    let wanted = operand(lane);
                    let agrees = |it: &&mut Invocation| it.registers.get(lane).bits == wanted;
                    self.members.iter().all(agrees).then_some(wanted)
                }
                Peer::Lane(lane) | Peer::QuadLane(lane) => Some(operand(lane)),
                Peer::Xor(mask) => Some(own ^ operand(mask)),
                Peer::Up(delta) => own.checked_sub(operand(delta)),
                Peer::Down(delta) => own.checked_add(operand(delta)),
                Peer::Rotate { delta, cluster } => {
                    let cluster = cluster.map_or(size, u64::from);
                    let within = own.wrapping_add(operand(delta)) % cluster;
                    (cluster <= size).then_some(own / cluster * cluster + within)
                }
                Peer::QuadSwap(direction) => Some(own ^ operand(direction).saturating_add(1)),
            };
            let position = |it: &&mut Invocation| u64::from(it.seat.position) % size;
            let found =
                lane.and_then(|lane| self.members.binary_search_by_key(&lane, position).ok());
            found
                .map_or(Cell::UNDEFINED, |at| self.get(at, value))
                .tainted(taint)
        })
    }

    /// Only the bits of lanes that the subgroup has count, and only their words need be defined.
    fn of_mask(&self, operation: MaskOperation, at: usize, mask: Operand) -> Cell {
        let (own, all) = (1u128 << self.lane(at), u128::MAX >> (128 - self.size));
        let (wanted, mut taint) = match operation {
            MaskOperation::OwnBit => (own, Taint::NONE),
            MaskOperation::Bit(index) => match self.get(at, index) {
                index if index.bits < self.size.into() => (1 << index.bits, index.taint),
                index => return Cell::UNDEFINED.tainted(index.taint),
            },
            MaskOperation::Count(Extent::Inclusive) => (own | (own - 1), Taint::NONE),
            MaskOperation::Count(Extent::Exclusive) => (own - 1, Taint::NONE),
            _ => (all, Taint::NONE),
        };
        let mut bits = 0;
        for word in (0..mask.cells.min(4)).filter(|word| (wanted >> (32 * word)) as u32 != 0) {
            let cell = self.get(at, mask.start.plus(word));
            bits |= u128::from(cell.bits as u32) << (32 * word) & wanted;
            taint |= cell.taint;
        }
        let result = match operation {
            MaskOperation::Lowest => (bits != 0).then(|| bits.trailing_zeros()),
            MaskOperation::Highest => bits.checked_ilog2(),
            _ => Some(bits.count_ones()),
        };
        result
            .map_or(Cell::UNDEFINED, |it| Cell::exact(it.into()))
            .tainted(taint)
    }
}
