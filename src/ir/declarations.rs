//! Finds a type or constant by its operands, without a pass over the globals.

use std::hash::Hasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::{Id, Inst, Module, Op, StorageClass, TypeTraits};

#[derive(Clone, Debug, Default)]
pub(super) struct Declarations {
    /// The newest entry with each hash.
    newest: FxHashMap<u64, u32>,
    /// A global, and the entry before it with the same hash. Entries go stale; lookups check.
    entries: Vec<(Inst, Option<u32>)>,
    pub traits: FxHashMap<Id, TypeTraits>,
}

impl Declarations {
    pub fn with_capacity(globals: usize) -> Self {
        Self {
            newest: FxHashMap::with_capacity_and_hasher(globals, FxBuildHasher),
            entries: Vec::with_capacity(globals),
            traits: FxHashMap::with_capacity_and_hasher(globals / 2, FxBuildHasher),
        }
    }
}

fn hash(opcode: Op, result_type: Option<Id>, words: &[u32]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u32(opcode as u32);
    hasher.write_u32(result_type.unwrap_or_default().0);
    words.iter().for_each(|&word| hasher.write_u32(word));
    hasher.finish()
}

impl Module {
    pub(super) fn note_declaration(&mut self, inst: Inst) {
        let (Some(id), opcode) = (self.result(inst), self.opcode(inst)) else {
            return;
        };
        if opcode.is_type() {
            let traits = self.derive_traits(id);
            self.declarations.traits.insert(id, traits);
        } else if matches!(opcode, Op::Variable | Op::ExtInst) {
            return;
        }
        let key = hash(opcode, self.result_type(inst), self.words(inst));
        let Declarations {
            newest, entries, ..
        } = &mut self.declarations;
        let earlier = newest.insert(key, entries.len() as u32);
        entries.push((inst, earlier));
    }

    /// The first type, constant or undefined value with exactly these operands that `accept` takes.
    pub fn find_declared(
        &self,
        opcode: Op,
        result_type: Option<Id>,
        words: &[u32],
        accept: impl Fn(Id) -> bool,
    ) -> Option<Id> {
        let first = self
            .declared(opcode, result_type, words, accept)
            .min_by_key(|&it| self.rank(it));
        self.result(first?)
    }

    /// The last such declaration.
    pub fn find_last_declared(
        &self,
        opcode: Op,
        result_type: Option<Id>,
        words: &[u32],
        accept: impl Fn(Id) -> bool,
    ) -> Option<Id> {
        let last = self
            .declared(opcode, result_type, words, accept)
            .max_by_key(|&it| self.rank(it));
        self.result(last?)
    }

    fn declared(
        &self,
        opcode: Op,
        result_type: Option<Id>,
        words: &[u32],
        accept: impl Fn(Id) -> bool,
    ) -> impl Iterator<Item = Inst> {
        let Declarations {
            newest, entries, ..
        } = &self.declarations;
        let entry = |index: Option<u32>| index.map(|index| entries[index as usize]);
        let newest = entry(newest.get(&hash(opcode, result_type, words)).copied());
        let alike = std::iter::successors(newest, move |&(_, earlier)| entry(earlier));
        alike.map(|(inst, _)| inst).filter(move |&inst| {
            self.is_global(inst)
                && self.opcode(inst) == opcode
                && self.result_type(inst) == result_type
                && self.words(inst) == words
                && self.result(inst).is_some_and(&accept)
        })
    }

    /// The first type with exactly these operands, whatever its decorations.
    pub fn find_type(&self, opcode: Op, words: &[u32]) -> Option<Id> {
        self.find_declared(opcode, None, words, |_| true)
    }

    pub fn find_void_type(&self) -> Option<Id> {
        self.find_type(Op::TypeVoid, &[])
    }

    pub fn find_bool_type(&self) -> Option<Id> {
        self.find_type(Op::TypeBool, &[])
    }

    pub fn find_int_type(&self, width: u32, signed: bool) -> Option<Id> {
        self.find_type(Op::TypeInt, &[width, signed.into()])
    }

    pub fn find_float_type(&self, width: u32) -> Option<Id> {
        self.find_type(Op::TypeFloat, &[width])
    }

    pub fn find_vector_type(&self, component: Id, count: u32) -> Option<Id> {
        self.find_type(Op::TypeVector, &[component.0, count])
    }

    pub fn find_pointer_type(&self, storage: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Op::TypePointer, &[storage as u32, pointee.0])
    }

    pub fn find_struct_type(&self, members: &[Id]) -> Option<Id> {
        self.find_type(Op::TypeStruct, &Id::words(members.iter().copied()))
    }

    pub fn find_function_type(&self, returns: Id, parameters: &[Id]) -> Option<Id> {
        let operands = std::iter::once(returns).chain(parameters.iter().copied());
        self.find_type(Op::TypeFunction, &Id::words(operands))
    }
}
