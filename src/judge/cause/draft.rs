//! Writing the changes that rewrite a module.

use std::collections::BTreeMap;

use super::scene::{Numeric, Scene};
use crate::ir::{Decoration, Id, Instruction, Op, StorageClass};
use crate::judge::reduce::{Additions, Edit, apply};

/// What the word behind a veil is compared with. Next to no input holds it.
const UNLIKELY: u32 = 0x5EED_7A1E;

/// The rewrite of one place.
#[derive(Clone, Default)]
pub struct Change {
    /// What takes the place of the line at each position.
    lines: Vec<(usize, Vec<Instruction>)>,
    /// What goes in front of the line at each position.
    insertions: Vec<(usize, Vec<Instruction>)>,
    /// A line's position, that of one of its operands, and the id that goes there.
    operands: Vec<(usize, usize, Id)>,
}

impl Change {
    pub fn setting(at: usize, lines: impl IntoIterator<Item = Instruction>) -> Self {
        Self::default().set(at, lines)
    }

    pub fn set(mut self, at: usize, lines: impl IntoIterator<Item = Instruction>) -> Self {
        self.lines.push((at, lines.into_iter().collect()));
        self
    }

    pub fn insert(mut self, before: usize, lines: Vec<Instruction>) -> Self {
        self.insertions.push((before, lines));
        self
    }

    pub fn and(mut self, other: Self) -> Self {
        self.lines.extend(other.lines);
        self.insertions.extend(other.insertions);
        self.operands.extend(other.operands);
        self
    }

    pub fn pass(mut self, at: usize, position: usize, id: Id) -> Self {
        self.operands.push((at, position, id));
        self
    }
}

pub struct Draft<'a> {
    pub scene: &'a Scene,
    pub additions: Additions<'a>,
    code: Vec<Instruction>,
    /// A uniform word, of which a compiler knows nothing.
    unknown: Option<Id>,
}

impl<'a> Draft<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            additions: Additions::new(&scene.parent),
            code: Vec::new(),
            unknown: None,
        }
    }

    pub fn ty(&mut self, ty: Numeric) -> Id {
        let line = Instruction::new(ty.scalar);
        let scalar = self.additions.shared(match ty.scalar {
            Op::TypeInt => line.literals([ty.width, ty.is_signed.into()]),
            Op::TypeFloat => line.literal(ty.width),
            _ => line,
        });
        let vector = Instruction::new(Op::TypeVector).id(scalar);
        match ty.lanes {
            1 => scalar,
            lanes => self.additions.shared(vector.literal(lanes)),
        }
    }

    pub fn null(&mut self, ty: Id) -> Id {
        let null = Instruction::value(Op::ConstantNull, ty, Id::NONE);
        let zero = self.additions.zero(ty);
        zero.unwrap_or_else(|| self.additions.shared(null))
    }

    pub fn word(&mut self, value: u32) -> Id {
        let line = Instruction::value(Op::Constant, self.ty(Numeric::WORD), Id::NONE);
        self.additions.shared(line.literal(value))
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        let line = Instruction::new(Op::TypePointer).literal(class as u32);
        self.additions.shared(line.id(pointee))
    }

    /// Adds a line to the code that is being written, with a new result.
    pub fn define(&mut self, line: Instruction) -> Id {
        let id = self.additions.fresh();
        self.code.push(line.with_result(id));
        id
    }

    pub fn op(&mut self, opcode: Op, ty: Id, operands: &[Id]) -> Id {
        self.define(Instruction::value(opcode, ty, Id::NONE).ids(operands.iter().copied()))
    }

    /// The code that has been written since this was last called.
    pub fn take(&mut self) -> Vec<Instruction> {
        std::mem::take(&mut self.code)
    }

    /// Puts that code in the place of a line, with `value` as the line's result.
    pub fn in_place_of(&mut self, at: usize, value: Id) -> Change {
        let (line, mut code) = (self.scene.parent.line(at), self.take());
        match code.last_mut().filter(|it| it.result == Some(value)) {
            Some(last) => last.result = line.result,
            None => code.push(Instruction {
                opcode: Op::CopyObject,
                operands: Instruction::branch(value).operands,
                ..line.clone()
            }),
        }
        Change::setting(at, code)
    }

    /// A new global variable.
    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let line = Instruction::value(Op::Variable, self.pointer_type(class, ty), Id::NONE);
        self.additions.distinct(line.literal(class as u32))
    }

    /// One that may be read before it is written.
    pub fn zeroed_variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let line = Instruction::value(Op::Variable, self.pointer_type(class, ty), Id::NONE);
        let line = line.literal(class as u32).id(self.null(ty));
        self.additions.distinct(line)
    }

    /// A store of a value to a new variable, and what the load that is written gives.
    pub fn through_variable(&mut self, value: Id, ty: Id) -> (Instruction, Id) {
        let variable = self.variable(StorageClass::Private, ty);
        self.through(variable, value, ty)
    }

    /// The same, for a load that may come before the store.
    pub fn through_zeroed_variable(&mut self, value: Id, ty: Id) -> (Instruction, Id) {
        let variable = self.zeroed_variable(StorageClass::Private, ty);
        self.through(variable, value, ty)
    }

    fn through(&mut self, variable: Id, value: Id, ty: Id) -> (Instruction, Id) {
        let store = Instruction::new(Op::Store).ids([variable, value]);
        (store, self.op(Op::Load, ty, &[variable]))
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<u32>) {
        let line = Instruction::new(Op::Decorate).id(id);
        (self.additions.annotations).push(line.literal(decoration as u32).literals(value));
    }

    fn declare_unknown(&mut self) -> Id {
        // A reduced module's own buffers hold one word, and a compiler may mix up two of one shape.
        let members = Instruction::new(Op::TypeStruct).ids([self.ty(Numeric::WORD); 3]);
        let block = self.additions.distinct(members);
        let variable = self.variable(StorageClass::Uniform, block);
        let lines = self.scene.parent.globals().map(|it| it.1);
        let bindings = lines
            .filter(|it| it.opcode == Op::Decorate && it.word_at(1) == Decoration::Binding as u32);
        let free = bindings.map(|it| it.word_at(2).saturating_add(1)).max();
        self.decorate(variable, Decoration::Binding, free.or(Some(0)));
        self.decorate(variable, Decoration::DescriptorSet, Some(0));
        self.decorate(block, Decoration::Block, None);
        for member in 0..3 {
            let offset = [member, Decoration::Offset as u32, 4 * member];
            let line = Instruction::new(Op::MemberDecorate).id(block);
            self.additions.annotations.push(line.literals(offset));
        }
        *self.unknown.insert(variable)
    }

    /// A copy of a value that no compiler can see through, or for what cannot be selected, a plain
    /// copy. None for a pointer, an image and the like.
    pub fn veil(&mut self, value: Id) -> Option<Id> {
        let scene = self.scene;
        let ty = scene.parent.type_of(value)?;
        let lanes = match (scene.numeric(ty), scene.parent.opcode_of(ty)) {
            (Some(numeric), _) => numeric.lanes,
            (None, Op::TypeMatrix | Op::TypeArray | Op::TypeStruct) => {
                if !scene.parent.listing.is_at_least(4) {
                    return Some(self.op(Op::CopyObject, ty, &[value]));
                }
                1
            }
            _ => return None,
        };
        let (word, truth) = (self.ty(Numeric::WORD), Numeric::WORD.truths());
        let unknown = self.unknown.unwrap_or_else(|| self.declare_unknown());
        let (zero, unlikely, null) = (self.word(0), self.word(UNLIKELY), self.null(ty));
        let pointer = self.pointer_type(StorageClass::Uniform, word);
        let pointer = self.op(Op::AccessChain, pointer, &[unknown, zero]);
        let (held, scalar) = (self.op(Op::Load, word, &[pointer]), self.ty(truth));
        let mut condition = self.op(Op::INotEqual, scalar, &[held, unlikely]);
        if lanes > 1 {
            let (vector, parts) = (Numeric { lanes, ..truth }, vec![condition; lanes as usize]);
            let vector = self.ty(vector);
            condition = self.op(Op::CompositeConstruct, vector, &parts);
        }
        // A select of constants may be a trigger itself.
        let [value, null] = [value, null].map(|it| self.op(Op::CopyObject, ty, &[it]));
        Some(self.op(Op::Select, ty, &[condition, value, null]))
    }

    /// Where code goes that an operand of a line is to use.
    pub fn place_for(&self, at: usize, position: usize) -> Option<usize> {
        let parent = &self.scene.parent;
        let (line, block) = (parent.line(at), parent.block_at(at)?);
        let end = match line.opcode {
            Op::Phi => parent.block(line.id_at(position + 1))?,
            _ if at == block.terminator => block,
            Op::Variable => return None,
            _ => return Some(at),
        };
        Some(end.merge.unwrap_or(end.terminator))
    }

    /// Passes one operand of a line through a veil.
    pub fn veil_operand(&mut self, at: usize, position: usize) -> Option<Change> {
        let place = self.place_for(at, position)?;
        let veiled = self.veil(self.scene.parent.line(at).id_at(position))?;
        let change = Change::default().insert(place, self.take());
        Some(change.pass(at, position, veiled))
    }

    /// The module with the changes made. Of two that replace one line, the later is left out.
    pub fn module_with<'c>(&mut self, changes: impl IntoIterator<Item = &'c Change>) -> Vec<u32> {
        let parent = &self.scene.parent;
        let (mut lines, mut insertions) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut operands = Vec::new();
        for change in changes {
            if change.lines.iter().all(|it| !lines.contains_key(&it.0)) {
                lines.extend(change.lines.iter().cloned());
                operands.extend(&change.operands);
                for (at, code) in &change.insertions {
                    insertions.entry(*at).or_default().extend_from_slice(code);
                }
            }
        }
        for &(at, position, id) in operands {
            let (old, code) = (parent.line(at), lines.entry(at));
            // A line that was replaced keeps the operand if it keeps its layout.
            if let [line] = &mut code.or_insert_with(|| vec![old.clone()])[..]
                && line.id_at(position) == old.id_at(position)
            {
                line.operands[position] = crate::ir::Operand::Id(id);
            }
        }
        for (at, code) in insertions {
            let rest = lines
                .entry(at)
                .or_insert_with(|| vec![parent.line(at).clone()]);
            rest.splice(0..0, code);
        }
        let edit = (lines.into_iter()).fold(Edit::default(), |edit, (at, code)| edit.set(at, code));
        apply(parent, &mut self.additions, &[edit]).to_words()
    }
}
