//! What counts as progress. Each step of a reduction lowers a [`Size`], so it ends.
//!
//! Instructions have weights, which say what is preferred where several modules fail: a value to a
//! variable, a scalar to a vector, a selection to a switch or a loop. What any shader needs in
//! order to load and store weighs nothing.

use super::indexed::{Indexed, literal_of};
use super::passes::unprojected;
use super::ports::{accessed_type, computes_with_index, is_input, is_port};
use crate::interpret::{Literal, Scalar};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Decoration, ExecutionModel, Id, Instruction, Op, Opcode, Operand, op};

/// The weight of most instructions that compute.
const OPERATION: u64 = 8;
/// What each unusual trait of an instruction adds.
const TRAIT: u64 = 2;
/// The oddness of a load from a port, which is above that of any constant.
const INPUT: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// The fewest instructions, and of such modules the plainest.
    Short,
    /// The plainest module, though loading an operand takes more instructions than computing it.
    /// What is left of a wrong result is all that tells its cause.
    Plain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// The instructions, if they come first.
    length: usize,
    weight: u64,
    /// An operand stays a constant only if the failure needs it to be one.
    constant_operands: usize,
    /// Of each use of a constant, and each input.
    oddness: u64,
    instructions: usize,
    version: u32,
    words: usize,
    /// Their sum: offsets, bindings, hints, and the signs of types.
    literals: u64,
}

/// Whether a module without it would leave open where its data is, though it might be valid.
pub fn places_data(line: &Instruction) -> bool {
    use Decoration::*;
    let position = 1 + usize::from(line.opcode == Op::MemberDecorate);
    let layout = [
        Block,
        BufferBlock,
        Offset,
        ArrayStride,
        MatrixStride,
        RowMajor,
        ColMajor,
    ];
    let mut all = layout
        .into_iter()
        .chain([DescriptorSet, Binding, Location, BuiltIn]);
    matches!(line.opcode, Op::Decorate | Op::MemberDecorate)
        && all.any(|it| it as u32 == line.word_at(position))
}

/// The positions of the constants that a compiler may fold into a line, and an input could replace.
/// Those that count a loop's rounds, or that turn a truth into a number and back, are left alone.
pub fn constant_operands(module: &Indexed, line: &Instruction) -> Vec<usize> {
    let computes = line.opcode.is(op::COMPUTES) || line.opcode == Op::ExtInst;
    let operands = line.id_operands();
    if !computes
        || matches!(line.opcode, Op::Select | Op::INotEqual)
        || operands.clone().any(|it| module.opcode_of(it.1) == Op::Phi)
    {
        return Vec::new();
    }
    let is_number = |id| {
        module
            .constant_lanes(id)
            .is_some_and(|it| it[0].scalar != Scalar::Bool)
    };
    operands
        .filter(|it| is_number(it.1))
        .map(|it| it.0)
        .collect()
}

/// Each case of a switch, with the position of its label.
pub fn cases(module: &Indexed, switch: &Instruction) -> Vec<(Literal, usize)> {
    let scalar = module
        .lanes_of(switch.id_at(0))
        .map_or(Scalar::Unsigned(32), |it| it.0);
    let labels = Vec::from_iter(switch.id_operands().skip(1).map(|it| it.0));
    let case = |it: &[usize]| {
        (
            literal_of(scalar, &switch.operands[it[0] + 1..it[1]]),
            it[1],
        )
    };
    labels.windows(2).map(case).collect()
}

/// Whether a line takes its integers as signed, if that matters to it.
fn takes_as_signed(line: &Instruction) -> Option<bool> {
    use Op::*;
    match line.opcode {
        SDiv | SRem | SMod | SNegate | SConvert | SMulExtended | ShiftRightArithmetic
        | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual | BitFieldSExtract
        | ConvertSToF | ConvertFToS | AtomicSMin | AtomicSMax | GroupNonUniformSMin
        | GroupNonUniformSMax => Some(true),
        UDiv | UMod | UConvert | UMulExtended | ShiftRightLogical | ULessThan | ULessThanEqual
        | UGreaterThan | UGreaterThanEqual | BitFieldUExtract | ConvertUToF | ConvertFToU
        | AtomicUMin | AtomicUMax | GroupNonUniformUMin | GroupNonUniformUMax => Some(false),
        ExtInst => match Glsl::from_u32(line.word_at(1))? {
            Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb => {
                Some(true)
            }
            Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb => Some(false),
            _ => None,
        },
        _ => None,
    }
}

fn has_other_sign(module: &Indexed, line: &Instruction) -> bool {
    takes_as_signed(line).is_some_and(|is_signed| {
        let operands = line.id_operands().filter_map(|it| module.type_of(it.1));
        let mut types = line.result_type.into_iter().chain(operands);
        let sign = types.find_map(|it| match module.lanes(it)?.0 {
            Scalar::Signed(_) => Some(true),
            Scalar::Unsigned(_) => Some(false),
            _ => None,
        });
        sign == Some(!is_signed)
    })
}

fn weight_of_type(module: &Indexed, ty: Id) -> u64 {
    match (module.lanes(ty), module.opcode_of(ty)) {
        (Some((scalar, lanes)), _) => {
            let width = match scalar.width() {
                8 => TRAIT + 1,
                16 | 64 => TRAIT,
                _ => 0,
            };
            width + if lanes > 1 { TRAIT } else { 0 }
        }
        (_, Op::TypeMatrix | Op::TypeArray | Op::TypeStruct) => 2 * TRAIT + 2,
        _ => 0,
    }
}

fn weight_of_code(module: &Indexed, line: &Instruction) -> u64 {
    let is_constant = |at| module.constant_lanes(line.id_at(at)).is_some();
    let own = match line.opcode {
        Op::Branch | Op::FunctionEnd => 0,
        Op::Return => 1,
        Op::Unreachable | Op::Label | Op::SelectionMerge => TRAIT,
        Op::Switch => 3 * OPERATION + 2 * TRAIT * cases(module, line).len() as u64,
        Op::LoopMerge | Op::Function => 6 * OPERATION,
        Op::Variable => 2 * OPERATION,
        Op::Load if is_input(module, line) => return 0,
        Op::Store if is_port(module, line.id_at(0)) => 0,
        Op::AccessChain if line.result.is_some_and(|it| is_port(module, it)) => 0,
        chain if chain.is(op::CHAIN) => {
            let indices = (1..line.operands.len()).map(|at| if is_constant(at) { 1 } else { 3 });
            TRAIT * indices.sum::<u64>() + u64::from(chain != Op::AccessChain)
        }
        Op::Select if is_constant(1) && is_constant(2) => TRAIT,
        lookup if unprojected(lookup).is_some() => OPERATION + TRAIT,
        Op::INotEqual => OPERATION / 2,
        Op::IAdd | Op::FAdd => OPERATION - 1,
        _ => OPERATION,
    };
    let ty = accessed_type(module, line).or(line.result_type);
    own + ty.map_or(0, |it| weight_of_type(module, it))
        + TRAIT * u64::from(has_other_sign(module, line))
        + u64::from(computes_with_index(module, line))
}

/// Whether an entry point has the usual name.
pub fn is_called_main(entry: &Instruction) -> bool {
    let name = Instruction::new(Op::Name).string("main").operands;
    entry.operands.get(2..2 + name.len()) == Some(&name[..])
}

fn weight_of_global(line: &Instruction) -> u64 {
    use crate::ir::StorageClass::{Private, Workgroup};
    match line.opcode {
        Op::EntryPoint => {
            let is_compute = line.word_at(0) == ExecutionModel::GLCompute as u32;
            4 * OPERATION * u64::from(!is_compute) + u64::from(!is_called_main(line))
        }
        Op::Variable if line.word_at(0) == Private as u32 => 2 * OPERATION + TRAIT,
        Op::Variable if line.word_at(0) == Workgroup as u32 => 3 * OPERATION,
        Op::Decorate if line.word_at(1) == Decoration::Flat as u32 => 0,
        Op::MemberDecorate if line.word_at(2) == Decoration::RowMajor as u32 => 1,
        Op::Decorate | Op::MemberDecorate => u64::from(!places_data(line)),
        Op::SpecConstantOp => 2 * OPERATION,
        Op::SpecConstantTrue | Op::SpecConstantFalse => OPERATION,
        Op::SpecConstant | Op::SpecConstantComposite => OPERATION,
        Op::Undef | Op::ExecutionModeId => 1,
        _ => 0,
    }
}

fn oddness(module: &Indexed, line: &Instruction) -> u64 {
    if let (true, Some(ty)) = (is_input(module, line), line.result_type) {
        return INPUT * (1 + weight_of_type(module, ty));
    } else if line.opcode == Op::AccessChain && line.result.is_some_and(|it| is_port(module, it)) {
        return 0;
    } else if let Some(default) = module.default_of(line) {
        return default.oddness();
    }
    let uses = line.id_operands().filter_map(|(position, id)| {
        let is_null = module.opcode_of(id) == Op::ConstantNull;
        // Of two operands that may swap, the constant is the second.
        let leads = position == 0 && line.opcode.is(op::COMPUTES);
        Some(2 * module.literal(id)?.oddness() + u64::from(is_null) + u64::from(leads))
    });
    let cases = (line.opcode == Op::Switch).then(|| cases(module, line));
    uses.chain(cases.into_iter().flatten().map(|it| it.0.oddness()))
        .sum()
}

/// Of several ports that would do, a result goes to the first.
fn stored_member(module: &Indexed, line: &Instruction) -> Option<Literal> {
    let pointer = line.id_at(0);
    (line.opcode == Op::Store && is_port(module, pointer)).then_some(())?;
    module.literal(module.definition(pointer)?.id_operands().last()?.1)
}

impl Size {
    pub fn of(module: &Indexed, goal: Goal) -> Self {
        let mut size = Self {
            instructions: module.listing.lines.len(),
            weight: 2 * TRAIT * u64::from(module.invocations() > 1),
            version: module.listing.minor_version(),
            ..Self::default()
        };
        for (at, line) in module.lines() {
            size.weight += match at < module.start_of_code {
                true => weight_of_global(line),
                false => weight_of_code(module, line),
            };
            size.constant_operands += constant_operands(module, line).len();
            size.oddness += oddness(module, line);
            size.literals += stored_member(module, line).map_or(0, |it| it.bits);
            size.words += line.operands.len() + line.result_type.iter().len();
            if !matches!(line.opcode, Op::Constant | Op::SpecConstant | Op::Switch) {
                let literals = line
                    .operands
                    .iter()
                    .filter(|it| matches!(it, Operand::Literal(_)));
                size.literals += literals.map(|it| u64::from(it.word())).sum::<u64>();
            }
        }
        if goal == Goal::Short {
            (size.length, size.constant_operands) = (size.instructions, 0);
        }
        size
    }
}
