//! Dominator trees over the blocks of a function.

use super::{DominatorTree, Graph};
use crate::ir::{Block, Function, Module};

/// A function's blocks by number, and a graph over the numbers with one spare node at the end.
pub(super) fn block_graph<I: IntoIterator<Item = Block>>(
    module: &Module,
    function: Function,
    successors: impl Fn(Block) -> I,
) -> (Vec<Option<Block>>, Graph) {
    let mut blocks = vec![None; module.block_numbers(function) + 1];
    let mut graph = Graph::new(blocks.len());
    for block in module.blocks(function) {
        blocks[module.block_number(block)] = Some(block);
        let targets = successors(block)
            .into_iter()
            .filter(|&it| module.function_of(it) == function);
        graph.set_successors(
            module.block_number(block),
            targets.map(|it| module.block_number(it)),
        );
    }
    (blocks, graph)
}

/// A block's merge block and continue target, then the targets of its edges.
pub(super) fn structural_successors(module: &Module, block: Block) -> impl Iterator<Item = Block> {
    let merge = module.merge_instruction(block).into_iter();
    let named = merge.flat_map(|merge| module.id_operands(merge));
    named
        .filter_map(|(_, label)| module.block_labelled(label))
        .chain(module.successors(block))
}

/// Every block passed to a method must be of the function that the tree was built for.
#[derive(Clone, Debug)]
pub struct Dominators {
    tree: DominatorTree,
    blocks: Vec<Option<Block>>,
}

impl Dominators {
    pub fn of(module: &Module, function: Function) -> Self {
        Self::with_edges(module, function, |block| module.successors(block))
    }

    /// Dominance as the validator's structural rules see it, where a header also leads to its
    /// merge block and continue target.
    pub fn structural(module: &Module, function: Function) -> Self {
        Self::with_edges(module, function, |block| {
            structural_successors(module, block)
        })
    }

    /// Dominance if the function's blocks had these successors.
    pub fn with_edges<I: IntoIterator<Item = Block>>(
        module: &Module,
        function: Function,
        successors: impl Fn(Block) -> I,
    ) -> Self {
        let (blocks, graph) = block_graph(module, function, successors);
        let entry = module
            .entry_block(function)
            .map(|entry| module.block_number(entry));
        let tree = entry
            .map(|entry| DominatorTree::new(&graph, entry))
            .unwrap_or_default();
        Self { tree, blocks }
    }

    /// Post-dominance: dominance over reversed edges, from all blocks that have no successor.
    pub fn post(module: &Module, function: Function) -> Self {
        let (blocks, graph) = block_graph(module, function, |block| module.successors(block));
        let exits = module
            .blocks(function)
            .filter(|&it| module.successors(it).next().is_none());
        let (mut reversed, spare) = (graph.reversed(), blocks.len() - 1);
        reversed.set_successors(spare, exits.map(|exit| module.block_number(exit)));
        Self {
            tree: DominatorTree::new(&reversed, spare),
            blocks,
        }
    }

    #[inline]
    pub fn contains(&self, module: &Module, block: Block) -> bool {
        self.tree.contains(module.block_number(block))
    }

    #[inline]
    pub fn dominates(&self, module: &Module, a: Block, b: Block) -> bool {
        self.tree
            .dominates(module.block_number(a), module.block_number(b))
    }

    pub fn immediate(&self, module: &Module, block: Block) -> Option<Block> {
        self.blocks[self.tree.parent(module.block_number(block))?]
    }

    /// The block, its immediate dominator, and so on up. Empty if the tree lacks the block.
    pub fn ancestors(&self, module: &Module, block: Block) -> impl Iterator<Item = Block> + Clone {
        let first = Some(block).filter(|&block| self.contains(module, block));
        std::iter::successors(first, |&block| self.immediate(module, block))
    }

    /// The blocks that a block dominates, itself first and each before those it dominates.
    pub fn dominated_by(
        &self,
        module: &Module,
        block: Block,
    ) -> impl Iterator<Item = Block> + Clone {
        let subtree = self.tree.subtree(module.block_number(block));
        subtree
            .iter()
            .filter_map(|&number| self.blocks[number as usize])
    }
}
