//! One row of the table of operations, and the words that rows are written in.

use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op};
use crate::synthesize::allowed::Code;
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::recipe::Stage;
use crate::synthesize::types::Ty;
use crate::synthesize::writer::Writer;

/// An operand's type, by that of the result.
#[derive(Clone, Copy)]
pub enum Relation {
    Same,
    AnySign,
    Lane,
    Fixed(Ty),
    /// Any integer type with as many lanes.
    Count,
    /// Any that passes a test of it and the result. All such operands get one type, but for sign.
    Free(fn(Ty, Ty) -> bool),
}

pub type Argument = (Relation, Need);

pub const SAME: Argument = (Relation::Same, Need::Any);
pub const ANY_SIGN: Argument = (Relation::AnySign, Need::Any);

#[derive(Clone, Copy)]
pub enum Form {
    Plain(&'static [Argument]),
    /// Gives none, before it writes any code, if the shader has no types for the operands.
    Special(fn(&mut Writer, Code, Ty) -> Option<Value>),
}

#[derive(Clone, Copy)]
pub struct Row {
    pub code: Code,
    pub gives: fn(Ty) -> bool,
    pub form: Form,
    pub weight: u32,
    /// How it reads integers, if that matters.
    pub is_signed: Option<bool>,
    /// Implementations may differ on the result by more than rounding, so it is only observed.
    pub is_final: bool,
    /// All invocations must take it together.
    pub is_collective: bool,
    pub stage: Option<Stage>,
    pub since_minor: u8,
    pub capabilities: &'static [Capability],
    /// What else its function writes.
    pub helpers: &'static [Op],
}

pub const fn row(code: Code, gives: fn(Ty) -> bool, form: Form) -> Row {
    Row {
        code,
        gives,
        form,
        weight: 4,
        is_signed: None,
        is_final: false,
        is_collective: false,
        stage: None,
        since_minor: 0,
        capabilities: &[],
        helpers: &[],
    }
}

pub const fn core(opcode: Op, gives: fn(Ty) -> bool, arguments: &'static [Argument]) -> Row {
    row(Code::Core(opcode), gives, Form::Plain(arguments))
}

pub const fn glsl(function: Glsl, gives: fn(Ty) -> bool, arguments: &'static [Argument]) -> Row {
    row(Code::Glsl(function), gives, Form::Plain(arguments))
}

type Write = fn(&mut Writer, Code, Ty) -> Option<Value>;

pub const fn core_by(opcode: Op, gives: fn(Ty) -> bool, write: Write) -> Row {
    row(Code::Core(opcode), gives, Form::Special(write))
}

pub const fn glsl_by(function: Glsl, gives: fn(Ty) -> bool, write: Write) -> Row {
    row(Code::Glsl(function), gives, Form::Special(write))
}

impl Row {
    pub const fn weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    pub const fn signed(mut self) -> Self {
        self.is_signed = Some(true);
        self
    }

    pub const fn unsigned(mut self) -> Self {
        self.is_signed = Some(false);
        self
    }

    pub const fn last(mut self) -> Self {
        self.is_final = true;
        self
    }

    pub const fn collective(mut self) -> Self {
        self.is_collective = true;
        self.last()
    }

    pub const fn only_in(mut self, stage: Stage) -> Self {
        self.stage = Some(stage);
        self
    }

    pub const fn since(mut self, minor: u8) -> Self {
        self.since_minor = minor;
        self
    }

    pub const fn needs(mut self, capabilities: &'static [Capability]) -> Self {
        self.capabilities = capabilities;
        self
    }

    pub const fn with(self, helpers: &'static [Op]) -> Self {
        Self { helpers, ..self }
    }
}

pub fn is_integer_32(ty: Ty) -> bool {
    ty.is_integer() && ty.width() == 32
}

pub fn is_float_32(ty: Ty) -> bool {
    ty.is_float() && ty.width() == 32
}
