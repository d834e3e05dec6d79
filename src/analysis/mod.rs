//! What can be worked out from a module: dominance, constructs, calls and availability.
//!
//! [`Program`] builds the analyses of a function when they are first asked for, and again only
//! after one of that function's edges or blocks has changed.

mod availability;
mod calls;
mod constructs;
mod dominance;
mod graph;
mod index;
pub mod naive;

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

pub use constructs::{Constructs, Nesting};
pub use dominance::Dominators;
pub use graph::{DominatorTree, Graph};
pub use index::AvailabilityIndex;

use crate::ir::{Block, Function, Module};

/// A module with its analyses. Edits go straight to the module.
#[derive(Clone, Debug)]
pub struct Program {
    module: Module,
    dominators: Cache<Dominators>,
    post_dominators: Cache<Dominators>,
    constructs: Cache<Constructs>,
}

/// One analysis of each function, with the flow version that it was built from.
#[derive(Clone, Debug)]
struct Cache<T> {
    entries: RefCell<Vec<Option<Versioned<T>>>>,
    build: fn(&Module, Function) -> T,
}

type Versioned<T> = (u64, Rc<T>);

impl<T> Cache<T> {
    fn new(build: fn(&Module, Function) -> T) -> Self {
        Self {
            entries: RefCell::default(),
            build,
        }
    }

    #[inline]
    fn get(&self, module: &Module, function: Function) -> Rc<T> {
        if let Some(Some((version, analysis))) = self.entries.borrow().get(function.index())
            && *version == module.flow_version(function)
        {
            return Rc::clone(analysis);
        }
        self.rebuild(module, function)
    }

    fn rebuild(&self, module: &Module, function: Function) -> Rc<T> {
        let analysis = Rc::new((self.build)(module, function));
        let mut entries = self.entries.borrow_mut();
        let length = entries.len().max(function.index() + 1);
        entries.resize(length, None);
        entries[function.index()] = Some((module.flow_version(function), Rc::clone(&analysis)));
        analysis
    }
}

impl Program {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            dominators: Cache::new(Dominators::of),
            post_dominators: Cache::new(Dominators::post),
            constructs: Cache::new(Constructs::of),
        }
    }

    pub fn dominators(&self, function: Function) -> Rc<Dominators> {
        self.dominators.get(self, function)
    }

    pub fn post_dominators(&self, function: Function) -> Rc<Dominators> {
        self.post_dominators.get(self, function)
    }

    pub fn constructs(&self, function: Function) -> Rc<Constructs> {
        self.constructs.get(self, function)
    }

    /// Whether edges lead to the block from its function's entry.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.is_entry(block)
            || self
                .dominators(self.function_of(block))
                .contains(self, block)
    }

    /// A reachable block dominates itself. An unreachable one takes no part.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let function = self.function_of(a);
        function == self.function_of(b) && self.dominators(function).dominates(self, a, b)
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.dominators(self.function_of(block))
            .immediate(self, block)
    }

    /// Whether every path from `b` that leaves the function passes `a`. A block from which no
    /// path leaves takes no part; an unreachable one does.
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        let function = self.function_of(a);
        function == self.function_of(b) && self.post_dominators(function).dominates(self, a, b)
    }

    /// The constructs around a block. All absent if the structured walk does not visit it.
    pub fn nesting(&self, block: Block) -> Nesting {
        self.constructs(self.function_of(block))
            .nesting(self, block)
    }

    /// Whether the block is the merge block of a header that the structured walk visits.
    pub fn is_structured_merge(&self, block: Block) -> bool {
        self.header_merging_at(block)
            .is_some_and(|header| self.nesting(header).visited)
    }
}

impl Deref for Program {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Program {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}
