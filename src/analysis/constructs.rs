//! Which selections and loops lie around each block.

use super::dominance::{block_graph, structural_successors};
use crate::ir::{Block, Capability, Function, Module, Op};

/// The constructs around one block, each named by its header. A header and its merge block lie
/// outside their own construct; a continue construct lies inside its loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    /// Whether edges and merge instructions lead here from the entry, in a shader.
    pub visited: bool,
    pub construct: Option<Block>,
    pub innermost_loop: Option<Block>,
    /// The innermost switch, unless a loop lies between.
    pub switch: Option<Block>,
    /// In the continue construct of the innermost loop, or a header that is its own continue target.
    pub continuing: bool,
    /// `continuing` for this loop or for any loop further out.
    pub on_continue_path: bool,
    pub depth: u32,
    pub loop_depth: u32,
}

#[derive(Clone, Debug)]
pub struct Constructs {
    by_number: Vec<Nesting>,
}

/// A construct that the walk is in.
#[derive(Clone, Copy, Default)]
struct Open {
    inside: Nesting,
    merge: Option<Block>,
    continue_target: Option<Block>,
}

impl Constructs {
    pub fn of(module: &Module, function: Function) -> Self {
        let entry = module.entry_block(function);
        let Some(entry) = entry.filter(|_| module.has_capability(Capability::Shader)) else {
            return Self {
                by_number: Vec::new(),
            };
        };
        let (blocks, graph) = block_graph(module, function, |it| structural_successors(module, it));
        let mut by_number = vec![Nesting::default(); blocks.len()];
        let mut outer = Vec::new();
        let mut top = Open::default();
        top.inside.visited = true;
        for number in graph.reverse_postorder(module.block_number(entry)) {
            let Some(block) = blocks[number as usize] else {
                continue;
            };
            if top.merge == Some(block) {
                top = outer.pop().unwrap_or_default();
            }
            if top.continue_target == Some(block) {
                (top.inside.continuing, top.inside.on_continue_path) = (true, true);
            }
            let record = &mut by_number[number as usize];
            *record = top.inside;
            if module.is_header(block) {
                outer.push(top);
                top = top.entering(module, block);
                if top.continue_target == Some(block) {
                    (record.continuing, record.on_continue_path) = (true, true);
                }
            }
        }
        Self { by_number }
    }

    pub fn nesting(&self, module: &Module, block: Block) -> Nesting {
        self.by_number
            .get(module.block_number(block))
            .copied()
            .unwrap_or_default()
    }
}

impl Open {
    fn entering(mut self, module: &Module, header: Block) -> Self {
        self.merge = module.merge_block(header);
        self.inside.construct = Some(header);
        self.inside.depth += 1;
        if let Some(target) = module.continue_target(header) {
            self.continue_target = Some(target);
            self.inside.innermost_loop = Some(header);
            self.inside.switch = None;
            self.inside.loop_depth += 1;
            self.inside.continuing = target == header;
            self.inside.on_continue_path |= target == header;
        } else if module.ends_in(header, Op::Switch) {
            self.inside.switch = Some(header);
        }
        self
    }
}
