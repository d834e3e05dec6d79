//! A name for each id of a module, which says what it is: `int_n1`, `in0`, `loop_merge`, `umax`.
//!
//! A name depends on what the id is and not on its number, so the listings of a module and of what
//! a compiler made of it can be compared line by line.

use std::collections::{BTreeMap, BTreeSet};

use super::numbers::lanes_of;
use crate::ir::spirv::{BuiltIn, GlslStd450Op};
use crate::ir::{Decoration, ExtendedSet, Id, Inst, Module, Op, StorageClass, Type};

/// A longer name is harder to read than the declaration that it spares.
const MAX_LENGTH: usize = 32;

/// Adds to the names that some ids already have.
pub fn names_in(module: &Module, names: BTreeMap<Id, String>) -> BTreeMap<Id, String> {
    let mut taken = BTreeSet::from_iter(names.values().cloned());
    let mut namer = Namer {
        module,
        roles: block_roles(module),
        names,
    };
    let mut repeats = BTreeMap::<String, u32>::new();
    for inst in module.arena() {
        let Some(id) = module
            .result(inst)
            .filter(|it| !namer.names.contains_key(it))
        else {
            continue;
        };
        let mut stems = [namer.given(id), namer.stem(inst, id)]
            .into_iter()
            .flatten();
        let stem = stems.find(|it| it.len() <= MAX_LENGTH);
        let stem = stem.unwrap_or_else(|| opcode_word(module.opcode(inst)));
        let (count, mut name) = (repeats.entry(stem.clone()).or_insert(1), stem.clone());
        while !taken.insert(name.clone()) {
            *count += 1;
            name = format!("{stem}_{count}");
        }
        namer.names.insert(id, name);
    }
    namer.names
}

/// `OpShiftRightLogical` gives `shift_right_logical`, and `OpSDiv` gives `sdiv`.
fn opcode_word(opcode: Op) -> String {
    let name = format!("{opcode:?}");
    snake_case(name.strip_prefix("Type").unwrap_or(&name))
}

fn snake_case(name: &str) -> String {
    let before = [' '].into_iter().chain(name.chars());
    let letters = before.zip(name.chars()).flat_map(|(before, it)| {
        let starts_word = before.is_ascii_lowercase() && it.is_ascii_uppercase();
        [starts_word.then_some('_'), Some(it.to_ascii_lowercase())]
    });
    letters.flatten().collect()
}

/// With only the characters that every release of spirv-as takes in a name.
fn identifier(text: &str) -> String {
    text.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

/// What each block is to the structured control flow. The first role that a block gets holds.
fn block_roles(module: &Module) -> BTreeMap<Id, String> {
    let blocks = Vec::from_iter(module.functions().flat_map(|it| module.blocks(it)));
    let mut roles = BTreeMap::new();
    let mut give = |label, role: &str| {
        roles.entry(label).or_insert_with(|| role.to_owned());
    };
    for &block in &blocks {
        if module.is_entry(block) {
            give(module.label(block), "entry");
        } else if module.is_loop_header(block) {
            give(module.label(block), "loop");
        }
    }
    let headers = blocks.iter();
    let headers =
        headers.filter_map(|&it| Some((module.merge_instruction(it)?, module.terminator(it))));
    for (merge, end) in headers.clone() {
        match (module.opcode(merge), module.opcode(end)) {
            (Op::LoopMerge, _) => {
                give(module.id_at(merge, 0), "loop_merge");
                give(module.id_at(merge, 1), "continue");
            }
            (_, Op::Switch) => give(module.id_at(merge, 0), "switch_merge"),
            _ => give(module.id_at(merge, 0), "if_merge"),
        }
    }
    for (merge, end) in headers {
        for (position, target) in module.id_operands(end) {
            let role = match (module.opcode(merge), module.opcode(end), position) {
                (_, Op::BranchConditional | Op::Switch, 0) => continue,
                (Op::LoopMerge, ..) => "loop_body",
                (_, Op::Switch, 1) => "default",
                (_, Op::Switch, _) => "case",
                (_, _, 1) => "then",
                _ => "else",
            };
            give(target, role);
        }
    }
    roles
}

struct Namer<'m> {
    module: &'m Module,
    roles: BTreeMap<Id, String>,
    /// Of the ids so far. Only a pointer's type can be used ahead of its declaration.
    names: BTreeMap<Id, String>,
}

impl Namer<'_> {
    fn of(&self, id: Id) -> &str {
        self.names.get(&id).map_or("pointer", String::as_str)
    }

    fn joined(&self, first: &str, ids: impl Iterator<Item = Id>) -> String {
        let parts = [first].into_iter().chain(ids.map(|it| self.of(it)));
        Vec::from_iter(parts.take(MAX_LENGTH)).join("_")
    }

    /// Its `OpName`, unless spirv-as might take that for a number.
    fn given(&self, id: Id) -> Option<String> {
        let name = identifier(&self.module.debug_name(id)?);
        name.starts_with(|it: char| it.is_ascii_alphabetic())
            .then_some(name)
    }

    /// None if its opcode says all that there is to say.
    fn stem(&self, inst: Inst, id: Id) -> Option<String> {
        let module = self.module;
        let ty = module.result_type(inst).map_or("", |it| self.of(it));
        let operands = module.id_operands(inst).map(|it| it.1);
        let first = module.id_at(inst, 0);
        Some(match module.opcode(inst) {
            opcode if opcode.is_type() => self.of_type(id)?,
            Op::ExtInstImport if module.extended_set(id) == ExtendedSet::Glsl => "glsl".into(),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => format!("{ty}_{}", self.number(id)?),
            Op::ConstantComposite => {
                let parts = operands.take(MAX_LENGTH).map(|it| self.number(it));
                let parts = Option::<Vec<_>>::from_iter(parts).map(|it| it.join("_"));
                format!("{ty}_{}", parts.as_deref().unwrap_or("constant"))
            }
            Op::ConstantNull => format!("null_{ty}"),
            Op::Undef => format!("undef_{ty}"),
            opcode if opcode.is_constant() => format!("spec_{ty}"),
            Op::Variable => self.of_variable(id, StorageClass::from_u32(module.word_at(inst, 0))?),
            Op::Function if module.is_entry_point(module.function_named(id)?) => "main".into(),
            Op::FunctionParameter => "parameter".into(),
            Op::Label => self.roles.get(&id).map_or("block", String::as_str).into(),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let index = |it| self.number(it).unwrap_or("i".into());
                let indices = operands.skip(1).take(MAX_LENGTH).map(index);
                format!(
                    "{}_at_{}",
                    self.of(first),
                    Vec::from_iter(indices).join("_")
                )
            }
            Op::Load => format!("{}_value", self.of(first)),
            Op::FunctionCall => "call".into(),
            _ => match module.extended(inst)? {
                (ExtendedSet::Glsl, number) => {
                    snake_case(&format!("{:?}", GlslStd450Op::from_u32(number)?))
                }
                _ => return None,
            },
        })
    }

    /// A scalar constant's value, with `n` for a minus sign and `p` for a point.
    fn number(&self, id: Id) -> Option<String> {
        let (ty, bits) = (self.module.type_of(id)?, self.module.scalar_bits(id)?);
        let text = lanes_of(self.module, ty, &[bits])?.first()?.to_string();
        let text = text.strip_suffix(".0").unwrap_or(&text);
        let text = text.split(' ').next().unwrap_or(text);
        Some(identifier(&text.replace('-', "n").replace('.', "p")))
    }

    fn of_type(&self, id: Id) -> Option<String> {
        let sized = |word: &str, width| match width {
            32 => word.to_owned(),
            _ => format!("{word}{width}"),
        };
        Some(match self.module.ty(id) {
            Type::Int { width, signed } => sized(if signed { "int" } else { "uint" }, width),
            Type::Float { width } => sized("float", width),
            Type::Vector { component, count } => format!("v{count}{}", self.of(component)),
            Type::Matrix { column, count } => format!("mat{count}{}", self.of(column)),
            Type::Array { element, length } => {
                format!("array{}_{}", self.number(length)?, self.of(element))
            }
            Type::RuntimeArray { element } => format!("array_{}", self.of(element)),
            Type::Struct { .. } if self.module.is_block_type(id) => "block_struct".into(),
            Type::Pointer { storage, pointee } => format!("ptr_{storage:?}_{}", self.of(pointee)),
            Type::Function {
                returns,
                parameters,
            } => self.joined("fn", [returns].into_iter().chain(parameters.iter())),
            _ => return None,
        })
    }

    fn of_variable(&self, id: Id, storage: StorageClass) -> String {
        let value = |decoration| self.module.decoration_value(id, decoration);
        if let Some(built_in) = value(Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            return format!("{built_in:?}");
        }
        let word = match storage {
            StorageClass::Input => "in".into(),
            StorageClass::Output => "out".into(),
            StorageClass::Function => "local".into(),
            StorageClass::Uniform | StorageClass::StorageBuffer => "buffer".into(),
            StorageClass::UniformConstant => "resource".into(),
            other => snake_case(&format!("{other:?}")),
        };
        let number = value(Decoration::Location).or(value(Decoration::Binding));
        match (value(Decoration::DescriptorSet), number) {
            (Some(set @ 1..), Some(number)) => format!("set{set}_{word}{number}"),
            (_, Some(number)) => format!("{word}{number}"),
            (_, None) => word,
        }
    }
}
