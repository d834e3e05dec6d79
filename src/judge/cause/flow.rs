//! Turns of control flow that front ends seldom write, and that compilers therefore get wrong.

use super::draft::{Change, Draft};
use super::scene::Scene;
use crate::ir::{Block, Id, Instruction, Op, Opcode, op};

/// One way out of a block.
pub struct Edge<'a> {
    scene: &'a Scene,
    from: Block,
    /// None for a return.
    to: Option<Block>,
}

/// One of a switch's cases.
pub struct Case {
    pub is_negative: bool,
    pub is_wide: bool,
    pub goes_to_default: bool,
    pub goes_to_merge: bool,
    /// Whether an earlier case has its target.
    pub is_repeat: bool,
}

impl<'a> Edge<'a> {
    pub fn new(scene: &'a Scene, from: Block, to: Block) -> Self {
        let to = Some(to);
        Self { scene, from, to }
    }

    fn merge_of(&self, header: Option<Block>) -> Option<Block> {
        self.scene.module.merge_block(header?)
    }

    /// The merge block of the construct that it starts in, which is where plain flow would go.
    fn plain_target(&self) -> Option<Block> {
        self.merge_of(self.scene.module.nesting(self.from).construct)
    }

    fn loop_around(&self) -> Option<Block> {
        self.scene.module.nesting(self.from).innermost_loop
    }

    fn switch_around(&self) -> Option<Block> {
        self.scene.module.nesting(self.from).switch
    }

    fn leads_to(&self, block: Option<Block>) -> bool {
        self.to.is_some() && self.to == block
    }

    pub fn is_in_switch(&self) -> bool {
        self.switch_around().is_some()
    }

    pub fn is_in_loop(&self) -> bool {
        self.loop_around().is_some()
    }

    pub fn returns(&self) -> bool {
        self.to.is_none()
    }

    pub fn breaks_from_loop(&self) -> bool {
        self.leads_to(self.merge_of(self.loop_around()))
    }

    pub fn breaks_from_switch(&self) -> bool {
        self.leads_to(self.merge_of(self.switch_around()))
    }

    pub fn continues(&self) -> bool {
        let header = self.loop_around();
        self.leads_to(header.and_then(|it| self.scene.module.continue_target(it)))
            && self.scene.module.nesting(self.from).construct != header
    }

    /// The targets of the switch around it, the default first, if it leads to one of them.
    fn cases_if_falling(&self) -> Option<Vec<Block>> {
        let cases = Vec::from_iter(self.scene.module.successors(self.switch_around()?));
        let leaves = self.breaks_from_switch() || self.breaks_from_loop() || self.continues();
        (!leaves && cases.contains(&self.to?)).then_some(cases)
    }

    pub fn falls_through(&self) -> bool {
        self.cases_if_falling().is_some()
    }

    pub fn falls_into_other_branch(&self) -> bool {
        let module = &self.scene.module;
        let is_selection = |&header: &Block| {
            !module.is_loop_header(header) && module.ends_in(header, Op::BranchConditional)
        };
        let header = module.nesting(self.from).construct.filter(is_selection);
        let leaves = self.breaks_from_switch() || self.breaks_from_loop() || self.continues();
        let mut branches = header.into_iter().flat_map(|it| module.successors(it));
        !leaves && branches.any(|it| self.leads_to(Some(it)))
    }

    pub fn falls_from_default(&self) -> bool {
        let holds_it = |cases: Vec<Block>| self.scene.module.dominates(cases[0], self.from);
        self.cases_if_falling().is_some_and(holds_it)
    }

    pub fn falls_into_default(&self) -> bool {
        (self.cases_if_falling()).is_some_and(|it| self.leads_to(Some(it[0])))
    }
}

/// Leads each edge that is wanted to the merge block of the construct that it starts in. If
/// nothing came there before, that block goes where the edge did.
pub fn straighten(draft: &mut Draft, is_wanted: fn(&Edge) -> bool) -> Vec<Change> {
    let (scene, module) = (draft.scene, &draft.scene.module);
    let straighten = |at: usize, label: Id| {
        let (end, from) = (scene.parent.line(at), module.block_labelled(label)?);
        let edge = |to| Edge { scene, from, to };
        let plain = edge(None).plain_target()?;
        let is_odd = |to| to != Some(plain) && is_wanted(&edge(to));
        let straight = match end.opcode {
            Op::Return | Op::ReturnValue if is_odd(None) => {
                Instruction::branch(module.label(plain))
            }
            _ => end.clone().map_ids(|id| match module.block_labelled(id) {
                Some(to) if is_odd(Some(to)) => module.label(plain),
                _ => id,
            }),
        };
        let change = (straight != *end).then(|| Change::setting(at, [straight]))?;
        let dead_end = scene.parent.block(module.label(plain))?.terminator;
        if scene.parent.line(dead_end).opcode != Op::Unreachable {
            return Some(change);
        }
        let odd = module.successors(from).find(|&it| is_odd(Some(it)));
        let onward = odd.map_or(end.clone(), |it| Instruction::branch(module.label(it)));
        Some(change.set(dead_end, [onward]))
    };
    let blocks = scene.parent.blocks.iter();
    blocks
        .filter_map(|it| straighten(it.terminator, it.label))
        .collect()
}

pub fn drop_cases(draft: &mut Draft, is_wanted: fn(Case) -> bool) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let drop = |(at, switch): (usize, &Instruction)| {
        let selector = scene.numeric_of(switch.id_at(0))?;
        let merge = parent.line(parent.block_at(at)?.merge?).id_at(0);
        let (mut fewer, mut seen) = (switch.clone(), Vec::new());
        let words = selector.width.div_ceil(32).max(1) as usize;
        fewer.operands.truncate(2);
        for case in switch.operands.get(2..)?.chunks_exact(words + 1) {
            let (top, target) = (case[words - 1].word(), Id(case[words].word()));
            let is_dropped = is_wanted(Case {
                is_negative: top >> (selector.width.saturating_sub(1) % 32) != 0,
                is_wide: words > 1,
                goes_to_default: target == switch.id_at(1),
                goes_to_merge: target == merge,
                is_repeat: seen.contains(&target),
            });
            seen.push(target);
            fewer
                .operands
                .extend(case.iter().copied().filter(|_| !is_dropped));
        }
        (fewer != *switch).then(|| Change::setting(at, [fewer]))
    };
    let switches = parent.code().filter(|it| it.1.opcode == Op::Switch);
    switches.filter_map(drop).collect()
}

/// Makes a plain branch of each conditional one whose two targets are the same.
pub fn join_equal_targets(draft: &mut Draft) -> Vec<Change> {
    let parent = &draft.scene.parent;
    let ends = parent
        .blocks
        .iter()
        .map(|it| (it, parent.line(it.terminator)));
    ends.filter(|(_, end)| end.opcode == Op::BranchConditional && end.id_at(1) == end.id_at(2))
        .map(|(block, end)| {
            let plain = Change::setting(block.terminator, [Instruction::branch(end.id_at(1))]);
            let selection = block
                .merge
                .filter(|&at| parent.line(at).opcode == Op::SelectionMerge);
            selection
                .into_iter()
                .fold(plain, |change, at| change.set(at, []))
        })
        .collect()
}

/// Makes copies of the phis of each block that has one way in.
pub fn copy_lone_phis(draft: &mut Draft) -> Vec<Change> {
    let code = draft.scene.parent.code();
    code.filter(|it| it.1.opcode == Op::Phi && it.1.operands.len() == 2)
        .map(|(at, phi)| {
            let mut copy = phi.clone();
            copy.opcode = Op::CopyObject;
            copy.operands.truncate(1);
            Change::setting(at, [copy])
        })
        .collect()
}

/// Takes the hints off each loop, selection or function, as `opcode` says.
pub fn clear_hints(draft: &mut Draft, opcode: Op) -> Vec<Change> {
    let (mask, rest) = match opcode {
        Op::LoopMerge => (2, 0),
        Op::SelectionMerge => (1, 0),
        _ => (0, 1),
    };
    let lines = draft.scene.parent.lines();
    lines
        .filter(|it| it.1.opcode == opcode && it.1.word_at(mask) != 0)
        .map(|(at, line)| {
            let mut plain = line.clone();
            plain.operands.truncate(mask + 1 + rest);
            plain.operands[mask] = crate::ir::Operand::Literal(0);
            Change::setting(at, [plain])
        })
        .collect()
}

/// Takes away the blocks that nothing reaches and no construct needs.
pub fn drop_unreached(draft: &mut Draft) -> Vec<Change> {
    let (parent, module) = (&draft.scene.parent, &draft.scene.module);
    let is_spare = |label| {
        let block = module.block_labelled(label);
        block.is_some_and(|it| !module.nesting(it).visited && !module.is_reachable(it))
    };
    let spare = parent.blocks.iter().filter(|it| is_spare(it.label));
    let lines = Vec::from_iter(spare.flat_map(|it| it.lines.clone()));
    let change = (lines.iter()).fold(Change::default(), |change, &at| change.set(at, []));
    Vec::from_iter((!lines.is_empty()).then_some(change))
}

/// Lays each function's blocks out so that only a back edge leads to an earlier one.
pub fn order_blocks(draft: &mut Draft) -> Vec<Change> {
    let (parent, module) = (&draft.scene.parent, &draft.scene.module);
    let order = |function| {
        let blocks = Vec::from_iter(module.blocks(function));
        let named = |block| [module.merge_block(block), module.continue_target(block)];
        let onward = |block| {
            let targets = module
                .successors(block)
                .chain(named(block).into_iter().flatten());
            // The back edge of a continue construct that is never reached has no dominator.
            let back = move |it| module.is_loop_header(it) && !module.laid_out_before(block, it);
            targets.filter(move |&it| !back(it))
        };
        let mut waiting = std::collections::BTreeMap::<Id, usize>::new();
        for target in blocks.iter().flat_map(|&it| onward(it)) {
            *waiting.entry(module.label(target)).or_default() += 1;
        }
        let (mut left, mut change, mut has_moved) = (blocks.clone(), Change::default(), false);
        let mut lines = Vec::new();
        while !left.is_empty() {
            let is_ready = |it: &Block| waiting.get(&module.label(*it)).is_none_or(|it| *it == 0);
            let next = left.iter().position(is_ready)?;
            has_moved |= next > 0;
            let block = left.remove(next);
            onward(block).for_each(|it| *waiting.entry(module.label(it)).or_insert(1) -= 1);
            for at in parent.block(module.label(block))?.lines.clone() {
                lines.push(parent.line(at).clone());
                change = change.set(at, []);
            }
        }
        let start = parent.block(module.label(*blocks.first()?))?.lines.start;
        has_moved.then(|| change.insert(start, lines))
    };
    module.functions().filter_map(order).collect()
}

/// Hides from the compiler each condition or selector, as `opcode` says, that it could know.
pub fn veil_choices(draft: &mut Draft, opcode: Op) -> Vec<Change> {
    let scene = draft.scene;
    let choices = scene.parent.code().filter(|it| it.1.opcode == opcode);
    let known = choices.filter(|it| scene.may_be_constant(it.1.id_at(0)));
    known.filter_map(|it| draft.veil_operand(it.0, 0)).collect()
}

/// Hides from the compiler each operand of a phi that is computed from constants alone.
pub fn veil_computed_constants(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let is_computed = |value| {
        let line = parent.definition(value);
        let line = line.filter(|it| it.opcode.is(op::COMPUTES) || it.opcode == Op::ExtInst);
        line.is_some_and(|it| scene.arguments(it).iter().all(|it| scene.is_constant(it.1)))
    };
    let phis = parent.code().filter(|it| it.1.opcode == Op::Phi);
    let edges = phis.flat_map(|(at, it)| scene.arguments(it).into_iter().map(move |it| (at, it)));
    (edges.filter(|it| is_computed(it.1.1)))
        .filter_map(|(at, it)| draft.veil_operand(at, it.0))
        .collect()
}

/// Makes one block of each continue target and the blocks that it runs straight on into.
pub fn join_continue_blocks(draft: &mut Draft) -> Vec<Change> {
    let (parent, module) = (&draft.scene.parent, &draft.scene.module);
    let next = |&at: &usize| {
        let (block, end) = (
            &parent.blocks[at],
            parent.line(parent.blocks[at].terminator),
        );
        let next = parent.blocks.get(at + 1)?;
        let joined = module.block_labelled(next.label)?;
        let is_straight = end.opcode == Op::Branch && end.id_at(0) == next.label;
        let is_plain = module.predecessors(joined).len() == 1
            && !module.is_merge_or_continue(joined)
            && !module.is_loop_header(joined)
            && parent.line(next.lines.start + 1).opcode != Op::Phi;
        (is_straight && block.merge.is_none() && is_plain).then_some(at + 1)
    };
    let join = |first: usize| {
        let label = parent.blocks[first].label;
        let is_due = module.is_continue_target(module.block_labelled(label)?);
        let chain = std::iter::successors(is_due.then_some(first), next);
        let last = chain.last().filter(|&it| it > first)?;
        let seams = parent.blocks[first..=last].windows(2);
        let seams = seams.flat_map(|it| [it[0].terminator, it[1].lines.start]);
        let change = seams.fold(Change::default(), |change, at| change.set(at, []));
        Some(change.and(with_parent_renamed(
            draft,
            parent.blocks[last].label,
            label,
            None,
        )))
    };
    (0..parent.blocks.len()).filter_map(join).collect()
}

/// Has the phis of one block, or of all, name another parent.
pub fn with_parent_renamed(draft: &Draft, old: Id, new: Id, within: Option<Id>) -> Change {
    let parent = &draft.scene.parent;
    let is_within = |at| within.is_none() || parent.block_at(at).map(|it| it.label) == within;
    let phis = parent
        .code()
        .filter(|it| it.1.opcode == Op::Phi && is_within(it.0));
    let operands = phis.flat_map(|(at, phi)| phi.id_operands().map(move |it| (at, it)));
    let parents = operands.filter(|(_, it)| it.1 == old);
    parents.fold(Change::default(), |change, (at, it)| {
        change.pass(at, it.0, new)
    })
}
