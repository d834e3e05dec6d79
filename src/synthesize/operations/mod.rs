//! The table of operations. A row says what an operation gives, what its operands must be, and what
//! it needs declared. One whose operands depend on each other has a function instead.

mod composites;
mod exact;
mod floats;
mod image_kinds;
mod images;
mod kin;
mod numbers;
mod row;
mod subgroups;

pub use kin::are_kin;
pub use row::{Argument, Form, Relation, Row};

use super::state::RowId;
use super::style::Extra;

/// Operations that optimisations combine with each other.
pub struct Family {
    pub rows: &'static [Row],
    /// Whether floats that are exact mostly stay so.
    pub is_exact: bool,
    pub is_always_used: bool,
    pub extra: Option<Extra>,
}

impl Family {
    const fn of(rows: &'static [Row]) -> Self {
        Self {
            rows,
            is_exact: true,
            is_always_used: false,
            extra: None,
        }
    }

    const fn rounding(mut self) -> Self {
        self.is_exact = false;
        self
    }

    const fn always(mut self) -> Self {
        self.is_always_used = true;
        self
    }

    const fn only_with(mut self, extra: Extra) -> Self {
        self.extra = Some(extra);
        self.rounding().always()
    }
}

pub static FAMILIES: &[Family] = &[
    Family::of(exact::ARITHMETIC).always(),
    Family::of(exact::BITS),
    Family::of(exact::BIT_FIELDS),
    Family::of(exact::ORDER),
    Family::of(exact::COMPARISONS).always(),
    Family::of(exact::CONVERSIONS),
    Family::of(exact::DOT_PRODUCTS),
    Family::of(floats::ARITHMETIC).always(),
    Family::of(floats::STEPS),
    Family::of(floats::POWERS).rounding(),
    Family::of(floats::ANGLES).rounding(),
    Family::of(floats::GEOMETRY).rounding(),
    Family::of(floats::PACKING).rounding(),
    Family::of(composites::COMPOSITES),
    Family::of(composites::CHOICES).always(),
    Family::of(floats::DERIVATIVES).only_with(Extra::Derivatives),
    Family::of(images::IMAGES).only_with(Extra::Images),
    Family::of(subgroups::SUBGROUPS).only_with(Extra::Subgroups),
];

pub fn row_at(id: RowId) -> &'static Row {
    &FAMILIES[id.family].rows[id.row]
}
