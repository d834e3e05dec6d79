//! A listing in which ids can be looked up: their definitions, types, values and decorations.

use rustc_hash::FxHashMap;

use super::listing::{Listing, definitions_in, start_of_code};
use crate::interpret::{Literal, Scalar};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{Decoration, ExecutionModel, Id, Instruction, Op, Operand, StorageClass, op};

pub struct Indexed {
    pub listing: Listing,
    pub start_of_code: usize,
    definitions: FxHashMap<Id, usize>,
    /// The first operand of each, or 0.
    decorations: FxHashMap<(Id, u32), u32>,
}

pub fn type_of_scalar(scalar: Scalar) -> Instruction {
    let (width, is_signed) = (scalar.width(), matches!(scalar, Scalar::Signed(_)));
    match scalar {
        Scalar::Bool => Instruction::new(Op::TypeBool),
        Scalar::Float(_) => Instruction::new(Op::TypeFloat).literal(width),
        _ => Instruction::new(Op::TypeInt).literals([width, is_signed.into()]),
    }
}

/// As a constant or a case of a switch has them.
pub fn operands_of(literal: Literal) -> impl Iterator<Item = Operand> {
    let bits = match literal.scalar {
        Scalar::Signed(_) => literal.scalar.signed(literal.bits) as u64,
        _ => literal.bits,
    };
    let high = (literal.scalar.width() > 32).then_some(Operand::Continued((bits >> 32) as u32));
    [Operand::Literal(bits as u32)].into_iter().chain(high)
}

/// The reverse of [`operands_of`].
pub fn literal_of(scalar: Scalar, operands: &[Operand]) -> Literal {
    let words = operands.iter().rev().map(|it| u64::from(it.word()));
    Literal::new(scalar, words.fold(0, |bits, word| bits << 32 | word))
}

pub fn constant_of(ty: Id, literal: Literal) -> Instruction {
    let of = |opcode| Instruction::value(opcode, ty, Id::NONE);
    match (literal.scalar, literal.bits) {
        (Scalar::Bool, 0) => of(Op::ConstantFalse),
        (Scalar::Bool, _) => of(Op::ConstantTrue),
        _ => Instruction {
            operands: operands_of(literal).collect(),
            ..of(Op::Constant)
        },
    }
}

impl Indexed {
    pub fn new(listing: Listing) -> Self {
        let lines = &listing.lines;
        let decorations = lines.iter().filter(|it| it.opcode == Op::Decorate);
        let decorations = decorations.map(|it| ((it.id_at(0), it.word_at(1)), it.word_at(2)));
        let grouped = |line: &Instruction| {
            let of_group = decorations.clone().filter(|it| it.0.0 == line.id_at(0));
            let for_targets = |((_, decoration), value)| {
                let targets = line.id_operands().skip(1);
                targets.map(move |it| ((it.1, decoration), value))
            };
            Vec::from_iter(of_group.flat_map(for_targets))
        };
        let groups = lines.iter().filter(|it| it.opcode == Op::GroupDecorate);
        Self {
            start_of_code: start_of_code(lines),
            definitions: definitions_in(lines),
            decorations: groups
                .flat_map(grouped)
                .chain(decorations.clone())
                .collect(),
            listing,
        }
    }

    pub fn line(&self, at: usize) -> &Instruction {
        &self.listing.lines[at]
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (usize, &Instruction)> {
        self.listing.lines.iter().enumerate()
    }

    pub fn globals(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.lines().take(self.start_of_code)
    }

    pub fn position(&self, id: Id) -> Option<usize> {
        self.definitions.get(&id).copied()
    }

    pub fn definition(&self, id: Id) -> Option<&Instruction> {
        self.position(id).map(|at| self.line(at))
    }

    pub fn opcode_of(&self, id: Id) -> Op {
        self.definition(id).map_or(Op::Nop, |it| it.opcode)
    }

    /// None for a function, which is no value.
    pub fn type_of(&self, id: Id) -> Option<Id> {
        let line = self.definition(id)?;
        line.result_type.filter(|_| line.opcode != Op::Function)
    }

    fn pointer_type(&self, pointer: Id) -> Option<&Instruction> {
        let ty = self.definition(self.type_of(pointer)?);
        ty.filter(|it| it.opcode == Op::TypePointer)
    }

    pub fn pointee(&self, pointer: Id) -> Option<Id> {
        Some(self.pointer_type(pointer)?.id_at(1))
    }

    pub fn storage_class(&self, pointer: Id) -> Option<StorageClass> {
        StorageClass::from_u32(self.pointer_type(pointer)?.word_at(0))
    }

    /// The definitions from a pointer back to the variable or parameter that it points into.
    pub fn path_of(&self, pointer: Id) -> impl Iterator<Item = &Instruction> {
        // A candidate that is not valid yet may define a pointer by itself.
        const MOST_CHAINS: usize = 64;
        let base = |line: &&Instruction| {
            let base = self.definition(line.id_at(0));
            base.filter(|_| op::narrows_pointer(line.opcode))
        };
        std::iter::successors(self.definition(pointer), base).take(MOST_CHAINS)
    }

    pub fn base_of(&self, pointer: Id) -> Option<Id> {
        self.path_of(pointer).last()?.result
    }

    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    pub fn is_built_in(&self, id: Id, built_in: BuiltIn) -> bool {
        self.decoration(id, Decoration::BuiltIn) == Some(built_in as u32)
    }

    pub fn scalar(&self, ty: Id) -> Option<Scalar> {
        let line = self.definition(ty)?;
        let width = [8u8, 16, 32, 64]
            .into_iter()
            .find(|&it| line.word_at(0) == u32::from(it));
        match (line.opcode, line.operands.get(1).map(|it| it.word())) {
            (Op::TypeBool, _) => Some(Scalar::Bool),
            (Op::TypeInt, Some(0)) => width.map(Scalar::Unsigned),
            (Op::TypeInt, _) => width.map(Scalar::Signed),
            // A second operand names another encoding.
            (Op::TypeFloat, None) => width.map(Scalar::Float),
            _ => None,
        }
    }

    /// Of a scalar or a vector.
    pub fn lanes(&self, ty: Id) -> Option<(Scalar, u32)> {
        match self.definition(ty)? {
            line if line.opcode == Op::TypeVector => {
                Some((self.scalar(line.id_at(0))?, line.word_at(1)))
            }
            _ => Some((self.scalar(ty)?, 1)),
        }
    }

    pub fn lanes_of(&self, value: Id) -> Option<(Scalar, u32)> {
        self.lanes(self.type_of(value)?)
    }

    /// The integer of 32 bits that costs no new type, if there is one.
    pub fn word_type(&self) -> Scalar {
        let mut scalars = self.globals().filter_map(|it| self.scalar(it.1.result?));
        let declared = scalars.find(|it| matches!(it, Scalar::Signed(32) | Scalar::Unsigned(32)));
        declared.unwrap_or(Scalar::Unsigned(32))
    }

    /// The value of a scalar constant that cannot be specialised.
    pub fn literal(&self, id: Id) -> Option<Literal> {
        let line = self.definition(id)?;
        let scalar = || self.scalar(line.result_type?);
        match line.opcode {
            Op::ConstantTrue => Some(Literal::new(Scalar::Bool, 1)),
            Op::Constant | Op::ConstantFalse | Op::ConstantNull => {
                Some(literal_of(scalar()?, &line.operands))
            }
            _ => None,
        }
    }

    /// The same of a scalar or a vector.
    pub fn constant_lanes(&self, id: Id) -> Option<Vec<Literal>> {
        let (line, (scalar, count)) = (self.definition(id)?, self.lanes_of(id)?);
        match line.opcode {
            Op::ConstantComposite => line.id_operands().map(|it| self.literal(it.1)).collect(),
            Op::ConstantNull => Some(vec![Literal::new(scalar, 0); count as usize]),
            _ => Some(vec![self.literal(id)?]),
        }
    }

    /// Of a specialisation constant that is a number.
    pub fn default_of(&self, line: &Instruction) -> Option<Literal> {
        let ty = line
            .result_type
            .filter(|_| line.opcode == Op::SpecConstant)?;
        Some(literal_of(self.scalar(ty)?, &line.operands))
    }

    /// That of the first entry point.
    pub fn model(&self) -> Option<ExecutionModel> {
        let (_, entry) = self.globals().find(|it| it.1.opcode == Op::EntryPoint)?;
        ExecutionModel::from_u32(entry.word_at(0))
    }

    /// How many a workgroup has, by the defaults of any specialisation constants.
    pub fn invocations(&self) -> u32 {
        let default = |id| self.definition(Id(id)).map_or(1, |it| it.word_at(0));
        let sizes = self.globals().filter_map(|(_, line)| {
            let size = |first: usize| [0, 1, 2].map(|axis| line.word_at(first + axis));
            match (line.opcode, ExecutionMode::from_u32(line.word_at(1))) {
                (Op::ExecutionMode, Some(ExecutionMode::LocalSize)) => Some(size(2)),
                (Op::ExecutionModeId, Some(ExecutionMode::LocalSizeId)) => {
                    Some(size(2).map(default))
                }
                _ if self.is_built_in(line.result?, BuiltIn::WorkgroupSize) => {
                    (line.opcode != Op::Variable).then(|| size(0).map(default))
                }
                _ => None,
            }
        });
        // The built-in prevails, and comes later.
        let size = sizes.last().unwrap_or([1; 3]);
        size.into_iter().fold(1, u32::saturating_mul)
    }
}
