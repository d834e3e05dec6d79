//! The names that a signature has for what is no expression. Known lists hold them, so they stay.

use super::draft::{Change, Draft};
use super::scene::Scene;
use super::switch_exits::leave_by_flags;
use super::{declarations, equivalents, flow, freedoms, images, inserts, memory, rounds, signs};
use crate::ir::{Instruction, Op, StorageClass};
use crate::judge::reduce::padding;

/// What it shows if a failure goes when a feature does, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// The module computes what it did, so the compiler minds the feature itself.
    Strong,
    /// Other code runs now.
    Fair,
    /// Many an optimisation, or any sight of a result, needs such a thing.
    Weak,
}

/// Something that a module can be rid of.
pub struct Feature {
    pub name: &'static str,
    pub evidence: Evidence,
    pub rewrite: fn(&mut Draft) -> Vec<Change>,
}

pub const MIXED_SIGNEDNESS: &str = "mixed signedness";
pub const NULL_PART: &str = "null within a constant";
pub const FAR_HANDLE: &str = "pointer or image from another block";
pub const SCALAR_GEOMETRY: &str = "geometry of scalars";
pub const VECTOR_LOGIC: &str = "logic on vectors";
pub const SIDELINED_SUBGROUP: &str = "subgroup result on one side of a choice";
pub const SPLIT_CONTINUE: &str = "continue block in two";
pub const OVERLAPPING_INSERTS: &str = "insert into an inserted part";
pub const COMPUTED_CONSTANT: &str = "phi of a computed constant";
pub const RESHAPING: &str = "cast to other lanes";

macro_rules! features {
    ($($evidence:ident $name:expr => $rewrite:expr,)*) => {
        &[$(Feature { name: $name, evidence: Evidence::$evidence, rewrite: $rewrite }),*]
    };
}

/// Of two that a failure needs, the earlier names it, so the rarer come first.
pub const FEATURES: &[Feature] = features! {
    Strong MIXED_SIGNEDNESS => signs::unmix,
    Strong NULL_PART => declarations::spell_null_parts,
    Strong OVERLAPPING_INSERTS => inserts::split_overlapping,
    Strong "sparse lookup" => images::look_up_densely,
    Strong VECTOR_LOGIC => freedoms::select_vector_logic,
    Strong SIDELINED_SUBGROUP => freedoms::store_sidelined_subgroup_results,
    Strong "uniform and storage buffer of one shape" => declarations::name_uniform_twins,
    Strong "debug name" => declarations::drop_names,
    Strong "blocks out of order" => flow::order_blocks,
    Strong "unreachable block" => flow::drop_unreached,
    Strong "case shares the default" => |it| flow::drop_cases(it, |it| it.goes_to_default),
    Strong "branch with equal targets" => flow::join_equal_targets,
    Strong "phi of one edge" => flow::copy_lone_phis,
    Strong COMPUTED_CONSTANT => flow::veil_computed_constants,
    Strong SPLIT_CONTINUE => flow::join_continue_blocks,
    Strong "loop hint" => |it| flow::clear_hints(it, Op::LoopMerge),
    Strong "selection hint" => |it| flow::clear_hints(it, Op::SelectionMerge),
    Strong "function hint" => |it| flow::clear_hints(it, Op::Function),
    Strong "initializer" => memory::store_initializers,
    Strong "load after a store and a call" => |it| memory::repeated(it, Op::Load, |it| it.has_call),
    Strong "load after a store and a barrier" => |it| memory::repeated(it, Op::Load, |it| it.has_barrier),
    Strong "load after a dynamic store" => |it| memory::repeated(it, Op::Load, |it| it.has_dynamic_store),
    Strong "store after a store and a call" => |it| memory::repeated(it, Op::Store, |it| it.has_call),
    Strong "store after a dynamic store" => |it| memory::repeated(it, Op::Store, |it| it.has_dynamic_store),
    Strong FAR_HANDLE => freedoms::repeat_handles,
    Fair "array layer" => images::take_first_layers,
    Fair "atomic of the other signedness" => freedoms::match_atomic_signs,
    Fair SCALAR_GEOMETRY => freedoms::drop_scalar_geometry,
    Fair "integer output without Flat" => freedoms::mark_integers_flat,
    Fair "gap before a member" => |it| declarations::pack(padding::close_gaps(&it.scene.parent)),
    Fair "wide array stride" => |it| declarations::pack(padding::tighten_arrays(&it.scene.parent)),
    Fair "wide matrix stride" => |it| declarations::pack(padding::tighten_matrices(&it.scene.parent)),
    Fair RESHAPING => equivalents::drop_reshaping_casts,
    Fair "default falls through" => |it| flow::straighten(it, |it| it.falls_from_default()),
    Fair "case falls into the default" => |it| flow::straighten(it, |it| it.falls_into_default()),
    Fair "case falls through" => |it| flow::straighten(it, |it| it.falls_through()),
    Fair "one branch falls into the other" => |it| flow::straighten(it, |it| it.falls_into_other_branch()),
    Fair "break from a loop within a switch" => |it| leave_by_flags(it, |it| it.is_in_switch() && it.breaks_from_loop()),
    Fair "continue within a switch" => |it| leave_by_flags(it, |it| it.is_in_switch() && it.continues()),
    Fair "break from a switch within a selection" => |it| flow::straighten(it, |it| it.breaks_from_switch()),
    Fair "64-bit case" => |it| flow::drop_cases(it, |it| it.is_wide),
    Fair "negative case" => |it| flow::drop_cases(it, |it| it.is_negative),
    Fair "cases share a block" => |it| flow::drop_cases(it, |it| it.is_repeat),
    Fair "return within a loop" => |it| flow::straighten(it, |it| it.returns() && it.is_in_loop()),
    Fair "return within a switch" => |it| flow::straighten(it, |it| it.returns() && it.is_in_switch()),
    Fair "phi that feeds a phi" => rounds::store_chained_phis,
    Fair "test on a back edge" => rounds::store_back_edge_tests,
    Fair "value used after its loop" => rounds::store_escaping_values,
    Fair "load used in a later loop" => rounds::store_entering_loads,
    Fair "value from a loop's body in its continue block" => rounds::store_continued_values,
    Weak "whole array set to a constant" => memory::veil_constant_arrays,
    Weak "store after a store" => |it| memory::repeated(it, Op::Store, |_| true),
    Weak "load after a store" => |it| memory::repeated(it, Op::Load, |_| true),
    Weak "continue within a selection" => |it| flow::straighten(it, |it| it.continues()),
    Weak "return within a selection" => |it| flow::straighten(it, |it| it.returns()),
    Weak "empty case" => |it| flow::drop_cases(it, |it| it.goes_to_merge),
    Weak "constant selector" => |it| flow::veil_choices(it, Op::Switch),
    Weak "constant condition" => |it| flow::veil_choices(it, Op::BranchConditional),
};

/// Something too common to be rid of. It only describes a failure that has nothing rarer.
pub struct Setting {
    pub name: &'static str,
    is: fn(&Scene, &Instruction) -> bool,
}

fn is_variable(line: &Instruction, class: StorageClass) -> bool {
    line.opcode == Op::Variable && line.word_at(0) == class as u32
}

fn is_number(line: &Instruction, width: u32) -> bool {
    matches!(line.opcode, Op::TypeInt | Op::TypeFloat) && line.word_at(0) == width
}

macro_rules! settings {
    ($($name:literal => $is:expr,)*) => { &[$(Setting { name: $name, is: $is }),*] };
}

pub const SETTINGS: &[Setting] = settings! {
    "loop" => |_, it| it.opcode == Op::LoopMerge,
    "switch" => |_, it| it.opcode == Op::Switch,
    "selection" => |scene, it| it.opcode == Op::SelectionMerge && !ends_in_switch(scene, it),
    "call" => |_, it| it.opcode == Op::FunctionCall,
    "phi" => |_, it| it.opcode == Op::Phi,
    "dynamic index" => |scene, it| it.result.is_some_and(|it| memory::is_dynamic(scene, it)),
    "function variable" => |_, it| is_variable(it, StorageClass::Function),
    "private variable" => |_, it| is_variable(it, StorageClass::Private),
    "workgroup variable" => |_, it| is_variable(it, StorageClass::Workgroup),
    "push constant" => |_, it| is_variable(it, StorageClass::PushConstant),
    "image" => |_, it| it.opcode == Op::TypeImage,
    "matrix" => |_, it| it.opcode == Op::TypeMatrix,
    "array" => |_, it| it.opcode == Op::TypeArray,
    "8 bits" => |_, it| is_number(it, 8),
    "16 bits" => |_, it| is_number(it, 16),
    "64 bits" => |_, it| is_number(it, 64),
};

fn ends_in_switch(scene: &Scene, merge: &Instruction) -> bool {
    let module = &scene.module;
    let header =
        (module.block_labelled(merge.id_at(0))).and_then(|it| module.header_merging_at(it));
    header.is_some_and(|it| module.ends_in(it, Op::Switch))
}

impl Setting {
    pub fn is_in(&self, scene: &Scene) -> bool {
        scene.parent.lines().any(|it| (self.is)(scene, it.1))
    }
}
