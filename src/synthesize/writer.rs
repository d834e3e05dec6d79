//! The state of one synthesis, and the writing of single instructions.

use rustc_hash::FxHashMap;

use super::allowed::{Allowed, Code};
use super::dice::Dice;
use super::known::{Known, Origin, Value};
use super::state::{Body, Buffer, Callee, Global, Owned, RowId, Tree};
use super::style::{Extra, Style};
use super::types::{Shapes, Ty};
use crate::ir::build::{Build, Declaration, Declare};
use crate::ir::spirv::{ExecutionMode, MAGIC_NUMBER};
use crate::ir::{Capability, Decoration, Id, Instruction, Module, Op, Position, Section};

pub struct Writer<'a> {
    pub allowed: &'a dyn Allowed,
    pub style: Style,
    pub dice: Dice,
    pub module: Module,
    next_id: u32,
    pub main: Id,
    glsl: Option<Id>,
    capabilities: Vec<Capability>,
    /// The operations that this shader uses, each with its weight.
    pub rows: Vec<(RowId, u32)>,
    /// The weight of each kind of statement.
    pub statement_weights: Vec<u32>,
    pub shapes: Shapes,
    pub type_ids: FxHashMap<Ty, Id>,
    pub buffers: Vec<Buffer>,
    pub globals: FxHashMap<Global, Id>,
    /// What the entry point lists.
    pub interface: Vec<Id>,
    pub outputs: Vec<(Id, Ty)>,
    pub input_locations: u32,
    pub bindings: u32,
    pub spec_ids: u32,
    pub privates: Vec<Owned>,
    pub callees: Vec<Callee>,
    /// The `OpString` that lines name.
    pub file: Option<Id>,
    pub body: Body,
    pub tree: Tree,
    /// How many more statements the current one of `main` may hold.
    pub statements_left: u32,
}

impl<'a> Writer<'a> {
    pub fn new(allowed: &'a dyn Allowed, style: Style, shapes: Shapes, dice: Dice) -> Self {
        let version = u32::from_le_bytes([0, style.minor, 1, 0]);
        let module = Module::from_words(&[MAGIC_NUMBER, version, 0, 2, 0]);
        Self {
            allowed,
            style,
            dice,
            module: module.expect("a header alone is a module"),
            next_id: 2,
            main: Id(1),
            glsl: None,
            capabilities: Vec::new(),
            rows: Vec::new(),
            statement_weights: Vec::new(),
            shapes,
            type_ids: FxHashMap::default(),
            buffers: Vec::new(),
            globals: FxHashMap::default(),
            interface: Vec::new(),
            outputs: Vec::new(),
            input_locations: 0,
            bindings: 0,
            spec_ids: 0,
            privates: Vec::new(),
            callees: Vec::new(),
            file: None,
            body: Body::default(),
            tree: Tree::EMPTY,
            statements_left: 0,
        }
    }

    pub fn fresh(&mut self) -> Id {
        self.next_id += 1;
        Id(self.next_id - 1)
    }

    pub fn allows(&self, code: impl Into<Code>) -> bool {
        let code = code.into();
        let is_core = matches!(code, Code::Core(_));
        self.allowed.code(code) && (is_core || self.allowed.code(Op::ExtInstImport.into()))
    }

    pub fn allows_all(&self, opcodes: &[Op]) -> bool {
        opcodes.iter().all(|&it| self.allows(it))
    }

    /// Whether the shader has the extra, and it is its turn.
    pub fn sometimes(&mut self, extra: Extra, percent: u32) -> bool {
        self.dice.percent(percent) && self.style.has(extra)
    }

    pub fn require(&mut self, capability: Capability) {
        debug_assert!(self.allowed.capability(capability), "{capability:?}");
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
            let declaration = Instruction::new(Op::Capability).literal(capability as u32);
            let declaration =
                (self.module).insert(Position::LastIn(Section::Capabilities), declaration);
            self.module.note_feature(declaration);
        }
    }

    /// Declares the capability if that is allowed.
    pub fn try_require(&mut self, capability: Capability) -> bool {
        let is_allowed = self.allowed.capability(capability);
        if is_allowed {
            self.require(capability);
        }
        is_allowed
    }

    /// Declares an extension, unless the module's version has it in the core.
    pub fn extend(&mut self, name: &str, core_since_minor: u8) {
        if self.style.minor < core_since_minor && !self.module.has_extension(name) {
            self.add_to(
                Section::Extensions,
                Instruction::new(Op::Extension).string(name),
            );
        }
    }

    pub fn add_to(&mut self, section: Section, instruction: Instruction) {
        debug_assert!(self.allows(instruction.opcode), "{instruction:?}");
        self.module.insert(Position::LastIn(section), instruction);
    }

    /// Gives a type or a global value an id of its own.
    pub fn add_global(&mut self, instruction: Instruction) -> Id {
        let id = self.fresh();
        self.add_to(Section::Globals, instruction.with_result(id));
        id
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, literals: &[u32]) {
        let instruction = Instruction::new(Op::Decorate).id(id);
        let words = [decoration as u32]
            .into_iter()
            .chain(literals.iter().copied());
        self.add_to(Section::Annotations, instruction.literals(words));
    }

    pub fn decorate_member(&mut self, ty: Id, member: u32, decoration: Decoration, with: &[u32]) {
        let instruction = Instruction::new(Op::MemberDecorate).id(ty).literal(member);
        let words = [decoration as u32].into_iter().chain(with.iter().copied());
        self.add_to(Section::Annotations, instruction.literals(words));
    }

    pub fn add_mode(&mut self, mode: ExecutionMode, literals: &[u32]) {
        let instruction = Instruction::new(Op::ExecutionMode).id(self.main);
        let words = [mode as u32].into_iter().chain(literals.iter().copied());
        self.add_to(Section::ExecutionModes, instruction.literals(words));
    }

    /// Adds to the current block.
    pub fn push(&mut self, instruction: Instruction) {
        debug_assert!(self.body.block.is_some(), "{instruction:?}");
        debug_assert!(self.allows(instruction.opcode) || instruction.opcode == Op::ExtInst);
        self.body.code.push(instruction);
    }

    /// Writes an instruction whose result nothing is known of.
    pub fn opaque(&mut self, code: impl Into<Code>, ty: Ty, ids: &[Id], literals: &[u32]) -> Value {
        let type_id = self.type_id(ty);
        let id = match code.into() {
            Code::Core(opcode) => self.op_with(opcode, type_id, ids, literals),
            Code::Glsl(function) => {
                let call = Instruction::value(Op::ExtInst, type_id, Id::NONE).id(self.glsl());
                self.define(call.literal(function as u32).ids(ids.iter().copied()))
            }
        };
        let known = Known::nothing(ty);
        Value { id, ty, known }
    }

    pub fn apply(&mut self, code: impl Into<Code>, ty: Ty, operands: &[Value]) -> Value {
        self.apply_with(code.into(), ty, operands, &[])
    }

    /// Writes an operation: among the globals, if specialisation constants alone decide it.
    pub fn apply_with(
        &mut self,
        code: Code,
        ty: Ty,
        operands: &[Value],
        literals: &[u32],
    ) -> Value {
        let ids = Vec::from_iter(operands.iter().map(|it| it.id));
        let known = Known::after(code, ty, operands);
        let origin = operands.iter().map(|it| it.known.origin).max();
        if let (Code::Core(opcode), Some(Origin::Specialised)) = (code, origin)
            && self.module.may_specialize(opcode)
            && self.allows(Op::SpecConstantOp)
        {
            let operation = Instruction::value(Op::SpecConstantOp, self.type_id(ty), Id::NONE);
            let operation = operation.literal(opcode as u32).ids(ids);
            let id = self.add_global(operation.literals(literals.iter().copied()));
            let known = known.from(Origin::Specialised);
            return Value { id, ty, known };
        }
        Value {
            known,
            ..self.opaque(code, ty, &ids, literals)
        }
    }

    pub fn extract(&mut self, whole: Value, path: &[u32]) -> Value {
        let ty = (path.iter()).fold(whole.ty, |ty, &index| self.shapes.part(ty, index));
        self.apply_with(Op::CompositeExtract.into(), ty, &[whole], path)
    }

    fn glsl(&mut self) -> Id {
        self.glsl.unwrap_or_else(|| {
            let id = self.fresh();
            let import = Instruction::untyped(Op::ExtInstImport, id).string("GLSL.std.450");
            self.add_to(Section::Imports, import);
            *self.glsl.insert(id)
        })
    }
}

impl Build for Writer<'_> {
    type Output = Id;

    fn define(&mut self, instruction: Instruction) -> Id {
        let id = self.fresh();
        self.push(instruction.with_result(id));
        id
    }
}

impl Declare for Writer<'_> {
    fn module(&self) -> &Module {
        &self.module
    }

    fn provide(&mut self, declaration: Declaration) -> Option<Id> {
        Some(self.declare(declaration))
    }
}

impl Writer<'_> {
    /// The id of a type or a constant: one that is there, or a new one.
    pub fn declare(&mut self, declaration: Declaration) -> Id {
        let found = declaration.find(&self.module, |_| true);
        found.unwrap_or_else(|| self.add_global(declaration.instruction(Id::NONE)))
    }
}
