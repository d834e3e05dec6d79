//! A module, as a trigger is looked for in it.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::Operation;
use crate::ir::analysis::AnalysedModule;
use crate::ir::spirv::GlslStd450Op;
use crate::ir::{Block, ExtendedSet, Id, Instruction, Module, Op, Opcode, StorageClass, op};
use crate::judge::reduce::{Listing, Parent};

/// How many copies, variables and calls a value is followed back through.
pub(super) const MOST_HOPS: usize = 24;

pub struct Scene {
    pub(super) parent: Parent,
    pub(super) module: AnalysedModule,
    /// What may be put in each of the shader's own variables, passed to each parameter, or
    /// returned by each function.
    feeds: FxHashMap<Id, Vec<Id>>,
    varying: OnceCell<FxHashSet<Id>>,
}

/// A scalar type or a vector of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Numeric {
    /// The opcode that declares the scalar.
    pub scalar: Op,
    pub width: u32,
    pub is_signed: bool,
    pub lanes: u32,
}

impl Numeric {
    pub const WORD: Self = Self {
        scalar: Op::TypeInt,
        width: 32,
        is_signed: false,
        lanes: 1,
    };

    pub fn truths(self) -> Self {
        let scalar = Op::TypeBool;
        Self { scalar, ..self }
    }
}

impl Scene {
    pub fn new(words: &[u32]) -> Option<Self> {
        let mut scene = Self {
            parent: Parent::new(Listing::read(words)?, None),
            module: AnalysedModule::new(Module::from_words(words).ok()?),
            feeds: FxHashMap::default(),
            varying: OnceCell::new(),
        };
        for (sink, value) in scene.flows() {
            scene.feeds.entry(sink).or_default().push(value);
        }
        Some(scene)
    }

    fn flows(&self) -> Vec<(Id, Id)> {
        let (parent, mut flows, mut function) = (&self.parent, Vec::new(), Id::NONE);
        for (_, line) in parent.lines() {
            let result = line.result.unwrap_or_default();
            match line.opcode {
                Op::Function => function = result,
                Op::ReturnValue => flows.push((function, line.id_at(0))),
                Op::Variable if line.operands.len() > 1 => flows.push((result, line.id_at(1))),
                Op::Store => {
                    let variable = self.own_variable(line.id_at(0));
                    flows.extend(variable.map(|it| (it, line.id_at(1))));
                }
                Op::FunctionCall => {
                    let callee = self.module.function_named(line.id_at(0)).into_iter();
                    let parameters = callee.flat_map(|it| self.module.parameters(it));
                    let parameters = parameters.filter_map(|it| self.module.result(it));
                    flows.extend(parameters.zip(line.id_operands().skip(1).map(|it| it.1)));
                }
                _ => {}
            }
        }
        flows
    }

    /// The block that holds the line at a position.
    pub(super) fn block_at(&self, at: usize) -> Option<Block> {
        self.module.block_labelled(self.parent.block_at(at)?.label)
    }

    pub(super) fn operation(&self, line: &Instruction) -> Operation {
        let is_glsl = line.opcode == Op::ExtInst
            && self.module.extended_set(line.id_at(0)) == ExtendedSet::Glsl;
        let function = GlslStd450Op::from_u32(line.word_at(1)).filter(|_| is_glsl);
        function.map_or(Operation::Core(line.opcode), Operation::Glsl)
    }

    /// The instructions that do something: those in blocks, and the global ones that compute.
    pub(super) fn work(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        let globals = self.parent.globals();
        let computed = globals.filter(|it| matches!(it.1.opcode, Op::SpecConstantOp | Op::Undef));
        computed.chain(self.parent.code())
    }

    /// The position and id of each operand that is a value.
    pub(super) fn arguments(&self, line: &Instruction) -> Vec<(usize, Id)> {
        let operands = line.id_operands();
        let values = operands.filter(|it| self.parent.type_of(it.1).is_some());
        values.collect()
    }

    pub(super) fn numeric(&self, ty: Id) -> Option<Numeric> {
        let line = self.parent.definition(ty)?;
        match line.opcode {
            Op::TypeVector => Some(Numeric {
                lanes: line.word_at(1),
                ..self.numeric(line.id_at(0))?
            }),
            scalar @ (Op::TypeBool | Op::TypeInt | Op::TypeFloat) => Some(Numeric {
                scalar,
                width: line.word_at(0),
                is_signed: scalar == Op::TypeInt && line.word_at(1) == 1,
                lanes: 1,
            }),
            _ => None,
        }
    }

    pub(super) fn numeric_of(&self, value: Id) -> Option<Numeric> {
        self.numeric(self.parent.type_of(value)?)
    }

    /// The variable that a pointer points into, if an optimiser can know all that is put in it.
    fn own_variable(&self, pointer: Id) -> Option<Id> {
        use StorageClass::{Function, Private};
        let is_own = matches!(self.parent.storage_class(pointer), Some(Function | Private));
        self.parent.base_of(pointer).filter(|_| is_own)
    }

    /// The values that one may be a copy of, once variables and calls are optimised away.
    fn sources(&self, line: &Instruction) -> Vec<Id> {
        let fed = |sink: Option<Id>| sink.and_then(|it| self.feeds.get(&it)).cloned();
        match line.opcode {
            Op::CopyObject => Some(vec![line.id_at(0)]),
            Op::Phi if line.operands.len() == 2 => Some(vec![line.id_at(0)]),
            Op::Load => fed(self.own_variable(line.id_at(0))),
            Op::FunctionParameter => fed(line.result),
            Op::FunctionCall => fed(Some(line.id_at(0))),
            _ => None,
        }
        .unwrap_or_default()
    }

    /// A value, and those that it may be a copy of.
    pub(super) fn origins(&self, value: Id) -> Vec<Id> {
        let (mut origins, mut next) = (vec![value], 0);
        while let Some(&value) = origins.get(next).filter(|_| next < MOST_HOPS) {
            let sources = self.parent.definition(value).map(|it| self.sources(it));
            for source in sources.unwrap_or_default() {
                origins.extend((!origins.contains(&source)).then_some(source));
            }
            next += 1;
        }
        origins
    }

    pub(super) fn is_constant(&self, value: Id) -> bool {
        use Op::*;
        let opcode = self.parent.opcode_of(value);
        (ConstantTrue..=ConstantNull).contains(&opcode)
    }

    /// Whether an optimiser might fold a value to a constant.
    pub(super) fn may_be_constant(&self, value: Id) -> bool {
        let varying = self.varying.get_or_init(|| self.varying_values());
        !varying.contains(&value)
    }

    fn varying_values(&self) -> FxHashSet<Id> {
        let mut varying = FxHashSet::default();
        loop {
            let before = varying.len();
            for (_, line) in self.parent.lines() {
                let Some(value) = line.result.filter(|it| !varying.contains(it)) else {
                    continue;
                };
                let is_folded = line.opcode.is(op::COMPUTES)
                    || line.opcode == Op::Phi
                    || matches!(self.operation(line), Operation::Glsl(_));
                let varies = match is_folded {
                    true => (self.arguments(line).iter()).any(|it| varying.contains(&it.1)),
                    false if self.is_constant(value) => false,
                    false => self.sources(line).iter().all(|it| varying.contains(it)),
                };
                varying.extend(varies.then_some(value));
            }
            if varying.len() == before {
                return varying;
            }
        }
    }

    /// The values that some branch depends on.
    pub(super) fn steering_values(&self) -> FxHashSet<Id> {
        let branches = self.parent.code().filter(|it| it.1.opcode.is(op::BRANCH));
        let (mut pending, mut values) = (
            Vec::from_iter(branches.map(|it| it.1)),
            FxHashSet::default(),
        );
        while let Some(line) = pending.pop() {
            let used = self.arguments(line).into_iter().map(|it| it.1);
            let new = used
                .chain(self.sources(line))
                .filter(|&it| values.insert(it));
            pending.extend(new.filter_map(|it| self.parent.definition(it)));
        }
        values
    }

    /// How many instructions are any of these operations.
    pub(super) fn count(&self, operations: &[Operation]) -> usize {
        let work = self.work();
        work.filter(|it| operations.contains(&self.operation(it.1)))
            .count()
    }
}
