//! What the writer remembers: of the module, of the function it is in, and of the expression.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::known::Value;
use super::types::{Layout, Scalar, Ty};
use crate::ir::{Id, Instruction, StorageClass};

/// A part of memory. Its access chain is not written until it is used.
#[derive(Clone, Debug)]
pub struct Place {
    pub base: Id,
    pub path: SmallVec<[Id; 6]>,
    pub ty: Ty,
    pub storage: StorageClass,
}

impl Place {
    pub fn at(base: Id, ty: Ty, storage: StorageClass) -> Self {
        Self {
            base,
            path: SmallVec::new(),
            ty,
            storage,
        }
    }

    pub fn then(&self, index: Id, ty: Ty) -> Self {
        let mut part = Self { ty, ..self.clone() };
        part.path.push(index);
        part
    }
}

/// Memory that holds defined values, and that this invocation alone reads and writes.
#[derive(Clone, Debug)]
pub struct Owned {
    pub key: u64,
    pub place: Place,
    /// Whether it is a variable of this function, which nothing else can alias.
    pub is_local: bool,
}

/// A value that dominates the code being written.
#[derive(Clone, Copy, Debug)]
pub struct Pooled {
    pub key: u64,
    pub value: Value,
    /// Nothing uses it yet. It is observed at the end of its scope if that stays so.
    pub is_pending: bool,
    /// Implementations may differ on it, so it is observed and never computed with.
    pub is_final: bool,
}

/// A variable that control flow carries along.
#[derive(Clone, Copy, Debug)]
pub enum Carried {
    InPhis(Value),
    InMemory(Id, Ty),
}

/// A branch to a block that is not written yet.
#[derive(Clone, Debug)]
pub struct Edge {
    pub from: Id,
    pub carried: Vec<Carried>,
}

/// Where the rules of structured control flow let the current block branch to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exits {
    pub selection_merge: Option<Id>,
    pub switch_merge: Option<Id>,
    pub loop_merge: Option<Id>,
    pub continue_target: Option<Id>,
    pub may_return: bool,
}

/// What holds within one construct.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub exits: Exits,
    /// Whether all invocations get here together.
    pub is_uniform: bool,
    pub is_in_continue_construct: bool,
    /// How often this code may run in one call of its function, at most.
    pub repeats: u32,
    pub depth: u32,
}

/// The function being written.
#[derive(Default)]
pub struct Body {
    pub entry: Id,
    pub variables: Vec<Instruction>,
    /// Comes after the variables, and so dominates all of `code`.
    pub prologue: Vec<Instruction>,
    pub code: Vec<Instruction>,
    /// None after a terminator, until another block is opened.
    pub block: Option<Id>,
    pub edges: FxHashMap<Id, Vec<Edge>>,
    pub pool: Vec<Pooled>,
    pub owned: Vec<Owned>,
    pub carried: Vec<Carried>,
    pub context: Context,
    /// The greatest `repeats` so far, with those of callees.
    pub cost: u32,
    pub returns: Option<Ty>,
    /// How many calls lie between `main` and this.
    pub call_depth: u32,
    /// Which of the results are this invocation's.
    pub record: Option<Id>,
}

/// How the operands of one expression are chosen.
#[derive(Clone, Debug)]
pub struct Tree {
    pub operations_left: u32,
    /// Of a hundred operands, how many are constants.
    pub constants: u32,
    /// Each operation feeds the next, whose other operands are constants or come again.
    pub is_chain: bool,
    /// What operands whose type is free tend to have.
    pub focus: Scalar,
    /// The operation whose operand is being chosen.
    pub parent: Option<RowId>,
    /// What the next operation takes as an operand, if it can.
    pub subject: Option<Value>,
    /// What it takes beside the subject, if that needs no guard.
    pub partner: Option<Value>,
    pub wants_exact: bool,
    /// Its inputs differ between invocations, or an operation across them would show nothing.
    pub varies: bool,
    /// The values in it so far.
    pub nearby: Vec<Value>,
}

impl Tree {
    pub const EMPTY: Self = Self {
        operations_left: 0,
        constants: 0,
        is_chain: false,
        focus: Scalar::Unsigned(32),
        parent: None,
        subject: None,
        partner: None,
        wants_exact: false,
        varies: false,
        nearby: Vec::new(),
    };
}

/// A place in the table of operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowId {
    pub family: usize,
    pub row: usize,
}

/// A function that is finished.
#[derive(Clone, Debug)]
pub struct Callee {
    pub key: u64,
    pub id: Id,
    pub returns: Option<Ty>,
    pub values: Vec<Ty>,
    pub pointees: Vec<Ty>,
    pub takes_aliases: bool,
    /// The key of the global memory that it was written to work on.
    pub global: Option<u64>,
    pub cost: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Inputs,
    Uniforms,
    PushConstants,
    /// Has a record for each invocation.
    Results,
    /// What all invocations write.
    Shared,
}

/// What a member of a buffer is for. With its type, it tells it from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An array that grows by an element for each value observed.
    Observations,
    Numbered(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub role: Role,
    /// Without a layout. For observations, that of an element.
    pub ty: Ty,
    pub length: u32,
}

/// It gains members as they are needed, and is declared last.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub kind: BufferKind,
    /// A second one aliases the first.
    pub variables: Vec<Id>,
    pub layout: Layout,
    pub members: Vec<Member>,
}

/// A global variable that is declared when it is first asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Global {
    BuiltIn(u32),
    Input(Ty, u32),
    Exchanged(Ty),
    RuntimeArray,
    Sampler(bool),
    /// By the id of its type.
    Image(Id),
}
