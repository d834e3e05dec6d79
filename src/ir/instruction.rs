//! An instruction outside any module: what edits take, and what copies give.

use smallvec::SmallVec;

use super::{Id, Op};

/// One word after the result type and result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    Literal(u32),
    /// A later word of a string or of a wide number.
    Continued(u32),
}

impl Operand {
    #[inline]
    pub fn word(self) -> u32 {
        match self {
            Operand::Id(Id(word)) | Operand::Literal(word) | Operand::Continued(word) => word,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Op,
    pub result_type: Option<Id>,
    pub result: Option<Id>,
    pub operands: SmallVec<[Operand; 8]>,
}

impl Instruction {
    /// The word count is a 16-bit field, and covers the opcode, the type and the result too.
    pub const MAX_OPERANDS: usize = 0xFFFF - 3;

    /// SPIR-V's limit on the indices of one instruction.
    pub const MAX_INDICES: usize = 255;

    /// An instruction without a result.
    #[inline]
    pub fn new(opcode: Op) -> Self {
        Self {
            opcode,
            result_type: None,
            result: None,
            operands: SmallVec::new(),
        }
    }

    /// An instruction with a result but no type, such as a type declaration.
    #[inline]
    pub fn untyped(opcode: Op, result: impl Into<Id>) -> Self {
        Self {
            result: Some(result.into()),
            ..Self::new(opcode)
        }
    }

    /// `%result = opcode %result_type`
    #[inline]
    pub fn value(opcode: Op, result_type: impl Into<Id>, result: impl Into<Id>) -> Self {
        Self {
            result_type: Some(result_type.into()),
            ..Self::untyped(opcode, result)
        }
    }

    #[inline]
    pub fn branch(target: impl Into<Id>) -> Self {
        Self::new(Op::Branch).id(target)
    }

    #[inline]
    pub fn branch_conditional(condition: Id, if_true: Id, if_false: Id) -> Self {
        Self::new(Op::BranchConditional).ids([condition, if_true, if_false])
    }

    pub fn selection_merge(merge: impl Into<Id>) -> Self {
        Self::new(Op::SelectionMerge).id(merge).literal(0)
    }

    pub fn loop_merge(merge: Id, continue_target: Id) -> Self {
        Self::new(Op::LoopMerge)
            .ids([merge, continue_target])
            .literal(0)
    }

    /// An `OpPhi` over pairs of a value and a parent's label.
    pub fn phi(result_type: Id, result: Id, pairs: impl IntoIterator<Item = (Id, Id)>) -> Self {
        let operands = pairs
            .into_iter()
            .flat_map(|(value, parent)| [value, parent]);
        Self::value(Op::Phi, result_type, result).ids(operands)
    }

    #[inline]
    pub fn id(mut self, id: impl Into<Id>) -> Self {
        self.operands.push(Operand::Id(id.into()));
        self
    }

    #[inline]
    pub fn ids(mut self, ids: impl IntoIterator<Item: Into<Id>>) -> Self {
        for id in ids {
            self.operands.push(Operand::Id(id.into()));
        }
        self
    }

    #[inline]
    pub fn literal(mut self, word: u32) -> Self {
        self.operands.push(Operand::Literal(word));
        self
    }

    #[inline]
    pub fn literals(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        for word in words {
            self.operands.push(Operand::Literal(word));
        }
        self
    }

    pub fn string(mut self, text: &str) -> Self {
        let bytes = [text.as_bytes(), &[0; 4]].concat();
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let operand = |(place, word)| match place {
            0 => Operand::Literal(word),
            _ => Operand::Continued(word),
        };
        self.operands.extend(words.enumerate().map(operand));
        self
    }

    /// 0 for an operand that is not there.
    pub fn word_at(&self, position: usize) -> u32 {
        self.operands.get(position).map_or(0, |it| it.word())
    }

    pub fn id_at(&self, position: usize) -> Id {
        Id(self.word_at(position))
    }

    /// The id operands, each with its position. The result type is not one.
    pub fn id_operands(&self) -> impl Iterator<Item = (usize, Id)> + Clone + '_ {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(|(position, operand)| match operand {
            Operand::Id(id) => Some((position, *id)),
            _ => None,
        })
    }

    /// Renames the id operands. The result and its type stay.
    #[inline]
    pub fn map_ids(mut self, rename: impl FnMut(Id) -> Id) -> Self {
        self.rename_ids(rename);
        self
    }

    #[inline]
    pub fn rename_ids(&mut self, mut rename: impl FnMut(Id) -> Id) {
        for operand in &mut self.operands {
            if let Operand::Id(id) = operand {
                *id = rename(*id);
            }
        }
    }

    pub fn with_result(self, result: Id) -> Self {
        Self {
            result: Some(result),
            ..self
        }
    }
}
