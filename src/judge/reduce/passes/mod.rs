//! The ways to make a module smaller, in the order in which they are tried.

mod buffers;
mod calls;
mod constants;
mod constructs;
mod flow;
mod images;
mod lanes;
mod members;
mod observe;
mod operations;
mod ports;
mod preamble;
mod removals;
mod shapes;
mod types;
mod values;
mod variables;

pub use images::unprojected;
pub use observe::first_rounds;

use super::additions::Additions;
use super::edit::Edit;
use super::parent::Parent;
use super::size::Goal;

/// Its edits come in the module's order, and depend on nothing but the parent.
pub type Pass = fn(&Parent, &mut Additions) -> Vec<Edit>;

/// How many of a pass's edits are first tried together.
#[derive(Clone, Copy)]
pub enum Stride {
    /// Most are likely to keep the failure.
    All,
    /// Each is a guess.
    Few,
    /// They exclude each other.
    One,
}

impl Stride {
    pub fn among(self, edits: usize) -> usize {
        match self {
            Self::All => edits,
            Self::Few => edits.div_ceil(8),
            Self::One => 1,
        }
    }
}

type Passes = Vec<(Stride, Pass)>;
type Table = &'static [(Option<Goal>, Stride, Pass)];

const BOTH: Option<Goal> = None;
const SHORT: Option<Goal> = Some(Goal::Short);
const PLAIN: Option<Goal> = Some(Goal::Plain);

/// Big cuts come first, so that the passes that guess have little to guess about.
const CUTS: Table = &[
    (BOTH, Stride::All, removals::debug_information),
    (BOTH, Stride::All, removals::idle),
    (BOTH, Stride::All, removals::entry_points),
    (BOTH, Stride::All, flow::follow_the_run),
    (BOTH, Stride::All, removals::outputs),
    (PLAIN, Stride::One, ports::fewer_invocations),
    (BOTH, Stride::All, flow::skip_constructs),
    (BOTH, Stride::All, flow::merge_blocks),
    (BOTH, Stride::All, calls::inline),
    (PLAIN, Stride::All, variables::to_values),
    (BOTH, Stride::All, removals::inner_effects),
    (BOTH, Stride::All, variables::forward_stores),
    (PLAIN, Stride::All, ports::to_ports),
    (PLAIN, Stride::One, observe::early_values),
    (PLAIN, Stride::All, removals::outputs),
    (PLAIN, Stride::Few, ports::to_an_input),
    (PLAIN, Stride::One, observe::one_value),
    (BOTH, Stride::All, flow::take_one_way::<0>),
    (BOTH, Stride::All, flow::take_one_way::<1>),
    (BOTH, Stride::All, constructs::run_loops_once),
    (BOTH, Stride::All, flow::drop_cases),
    (BOTH, Stride::Few, flow::return_early),
    (BOTH, Stride::All, flow::merge_blocks),
    (BOTH, Stride::All, calls::inline),
    (BOTH, Stride::All, calls::inline_as_switch),
    (SHORT, Stride::All, values::to_zero),
    (SHORT, Stride::All, removals::inner_effects),
    (SHORT, Stride::Few, removals::users),
    (PLAIN, Stride::One, observe::one_block),
    (PLAIN, Stride::One, ports::index_to_an_input),
    (PLAIN, Stride::One, lanes::to_scalars),
    (PLAIN, Stride::Few, values::to_what_they_held),
    (BOTH, Stride::Few, values::to_an_operand::<0>),
    (BOTH, Stride::Few, values::to_an_operand::<1>),
];

/// Each has little to give, and costs runs for every instruction that is left.
const POLISH: Table = &[
    (BOTH, Stride::Few, values::to_an_operand::<2>),
    (PLAIN, Stride::Few, values::to_zero),
    (SHORT, Stride::Few, values::to_undefined),
    (SHORT, Stride::One, observe::one_value),
    (SHORT, Stride::Few, ports::to_an_input),
    (SHORT, Stride::All, removals::users_of_globals),
    (SHORT, Stride::All, variables::to_values),
    (SHORT, Stride::One, lanes::to_scalars),
    (PLAIN, Stride::One, observe::first_rounds),
    (BOTH, Stride::One, flow::returns_to_breaks),
    (BOTH, Stride::All, flow::skip_empty_blocks),
    (BOTH, Stride::One, constructs::to_plainer_constructs),
    (BOTH, Stride::All, calls::drop_parameters),
    (BOTH, Stride::Few, constants::freeze),
    (BOTH, Stride::One, ports::to_compute),
    (BOTH, Stride::One, ports::gather),
    (BOTH, Stride::All, members::drop_all_unused),
    (BOTH, Stride::Few, members::drop_one),
    (BOTH, Stride::One, types::storage_classes),
    (BOTH, Stride::One, types::unwrap),
    (BOTH, Stride::One, shapes::to_pairs),
    (BOTH, Stride::One, shapes::first_parts),
    (BOTH, Stride::One, types::widths),
    (BOTH, Stride::One, types::signs),
    (PLAIN, Stride::One, types::floats_to_integers),
    (BOTH, Stride::One, preamble::lesser_capabilities),
    (BOTH, Stride::All, removals::declarations),
    (BOTH, Stride::All, removals::optional_operands),
    (BOTH, Stride::One, images::drop_operands),
    (BOTH, Stride::All, images::unproject),
    (BOTH, Stride::All, buffers::by_columns),
    (BOTH, Stride::All, buffers::pack),
    (SHORT, Stride::One, ports::fewer_invocations),
    (BOTH, Stride::All, ports::call_it_main),
    (PLAIN, Stride::Few, operations::to_the_plainest),
    (PLAIN, Stride::One, ports::constants_to_inputs),
    (PLAIN, Stride::One, operations::constant_second),
    (BOTH, Stride::Few, values::to_the_latest_alike),
    (BOTH, Stride::Few, values::to_the_first_alike),
    (PLAIN, Stride::One, values::store_in_the_first),
    (BOTH, Stride::One, ports::gather),
    (BOTH, Stride::All, constants::composites_to_null),
    (BOTH, Stride::Few, values::share_indices),
    (BOTH, Stride::Few, values::share_globals),
    (PLAIN, Stride::One, constants::plainer::<16>),
    (SHORT, Stride::One, constants::plainer::<2>),
    (BOTH, Stride::One, constants::plainer_defaults),
    (PLAIN, Stride::One, shapes::first_lanes),
    (PLAIN, Stride::One, constants::plainer_cases),
    (BOTH, Stride::All, constants::literals_to_zero),
    (BOTH, Stride::One, preamble::earlier_version),
];

/// These are first tried all at once, before the cuts.
pub const OPENING: &[Pass] = &[removals::debug_information, removals::idle];

/// And these before the polish.
pub const TIDYING: &[Pass] = &[
    ports::to_compute,
    members::drop_all_unused,
    preamble::lesser_capabilities,
    removals::declarations,
    ports::fewer_invocations,
    ports::call_it_main,
    constants::literals_to_zero,
    preamble::earlier_version,
];

/// The passes that cut, and those that polish.
pub fn for_goal(goal: Goal) -> (Passes, Passes) {
    let of = |table: Table| {
        let rows = table.iter().filter(|it| it.0.is_none_or(|it| it == goal));
        rows.map(|it| (it.1, it.2)).collect()
    };
    (of(CUTS), of(POLISH))
}
