//! Walking a module: sections, functions, blocks and the edges between them.

use smallvec::SmallVec;

use super::handles::Handle;
use super::module::{BlockData, FunctionData, Place};
use super::{Block, Function, Id, Inst, Module, Op, Operand, Section, is_merge};

impl Module {
    pub fn section(&self, section: Section) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.inst_chains
            .starting_at(self.sections[section as usize].first)
    }

    pub fn globals(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.section(Section::Globals)
    }

    #[inline]
    pub fn is_global(&self, inst: Inst) -> bool {
        self.data(inst).place == Place::Section(Section::Globals)
    }

    /// The next instruction of the same block, section or parameter list.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.inst_chains.next(inst)
    }

    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.inst_chains.previous(inst)
    }

    /// `first` and all that follows it in its list.
    #[inline]
    pub fn starting_at(&self, first: Inst) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.inst_chains.starting_at(Some(first))
    }

    /// Sorts the instructions of one block or section.
    #[inline]
    pub fn rank(&self, inst: Inst) -> u64 {
        self.inst_chains.rank(inst)
    }

    /// Whether `a` comes before `b`, which is in the same block or section.
    #[inline]
    pub fn precedes(&self, a: Inst, b: Inst) -> bool {
        self.rank(a) < self.rank(b)
    }

    /// The block whose body holds the instruction. Labels and markers are in no body.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        match self.data(inst).place {
            Place::Body(block) => Some(block),
            _ => None,
        }
    }

    /// The block whose body defines the id.
    #[inline]
    pub fn defining_block(&self, id: impl Into<Id>) -> Option<Block> {
        self.block_of(self.def(id)?)
    }

    /// The function that holds an instruction, parameter or label, or that it opens.
    #[inline]
    pub fn function_holding(&self, inst: Inst) -> Option<Function> {
        match self.data(inst).place {
            Place::Body(block) | Place::Label(block) => Some(self.function_of(block)),
            Place::Frame(function) | Place::Parameters(function) => Some(function),
            _ => None,
        }
    }

    /// Below [`Self::instruction_numbers`] of its function, and unique there.
    #[inline]
    pub fn instruction_number(&self, inst: Inst) -> usize {
        self.numbers[inst.index()] as usize
    }
}

/// Blocks.
impl Module {
    #[inline]
    pub(super) fn block_data(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }

    #[inline]
    pub fn block_labelled(&self, label: impl Into<Id>) -> Option<Block> {
        self.ids.read(label.into(), |it| it.block)
    }

    #[inline]
    pub fn block_opened_by(&self, label: Inst) -> Option<Block> {
        match self.data(label).place {
            Place::Label(block) => Some(block),
            _ => None,
        }
    }

    #[inline]
    pub fn label(&self, block: Block) -> Id {
        self.block_data(block).label_id
    }

    #[inline]
    pub fn function_of(&self, block: Block) -> Function {
        self.block_data(block).function
    }

    /// Below [`Self::block_numbers`] of its function, and unique there.
    #[inline]
    pub fn block_number(&self, block: Block) -> usize {
        self.block_data(block).number as usize
    }

    /// The instructions after the label, without markers.
    #[inline]
    pub fn body(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.inst_chains
            .starting_at(self.block_data(block).body.first)
    }

    /// The first instruction; the label, in the middle of an edit that has emptied the block.
    #[inline]
    pub fn first_in(&self, block: Block) -> Inst {
        let data = self.block_data(block);
        data.body.first.unwrap_or(data.label)
    }

    /// The last instruction; the label, in the middle of an edit that has emptied the block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        let data = self.block_data(block);
        data.body.last.unwrap_or(data.label)
    }

    #[inline]
    pub fn ends_in(&self, block: Block, opcode: Op) -> bool {
        self.opcode(self.terminator(block)) == opcode
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.body(block)
            .take_while(|&inst| self.opcode(inst) == Op::Phi)
    }

    #[inline]
    pub fn merge_instruction(&self, block: Block) -> Option<Inst> {
        (self.block_data(block).merges > 0).then_some(())?;
        self.previous(self.terminator(block))
            .filter(|&inst| is_merge(self.opcode(inst)))
    }

    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.merge_instruction(block).is_some()
    }

    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.merge_instruction(block)
            .is_some_and(|merge| self.opcode(merge) == Op::LoopMerge)
    }

    #[inline]
    pub fn merge_block(&self, header: Block) -> Option<Block> {
        self.block_labelled(self.id_at(self.merge_instruction(header)?, 0))
    }

    #[inline]
    pub fn continue_target(&self, header: Block) -> Option<Block> {
        let merge = self.merge_instruction(header)?;
        (self.opcode(merge) == Op::LoopMerge).then(|| self.block_labelled(self.id_at(merge, 1)))?
    }

    /// Whether any merge instruction, reachable or not, names the block as its merge block.
    pub fn is_merge_block(&self, block: Block) -> bool {
        self.headers_naming(block, 0).next().is_some()
    }

    pub fn is_continue_target(&self, block: Block) -> bool {
        self.headers_naming(block, 1).next().is_some()
    }

    pub fn is_merge_or_continue(&self, block: Block) -> bool {
        self.uses(self.label(block))
            .any(|at| is_merge(self.opcode(at.inst)))
    }

    /// The header whose merge block this is.
    pub fn header_merging_at(&self, block: Block) -> Option<Block> {
        self.headers_naming(block, 0).next()
    }

    fn headers_naming(&self, block: Block, position: usize) -> impl Iterator<Item = Block> + '_ {
        self.uses(self.label(block))
            .filter(move |at| at.position == position && is_merge(self.opcode(at.inst)))
            .filter_map(|at| self.block_of(at.inst))
    }

    /// The merge instruction, or else the terminator: anything may be inserted before it.
    #[inline]
    pub fn last_insertion_point(&self, block: Block) -> Inst {
        self.merge_instruction(block)
            .unwrap_or_else(|| self.terminator(block))
    }

    /// The first instruction after the block's phis and variables.
    pub fn first_insertion_point(&self, block: Block) -> Inst {
        let leads = |inst| {
            matches!(
                self.opcode(inst),
                Op::Phi | Op::Variable | Op::UntypedVariableKHR
            )
        };
        let leaders = self
            .body(block)
            .take_while(|&inst| leads(inst) || self.is_debug_info(inst));
        match leaders.filter(|&inst| leads(inst)).last() {
            Some(last) => self.next(last).unwrap_or(last),
            None => self.first_in(block),
        }
    }

    /// The targets of the terminator, once for each operand that names them.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        let terminator = self.terminator(block);
        let slots = self.slot_range(terminator);
        let (skipped, count) = match self.opcode(terminator) {
            Op::Branch => (0, 1),
            Op::BranchConditional => (1, 2),
            Op::Switch => (1, slots.len()),
            _ => (0, 0),
        };
        let first = slots.start + skipped;
        (first..slots.end.min(first + count)).filter_map(|slot| {
            match self.slots[slot].operand(self.pool[slot]) {
                Operand::Id(label) => self.block_labelled(label),
                _ => None,
            }
        })
    }

    /// The target of a block that ends in `OpBranch`.
    #[inline]
    pub fn branch_target(&self, block: Block) -> Option<Block> {
        let branch = self.terminator(block);
        (self.opcode(branch) == Op::Branch).then(|| self.block_labelled(self.id_at(branch, 0)))?
    }

    /// The sources of the edges to a block in no particular order, once for each edge,
    /// unreachable ones included.
    #[inline]
    pub fn edge_sources(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        self.uses(self.label(block))
            .filter_map(|at| match self.opcode(at.inst) {
                Op::Branch | Op::BranchConditional | Op::Switch => self.block_of(at.inst),
                _ => None,
            })
    }

    /// The same in layout order.
    pub fn predecessors(&self, block: Block) -> SmallVec<[Block; 4]> {
        let mut sources = SmallVec::new();
        for source in self.edge_sources(block) {
            sources.push(source);
        }
        if sources.len() > 1 {
            sources.sort_unstable_by_key(|&source| self.block_rank(source));
        }
        sources
    }

    pub fn distinct_predecessors(&self, block: Block) -> SmallVec<[Block; 4]> {
        let mut sources = self.predecessors(block);
        sources.dedup();
        sources
    }

    #[inline]
    pub fn block_after(&self, block: Block) -> Option<Block> {
        self.block_chains.next(block)
    }

    pub fn block_before(&self, block: Block) -> Option<Block> {
        self.block_chains.previous(block)
    }

    /// Sorts the blocks of one function into layout order.
    #[inline]
    pub fn block_rank(&self, block: Block) -> u64 {
        self.block_chains.rank(block)
    }

    #[inline]
    pub fn laid_out_before(&self, a: Block, b: Block) -> bool {
        self.block_rank(a) < self.block_rank(b)
    }

    #[inline]
    pub fn is_entry(&self, block: Block) -> bool {
        self.entry_block(self.function_of(block)) == Some(block)
    }
}

/// Functions.
impl Module {
    #[inline]
    pub(super) fn function_data(&self, function: Function) -> &FunctionData {
        &self.functions[function.index()]
    }

    pub fn functions(&self) -> impl Iterator<Item = Function> + Clone + '_ {
        self.function_chains.starting_at(self.function_list.first)
    }

    pub fn function_named(&self, id: impl Into<Id>) -> Option<Function> {
        match self.data(self.def(id)?).place {
            Place::Frame(function) => Some(function),
            _ => None,
        }
    }

    /// The `OpFunction`.
    #[inline]
    pub fn definition(&self, function: Function) -> Inst {
        self.function_data(function).definition
    }

    #[inline]
    pub fn function_id(&self, function: Function) -> Id {
        self.data(self.definition(function)).result
    }

    pub fn return_type(&self, function: Function) -> Id {
        self.data(self.definition(function)).result_type
    }

    pub fn function_type(&self, function: Function) -> Id {
        self.id_at(self.definition(function), 1)
    }

    pub fn parameters(&self, function: Function) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.inst_chains
            .starting_at(self.function_data(function).parameters.first)
    }

    /// In layout order.
    pub fn blocks(&self, function: Function) -> impl Iterator<Item = Block> + Clone + '_ {
        self.block_chains.starting_at(self.entry_block(function))
    }

    /// The bodies of all blocks, in layout order.
    pub fn instructions(&self, function: Function) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.blocks(function).flat_map(|block| self.body(block))
    }

    /// The terminators that have no target, oldest first. Costs no pass over the function.
    pub fn exits(&self, function: Function) -> impl Iterator<Item = Inst> + '_ {
        let onward = self.exits.range((function, Inst::at(0))..);
        onward.map_while(move |&(owner, inst)| (owner == function).then_some(inst))
    }

    /// None for a function that is only declared.
    #[inline]
    pub fn entry_block(&self, function: Function) -> Option<Block> {
        self.function_data(function).blocks.first
    }

    pub fn last_block(&self, function: Function) -> Option<Block> {
        self.function_data(function).blocks.last
    }

    /// The non-semantic instructions between this function and the next.
    pub fn trailer(&self, function: Function) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.inst_chains
            .starting_at(self.function_data(function).trailer.first)
    }

    /// The function whose trailer holds the instruction.
    pub fn function_trailed_by(&self, inst: Inst) -> Option<Function> {
        match self.data(inst).place {
            Place::Trailer(function) => Some(function),
            _ => None,
        }
    }

    /// Sorts functions into layout order.
    pub fn function_rank(&self, function: Function) -> u64 {
        self.function_chains.rank(function)
    }

    /// Whether the function holds an opaque instruction, so that its ids and edges are not all
    /// known and it must be left as it is.
    #[inline]
    pub fn is_frozen(&self, function: Function) -> bool {
        self.function_data(function).frozen
    }

    #[inline]
    pub fn block_numbers(&self, function: Function) -> usize {
        self.function_data(function).block_numbers as usize
    }

    pub fn instruction_numbers(&self, function: Function) -> usize {
        self.function_data(function).instruction_numbers as usize
    }

    /// How many edits the function has had.
    pub fn edits(&self, function: Function) -> u64 {
        self.function_data(function).edits
    }
}
