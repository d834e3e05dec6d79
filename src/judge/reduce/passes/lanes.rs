//! A pass that computes one lane of a vector with scalars, all the way back to where it came from.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op, Opcode, Operand, op};
use crate::judge::reduce::ports::is_port;

/// How far back a lane is followed. Beyond that it is extracted.
const DEPTH: u32 = 24;

struct Split<'a, 'p> {
    parent: &'a Parent,
    additions: &'a mut Additions<'p>,
    lanes: FxHashMap<(Id, u32), Id>,
    /// What follows the line at each position.
    code: BTreeMap<usize, Vec<Instruction>>,
}

impl Split<'_, '_> {
    fn count(&self, value: Id) -> u32 {
        self.parent.lanes_of(value).map_or(1, |it| it.1)
    }

    /// Whether each lane of the result comes from that lane of the operands.
    fn is_lanewise(&self, line: &Instruction, count: u32) -> bool {
        use Op::*;
        let mixes = matches!(
            line.opcode,
            VectorInsertDynamic
                | VectorTimesMatrix
                | MatrixTimesVector
                | CompositeExtract
                | FunctionCall
                | GroupNonUniformBallot
        );
        let counts = Vec::from_iter(line.id_operands().map(|it| self.count(it.1)));
        !mixes
            && !line.opcode.is(op::READS_IMAGE)
            && counts.contains(&count)
            && counts.iter().all(|&it| it == 1 || it == count)
    }

    /// The lane of the vectors and scalars that lie end to end.
    fn lane_among(&mut self, parts: &[Id], mut lane: u32, depth: u32) -> Option<Id> {
        for &part in parts {
            match lane.checked_sub(self.count(part)) {
                Some(later) => lane = later,
                None => return self.lane(part, lane, depth),
            }
        }
        None
    }

    /// Anything but a vector is its own lane.
    fn lane(&mut self, value: Id, lane: u32, depth: u32) -> Option<Id> {
        let (parent, count) = (self.parent, self.count(value));
        if let Some(known) = (count == 1)
            .then_some(&value)
            .or(self.lanes.get(&(value, lane)))
        {
            return Some(*known);
        }
        let (at, line) = (parent.position(value)?, parent.definition(value)?);
        let ty = parent.definition(line.result_type?)?.id_at(0);
        let ids = Vec::from_iter(line.id_operands().map(|it| it.1));
        let deeper = depth + 1;
        let mut scalar = match line.opcode {
            Op::ConstantNull | Op::Undef => return self.additions.zero(ty),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return ids.get(lane as usize).copied();
            }
            _ if parent.block_at(at).is_none() => return None,
            _ if depth > DEPTH => None,
            Op::CompositeConstruct | Op::CopyObject => return self.lane_among(&ids, lane, deeper),
            Op::VectorShuffle => {
                return self.lane_among(&ids, line.word_at(2 + lane as usize), deeper);
            }
            Op::CompositeInsert => {
                let source = line.id_at(usize::from(line.word_at(2) != lane));
                return self.lane(source, lane, deeper);
            }
            Op::Load if is_port(parent, line.id_at(0)) => {
                let held = parent
                    .held(value)
                    .and_then(|it| Some(vec![*it.get(lane as usize)?]));
                Some(Instruction::new(Op::Load).id(self.additions.port(held)))
            }
            _ => self.is_lanewise(line, count).then(|| line.clone()),
        };
        let result = self.additions.fresh();
        self.lanes.insert((value, lane), result);
        for operand in scalar.iter_mut().flat_map(|it| &mut it.operands) {
            if let Operand::Id(id) = operand {
                *id = self.lane(*id, lane, deeper)?;
            }
        }
        let extract = || {
            Instruction::new(Op::CompositeExtract)
                .id(value)
                .literal(lane)
        };
        let mut scalar = scalar.unwrap_or_else(extract).with_result(result);
        scalar.result_type = Some(ty);
        if scalar.opcode == Op::VectorTimesScalar {
            scalar.opcode = Op::FMul;
        }
        let place = if scalar.opcode == Op::Phi {
            at
        } else {
            parent.behind(at)
        };
        let code = self.code.entry(place).or_default();
        let phis = code.iter().filter(|_| scalar.opcode != Op::Phi).count();
        code.insert(phis, scalar);
        Some(result)
    }
}

/// The lane as a scalar, and the edit that computes it.
fn split(parent: &Parent, additions: &mut Additions, vector: Id, lane: u32) -> Option<(Id, Edit)> {
    let mut split = Split {
        parent,
        additions,
        lanes: FxHashMap::default(),
        code: BTreeMap::new(),
    };
    let scalar = split.lane(vector, lane, 0)?;
    let edit = split
        .code
        .into_iter()
        .fold(Edit::default(), |edit, (at, code)| {
            edit.set(at, [parent.line(at).clone()].into_iter().chain(code))
        });
    Some((scalar, edit))
}

/// For each lane that is extracted, and each of a vector that is stored in a port.
pub fn to_scalars(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    let count = |id| parent.lanes_of(id).map(|it| it.1).filter(|&it| it > 1);
    for (at, line) in parent.code() {
        let (first, second) = (line.id_at(0), line.id_at(1));
        match (line.opcode, line.result) {
            (Op::Store, _) if is_port(parent, first) => {
                for lane in 0..count(second).unwrap_or(0) {
                    let store = Instruction::new(Op::Store).id(additions.port(None));
                    let split = split(parent, additions, second, lane);
                    edits.extend(split.map(|(scalar, edit)| edit.set(at, [store.id(scalar)])));
                }
            }
            (Op::CompositeExtract, Some(value)) if count(first).is_some() => {
                let split = split(parent, additions, first, line.word_at(1));
                edits.extend(split.map(|(scalar, edit)| edit.remove(at).rename(value, scalar)));
            }
            _ => {}
        }
    }
    edits
}
