//! The blocks between one way in and one way out.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Block, Inst, Module, Op, is_merge, is_terminator};
use crate::transform::{Context, Inapplicable};

/// The blocks that `entry` dominates and `exit` post-dominates. Control comes in at `entry` alone
/// and leaves from `exit` alone, and each construct lies wholly inside or outside, except for a
/// selection that `exit` heads.
#[derive(Clone, Debug)]
pub struct Region {
    pub entry: Block,
    pub exit: Block,
    layout: SmallVec<[Block; 8]>,
    /// The same blocks by handle, which edits to the layout do not disturb.
    members: SmallVec<[Block; 8]>,
}

impl Region {
    /// In layout order, so `entry` first. `exit` need not be last.
    pub fn blocks(&self) -> &[Block] {
        &self.layout
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.binary_search(&block).is_ok()
    }

    /// Whether the instruction is in the body of one of the blocks.
    pub fn holds(&self, module: &Module, inst: Inst) -> bool {
        module.block_of(inst).is_some_and(|it| self.contains(it))
    }

    /// The bodies of the blocks, in layout order.
    pub fn instructions<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Inst> + 'a {
        self.layout.iter().flat_map(|&block| module.body(block))
    }
}

impl Context {
    /// The region from `entry` to `exit`, which may be one block. All its blocks are reachable;
    /// the predecessors of `entry` need not be.
    pub fn region(&self, entry: Block, exit: Block) -> Result<Region, Inapplicable> {
        ensure!(
            !self.is_loop_header(exit),
            "the region would end at a loop header"
        );
        let members = self.blocks_between(entry, exit)?;
        let mut layout = members.clone();
        layout.sort_unstable_by_key(|&block| self.block_rank(block));
        let region = Region {
            entry,
            exit,
            layout,
            members,
        };
        for &block in region.blocks() {
            self.check_border_at(block, &region)?;
        }
        self.check_post_dominance(&region)?;
        Ok(region)
    }

    /// The blocks that edges lead to from `entry` without passing `exit`, by handle.
    fn blocks_between(
        &self,
        entry: Block,
        exit: Block,
    ) -> Result<SmallVec<[Block; 8]>, Inapplicable> {
        ensure!(
            self.dominates(entry, exit),
            "the region's entry does not dominate its exit"
        );
        let mut found: SmallVec<[Block; 8]> = smallvec![entry];
        let mut pending = found.clone();
        while let Some(block) = pending.pop() {
            if block == exit {
                continue;
            }
            ensure!(
                self.successors(block).next().is_some(),
                "the function can be left from inside the region"
            );
            for next in self.successors(block) {
                if let Err(index) = found.binary_search(&next) {
                    ensure!(self.dominates(entry, next), "an edge leaves the region");
                    found.insert(index, next);
                    pending.push(next);
                }
            }
        }
        Ok(found)
    }

    fn check_border_at(&self, block: Block, region: &Region) -> Result<(), Inapplicable> {
        // The exit's merge instruction and terminator belong to what follows the region.
        let is_inside = |source: Block| source != region.exit && region.contains(source);
        for at in self.uses(self.label(block)) {
            let opcode = self.opcode(at.inst);
            if opcode == Op::Phi || self.block_of(at.inst).is_some_and(is_inside) {
                continue;
            }
            ensure!(!is_merge(opcode), "a construct crosses the region's border");
            ensure!(
                is_terminator(opcode) && block == region.entry,
                "the region has a second way in"
            );
        }
        let named = [self.merge_block(block), self.continue_target(block)];
        ensure!(
            block == region.exit || named.into_iter().flatten().all(|it| region.contains(it)),
            "a construct crosses the region's border"
        );
        Ok(())
    }

    /// Only cycles can still break the definition: one that is never left, or one around the
    /// region that leads from the blocks after it back to its exit.
    fn check_post_dominance(&self, region: &Region) -> Result<(), Inapplicable> {
        let function = self.function_of(region.entry);
        let (before, after) = (self.dominators(function), self.post_dominators(function));
        let ends_at_exit = |&block: &Block| after.dominates(self, region.exit, block);
        ensure!(
            region.blocks().iter().all(ends_at_exit),
            "the region's exit does not post-dominate its blocks"
        );
        let mut dominated = before.dominated_by(self, region.entry);
        ensure!(
            dominated.all(|block| !ends_at_exit(&block) || region.contains(block)),
            "a loop leads from the blocks after the region back to its exit"
        );
        Ok(())
    }
}
