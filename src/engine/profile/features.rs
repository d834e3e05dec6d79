//! What a consumer may lack that no opcode or capability names. A feature is one entry of [`ALL`].

use crate::ir::analysis::AnalysedModule;
use crate::ir::spirv::BuiltIn;
use crate::ir::{Block, Decoration, Id, Inst, Op, StorageClass, Type};

pub struct Feature {
    pub name: &'static str,
    /// The instructions that can show it. Each is tested again after every step.
    pub opcodes: &'static [Op],
    pub shows_at: fn(&AnalysedModule, Inst) -> bool,
}

pub static ALL: &[Feature] = &[
    Feature {
        name: "switch_fall_through",
        opcodes: &[Op::Switch],
        shows_at: falls_through,
    },
    Feature {
        name: "unreachable_blocks",
        opcodes: &[Op::Label],
        shows_at: |module, label| {
            let block = module.block_opened_by(label);
            block.is_some_and(|it| !module.is_reachable(it) && !module.nesting(it).visited)
        },
    },
    Feature {
        name: "combined_image_samplers",
        opcodes: &[Op::Variable, Op::FunctionParameter],
        shows_at: |module, inst| {
            let ty = module.result_type(inst).unwrap_or_default();
            innermost(module, ty) == Type::Other(Op::TypeSampledImage)
        },
    },
    Feature {
        name: "pointer_phis",
        opcodes: &[Op::Phi],
        shows_at: gives_pointer,
    },
    Feature {
        name: "pointer_selects",
        opcodes: &[Op::Select],
        shows_at: gives_pointer,
    },
    Feature {
        name: "composite_selects",
        opcodes: &[Op::Select],
        shows_at: |module, inst| {
            let ty = module.ty(module.result_type(inst).unwrap_or_default());
            matches!(
                ty,
                Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }
            )
        },
    },
    Feature {
        name: "empty_structs",
        opcodes: &[Op::TypeStruct],
        shows_at: |module, inst| module.words(inst).is_empty(),
    },
    Feature {
        name: "workgroup_pointer_parameters",
        opcodes: &[Op::FunctionParameter],
        shows_at: |module, inst| {
            let ty = module.ty(module.result_type(inst).unwrap_or_default());
            matches!(ty, Type::Pointer { storage, .. } if storage == StorageClass::Workgroup)
        },
    },
    Feature {
        name: "lines_outside_functions",
        opcodes: &[Op::Line, Op::NoLine],
        shows_at: |module, line| {
            let is_outside = |it| module.is_global(it) || module.opcode(it) == Op::Function;
            module.marked_by(line).is_none_or(is_outside)
        },
    },
    Feature {
        name: "narrow_integer_constants",
        opcodes: &[Op::Constant, Op::SpecConstant],
        shows_at: |module, inst| {
            let ty = module.ty(module.result_type(inst).unwrap_or_default());
            matches!(ty, Type::Int { width: ..32, .. })
        },
    },
    Feature {
        name: "wide_switches",
        opcodes: &[Op::Switch],
        shows_at: |module, switch| {
            let selector = module.def(module.id_at(switch, 0));
            let ty = selector.and_then(|it| module.result_type(it));
            matches!(
                module.ty(ty.unwrap_or_default()),
                Type::Int { width: 33.., .. }
            )
        },
    },
    Feature {
        name: "unsigned_negations",
        opcodes: &[Op::SNegate],
        shows_at: |module, inst| {
            let ty = module.lane_type(module.result_type(inst).unwrap_or_default());
            matches!(ty, Type::Int { signed: false, .. })
        },
    },
    Feature {
        name: "component_decorations",
        opcodes: &[Op::Decorate, Op::MemberDecorate],
        shows_at: |module, inst| gives(module, inst, Decoration::Component),
    },
    Feature {
        name: "invariant_outputs",
        opcodes: &[Op::Decorate, Op::MemberDecorate],
        shows_at: |module, inst| gives(module, inst, Decoration::Invariant),
    },
    Feature {
        name: "workgroup_counts",
        opcodes: &[Op::Decorate],
        shows_at: |module, inst| {
            gives(module, inst, Decoration::BuiltIn)
                && module.word_at(inst, 2) == BuiltIn::NumWorkgroups as u32
        },
    },
    Feature {
        name: "aliased_parameters",
        opcodes: &[Op::FunctionParameter],
        shows_at: |module, inst| {
            let id = module.result(inst).unwrap_or_default();
            module.has_decoration(id, Decoration::Aliased)
        },
    },
    Feature {
        name: "padded_layouts",
        opcodes: &[Op::Variable],
        shows_at: super::layout::is_padded,
    },
];

fn gives(module: &AnalysedModule, annotation: Inst, decoration: Decoration) -> bool {
    let place = 1 + usize::from(module.opcode(annotation) == Op::MemberDecorate);
    module.words(annotation).get(place) == Some(&(decoration as u32))
}

fn gives_pointer(module: &AnalysedModule, inst: Inst) -> bool {
    let ty = module.result_type(inst);
    ty.is_some_and(|ty| module.is_pointer_type(ty))
}

/// What lies behind a pointer and within arrays.
fn innermost(module: &AnalysedModule, ty: Id) -> Type<'_> {
    const MAX_DEPTH: usize = 16;
    let inner = |ty: &Type| match *ty {
        Type::Pointer { pointee: it, .. }
        | Type::Array { element: it, .. }
        | Type::RuntimeArray { element: it } => Some(module.ty(it)),
        _ => None,
    };
    let chain = std::iter::successors(Some(module.ty(ty)), inner);
    chain.take(MAX_DEPTH).last().unwrap_or(Type::Unknown)
}

/// Whether a case is entered from another one. Labels that share a block are one case.
fn falls_through(module: &AnalysedModule, switch: Inst) -> bool {
    let Some(header) = module.block_of(switch) else {
        return false;
    };
    let is_entered_sideways = |case: Block| {
        module.predecessors(case).into_iter().any(|from| {
            let nesting = module.nesting(from);
            let is_back_edge = from == case || nesting.innermost_loop == Some(case);
            from != header && nesting.visited && !is_back_edge
        })
    };
    let merge = module.merge_block(header);
    let mut cases = module.successors(header).filter(|&it| Some(it) != merge);
    cases.any(is_entered_sideways)
}
