//! A core instruction or one of GLSL.std.450, under the name that a signature gives it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use crate::ir::spirv::GlslStd450Op;
use crate::ir::{Op, Opcode, op};
use crate::judge::reduce::unprojected;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Core(Op),
    Glsl(GlslStd450Op),
}

static BY_NAME: LazyLock<BTreeMap<String, Operation>> = LazyLock::new(|| {
    let numbers = || 0..=u32::from(u16::MAX);
    let glsl = numbers().filter_map(GlslStd450Op::from_u32);
    let core = numbers().filter_map(Op::from_u32).map(Operation::Core);
    let all = glsl.map(Operation::Glsl).chain(core);
    all.map(|it| (it.to_string(), it)).collect()
});

/// Each reads its operands as signed, and its twin as unsigned.
const TWINS: &[[&str; 2]] = &[
    ["SDiv", "UDiv"],
    ["SRem", "UMod"],
    ["SMod", "UMod"],
    ["SLessThan", "ULessThan"],
    ["SLessThanEqual", "ULessThanEqual"],
    ["SGreaterThan", "UGreaterThan"],
    ["SGreaterThanEqual", "UGreaterThanEqual"],
    ["ShiftRightArithmetic", "ShiftRightLogical"],
    ["BitFieldSExtract", "BitFieldUExtract"],
    ["ConvertSToF", "ConvertUToF"],
    ["ConvertFToS", "ConvertFToU"],
    ["SConvert", "UConvert"],
    ["SMulExtended", "UMulExtended"],
    ["SMin", "UMin"],
    ["SMax", "UMax"],
    ["SClamp", "UClamp"],
    ["FindSMsb", "FindUMsb"],
    ["AtomicSMin", "AtomicUMin"],
    ["AtomicSMax", "AtomicUMax"],
    ["GroupNonUniformSMin", "GroupNonUniformUMin"],
    ["GroupNonUniformSMax", "GroupNonUniformUMax"],
];

impl Operation {
    pub fn named(name: &str) -> Option<Self> {
        BY_NAME.get(name).copied()
    }

    /// Whether it takes integers to be signed, if that matters to it.
    pub fn is_signed(self) -> Option<bool> {
        let name = self.to_string();
        let place = |twins: &[&str; 2]| twins.iter().position(|it| *it == name);
        match name.as_str() {
            "SAbs" | "SSign" | "SNegate" => Some(true),
            _ => TWINS.iter().find_map(place).map(|it| it == 0),
        }
    }

    /// The same with the other signedness.
    pub fn twin(self) -> Option<Self> {
        let name = self.to_string();
        let [signed, unsigned] = TWINS.iter().find(|it| it.contains(&name.as_str()))?;
        Self::named(if *signed == name { unsigned } else { signed })
    }

    pub fn unprojected(self) -> Self {
        match self {
            Self::Core(opcode) => Self::Core(unprojected(opcode).unwrap_or(opcode)),
            Self::Glsl(_) => self,
        }
    }

    /// Of several forms of one computation, always the same one.
    pub fn plain_spelling(self) -> Self {
        match self {
            Self::Glsl(GlslStd450Op::FrexpStruct) => Self::Glsl(GlslStd450Op::Frexp),
            Self::Glsl(GlslStd450Op::ModfStruct) => Self::Glsl(GlslStd450Op::Modf),
            // A reduction leaves a projection only if that is what matters.
            Self::Core(opcode) if unprojected(opcode).is_some() => {
                Self::Core(Op::ImageSampleProjImplicitLod)
            }
            _ => self,
        }
    }

    /// The name without what tells signedness, type or accuracy. A compiler often has one piece of
    /// code for all that share it.
    pub fn stem(self) -> String {
        let name = self.to_string();
        if name.contains("LessThan") || name.contains("GreaterThan") {
            return "Order".into();
        }
        let mut words = Vec::<String>::new();
        for letter in name.chars() {
            match words.last_mut() {
                Some(word) if !letter.is_ascii_uppercase() => word.push(letter),
                _ => words.push(letter.into()),
            }
        }
        // What a conversion goes from and to is no flavour.
        let flavours: &[&str] = match self {
            _ if name.starts_with("Convert") => &["S", "U"],
            _ if name.starts_with("ShiftRight") => &["Logical", "Arithmetic"],
            _ if name.starts_with("ImageQuerySize") => &["Lod"],
            _ => &["S", "U", "F", "I", "N", "Ord", "Unord", "Fine", "Coarse"],
        };
        words.retain(|it| !flavours.contains(&it.as_str()));
        words.concat()
    }

    /// The others with its stem that could take its place in an instruction.
    pub fn siblings(self) -> Vec<Self> {
        static BY_STEM: LazyLock<BTreeMap<String, Vec<Operation>>> = LazyLock::new(|| {
            let mut stems = BTreeMap::<_, Vec<_>>::new();
            (BY_NAME.values()).for_each(|&it| stems.entry(it.stem()).or_default().push(it));
            stems
        });
        let is_core = |it: Self| matches!(it, Self::Core(_));
        let all = BY_STEM.get(&self.stem()).into_iter().flatten().copied();
        all.filter(|&it| it != self && is_core(it) == is_core(self))
            .collect()
    }

    pub fn is_variadic(self) -> bool {
        matches!(
            self,
            Self::Core(Op::Phi | Op::CompositeConstruct | Op::FunctionCall)
        )
    }

    /// Whether the order of its operands says nothing.
    pub fn is_unordered(self) -> bool {
        use Op::*;
        match self {
            Self::Core(opcode) => {
                matches!(
                    opcode,
                    IAdd | FAdd
                        | IMul
                        | FMul
                        | Dot
                        | BitwiseOr
                        | BitwiseXor
                        | BitwiseAnd
                        | LogicalEqual
                        | LogicalNotEqual
                        | LogicalOr
                        | LogicalAnd
                        | IEqual
                        | INotEqual
                        | FOrdEqual
                        | FUnordEqual
                        | FOrdNotEqual
                        | FUnordNotEqual
                        | IAddCarry
                        | UMulExtended
                        | SMulExtended
                ) || self.is_variadic()
            }
            Self::Glsl(_) => matches!(self.stem().as_str(), "Min" | "Max"),
        }
    }

    /// Whether nearly every shader has it, so that it says nothing of a cause.
    pub fn is_scaffolding(self) -> bool {
        use Op::*;
        let Self::Core(opcode) = self else {
            return false;
        };
        opcode.is(op::BRANCH)
            || opcode.is(op::MERGE)
            || matches!(
                opcode,
                Variable
                    | Load
                    | Store
                    | AccessChain
                    | FunctionCall
                    | Return
                    | ReturnValue
                    | SampledImage
                    | Image
                    | Line
                    | NoLine
            )
    }

    pub fn is_discard(self) -> bool {
        use Op::{DemoteToHelperInvocation, Kill, TerminateInvocation};
        matches!(
            self,
            Self::Core(DemoteToHelperInvocation | Kill | TerminateInvocation)
        )
    }

    /// Whether it mostly just carries a value to where it can be seen.
    pub fn is_glue(self) -> bool {
        use Op::*;
        matches!(
            self,
            Self::Core(
                CompositeExtract
                    | CompositeInsert
                    | CompositeConstruct
                    | VectorShuffle
                    | Select
                    | Bitcast
                    | CopyObject
                    | Phi
            )
        )
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(opcode) => write!(f, "{opcode:?}"),
            Self::Glsl(function) => write!(f, "{function:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_exist_and_relatives_share_a_stem() {
        for name in TWINS.as_flattened() {
            let operation = Operation::named(name).unwrap();
            assert_ne!(operation.is_signed(), operation.twin().unwrap().is_signed());
        }
        let stem = |name| Operation::named(name).unwrap().stem();
        assert_eq!(stem("NMax"), stem("UMax"));
        assert_eq!(stem("DPdxCoarse"), stem("DPdx"));
        assert_eq!(stem("ConvertUToF"), stem("ConvertSToF"));
        assert_ne!(stem("ConvertUToF"), stem("ConvertFToU"));
        assert_ne!(stem("LogicalAnd"), stem("BitwiseAnd"));
    }
}
