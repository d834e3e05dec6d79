//! The declarations that a pass's edits may need. A candidate keeps only those that it uses.

use rustc_hash::FxHashMap;

use super::indexed::{constant_of, type_of_scalar};
use super::parent::Parent;
use crate::interpret::{Literal, Scalar};
use crate::ir::{Id, Instruction, Op};

pub type Key = (Op, Option<Id>, Vec<u32>);

pub struct Additions<'a> {
    parent: &'a Parent,
    next: u32,
    declared: FxHashMap<Key, Id>,
    pub annotations: Vec<Instruction>,
    pub globals: Vec<Instruction>,
    /// The pointers that stand for ports, each with what it holds at first, if that is known.
    pub ports: FxHashMap<Id, Vec<Literal>>,
}

pub fn key(line: &Instruction) -> Key {
    let words = line.operands.iter().map(|it| it.word());
    (line.opcode, line.result_type, words.collect())
}

impl<'a> Additions<'a> {
    pub fn new(parent: &'a Parent) -> Self {
        let mut declared = FxHashMap::default();
        for (_, line) in parent.globals() {
            if let Some(id) = line.result {
                declared.entry(key(line)).or_insert(id);
            }
        }
        Self {
            parent,
            next: parent.listing.bound(),
            declared,
            annotations: Vec::new(),
            globals: Vec::new(),
            ports: FxHashMap::default(),
        }
    }

    /// Above every id so far.
    pub fn bound(&self) -> u32 {
        self.next
    }

    pub fn fresh(&mut self) -> Id {
        self.next = self.next.saturating_add(1);
        Id(self.next - 1)
    }

    /// Declares it anew, whatever result it has.
    pub fn distinct(&mut self, line: Instruction) -> Id {
        let id = self.fresh();
        self.globals.push(line.with_result(id));
        id
    }

    /// Declares it unless the like is declared.
    pub fn shared(&mut self, line: Instruction) -> Id {
        let key = key(&line);
        let known = self.declared.get(&key).copied();
        let id = known.unwrap_or_else(|| self.distinct(line));
        self.declared.insert(key, id);
        id
    }

    /// A scalar or a vector, from the bits of each lane.
    pub fn constant(&mut self, ty: Id, lanes: &[u64]) -> Option<Id> {
        let declaration = self.parent.definition(ty)?;
        let of = |opcode| Instruction::value(opcode, ty, Id::NONE);
        let line = match (declaration.opcode, lanes) {
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, &[bits]) => {
                constant_of(ty, Literal::new(self.parent.scalar(ty)?, bits))
            }
            (Op::TypeVector, _) if lanes.iter().all(|&it| it == 0) => of(Op::ConstantNull),
            (Op::TypeVector, _) => {
                let lane = |&bits| self.constant(declaration.id_at(0), &[bits]);
                of(Op::ConstantComposite).ids(lanes.iter().map(lane).collect::<Option<Vec<_>>>()?)
            }
            _ => return None,
        };
        Some(self.shared(line))
    }

    /// A scalar type, or for several lanes a vector.
    pub fn numeric_type(&mut self, scalar: Scalar, lanes: u32) -> Id {
        let lane = self.shared(type_of_scalar(scalar));
        match lanes {
            1 => lane,
            _ => self.shared(Instruction::new(Op::TypeVector).id(lane).literal(lanes)),
        }
    }

    /// A constant with a number in each lane, whether or not the module has its type.
    pub fn splat(&mut self, literal: Literal, lanes: u32) -> Id {
        let ty = self.numeric_type(literal.scalar, 1);
        let lane = self.shared(constant_of(ty, literal));
        if lanes == 1 {
            return lane;
        }
        let ty = self.numeric_type(literal.scalar, lanes);
        let vector = Instruction::value(Op::ConstantComposite, ty, Id::NONE);
        self.shared(vector.ids((0..lanes).map(|_| lane)))
    }

    /// A pointer to a plain input or output, of the type with which it is accessed. Only a candidate
    /// that uses it declares anything for it.
    pub fn port(&mut self, initial: Option<Vec<Literal>>) -> Id {
        let pointer = self.fresh();
        self.ports.insert(pointer, initial.unwrap_or_default());
        pointer
    }

    pub fn zero(&mut self, ty: Id) -> Option<Id> {
        match self.parent.opcode_of(ty) {
            Op::TypeMatrix | Op::TypeArray | Op::TypeStruct => {
                Some(self.shared(Instruction::value(Op::ConstantNull, ty, Id::NONE)))
            }
            _ => self.constant(ty, &[0]),
        }
    }

    /// What a value held in the failing run.
    pub fn held(&mut self, value: Id) -> Option<Id> {
        let parent = self.parent;
        self.constant(parent.type_of(value)?, parent.trace.as_ref()?.held(value)?)
    }

    /// For a value whose definition is gone.
    pub fn stand_in(&mut self, value: Id) -> Option<Id> {
        let ty = self.parent.type_of(value)?;
        let constant = self.held(value).or_else(|| self.zero(ty));
        Some(constant.unwrap_or_else(|| self.shared(Instruction::value(Op::Undef, ty, Id::NONE))))
    }

    pub fn index(&mut self, index: u32) -> Id {
        self.splat(Literal::new(self.parent.word_type(), index.into()), 1)
    }
}
