//! Line and scope markers. They belong to no block: each hangs on the instruction after it, moves
//! with it and goes with it, so that the rest of the engine never sees them.

use super::chain::List;
use super::module::Place;
use super::{ExtendedSet, Id, Inst, Instruction, Module, Op, Operand, is_merge, is_terminator};

const DEBUG_SCOPE: u32 = 23;
const DEBUG_NO_SCOPE: u32 = 24;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

impl Module {
    pub(super) fn is_marker(&self, instruction: &Instruction) -> bool {
        match (instruction.opcode, instruction.operands.as_slice()) {
            (Op::Line | Op::NoLine, _) => true,
            (Op::ExtInst, [set, Operand::Literal(number), ..]) => {
                let set = self.extended_set(Id(set.word()));
                match *number {
                    DEBUG_SCOPE | DEBUG_NO_SCOPE => set.is_debug_info(),
                    DEBUG_LINE | DEBUG_NO_LINE => set == ExtendedSet::ShaderDebugInfo,
                    _ => false,
                }
            }
            _ => false,
        }
    }

    pub(super) fn markers(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        self.inst_chains.starting_at(self.first_marker(inst))
    }

    #[inline]
    pub(super) fn first_marker(&self, inst: Inst) -> Option<Inst> {
        self.markers.get(inst.index())?.first
    }

    pub(super) fn marker_list(&mut self, inst: Inst) -> &mut List<Inst> {
        let length = self.markers.len().max(inst.index() + 1);
        self.markers.resize(length, List::default());
        &mut self.markers[inst.index()]
    }

    /// The instruction that a marker hangs on.
    pub fn marked_by(&self, marker: Inst) -> Option<Inst> {
        match self.data(marker).place {
            Place::Marker(marked) => Some(marked),
            _ => None,
        }
    }

    /// The `OpLine` in force after an instruction, given the one in force before it.
    #[inline]
    pub(super) fn line_after(&self, inst: Inst, line: Option<Inst>) -> Option<Inst> {
        match self.opcode(inst) {
            Op::Line => Some(inst),
            opcode => line.filter(|_| opcode != Op::NoLine && !is_terminator(opcode)),
        }
    }

    /// Puts an `OpLine` or `OpNoLine` before an instruction. In a block it also covers up to
    /// `followers` more.
    pub fn add_line_marker(&mut self, inst: Inst, marker: &Instruction, followers: usize) {
        let merge = self.previous(inst).filter(|&it| is_merge(self.opcode(it)));
        let inst = merge.unwrap_or(inst);
        let marker = self.create(Place::Nowhere, marker);
        self.attach(marker, Place::Marker(inst), None);
        let line = self.line_after(marker, None);
        let mut covered = self.block_of(inst).map(|_| inst);
        for _ in 0..=followers {
            let Some(inst) = covered else { break };
            self.insts[inst.index()].line = line;
            covered = self.next(inst);
        }
    }

    pub(super) fn remove_marker(&mut self, marker: Inst) {
        if let Some(id) = self.result(marker) {
            self.strip(id);
        }
        self.remove(marker);
    }

    /// Keeps the markers around an edited instruction where SPIR-V allows them.
    #[inline]
    pub(super) fn settle_markers(&mut self, inst: Inst) {
        if self.markers.is_empty() {
            return;
        }
        if is_merge(self.opcode(inst)) {
            if let Some(branch) = self.next(inst) {
                self.hand_markers(branch, inst);
            }
        } else if self.first_marker(inst).is_some() {
            self.settle_own_markers(inst);
        }
    }

    fn settle_own_markers(&mut self, inst: Inst) {
        if let Some(merge) = self.previous(inst).filter(|&it| is_merge(self.opcode(it))) {
            self.hand_markers(inst, merge);
        } else if matches!(self.opcode(inst), Op::Phi | Op::Variable) {
            // Only OpLine and OpNoLine may stand among phis and variables.
            let extended = |&marker: &Inst| self.opcode(marker) == Op::ExtInst;
            for marker in self.markers(inst).filter(extended).collect::<Vec<_>>() {
                self.remove_marker(marker);
            }
        }
    }

    /// Nothing may stand between a merge instruction and its branch.
    fn hand_markers(&mut self, from: Inst, to: Inst) {
        while let Some(marker) = self.first_marker(from) {
            self.detach(marker);
            self.attach(marker, Place::Marker(to), None);
        }
    }
}
