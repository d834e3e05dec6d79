//! Chooses what a run is given, and turns that into data.
//!
//! An input has a plain value, which is a fixed function of a seed and of its place. A [`Supply`]
//! lays other values over those: `sharp` ones, those that `tame` a run or `steer` it, or those of a
//! file. The plain values are part of the file's format. All else here is free to change, as what
//! a run read can be stored as an [`InputSet`].

mod chooser;
mod constants;
mod detail;
mod images;
mod literal;
mod misfits;
mod plainness;
mod record;
mod runner;
mod set;
mod settings;
mod sharp;
mod simpler;
mod sources;
mod specialisable;
mod steer;
mod survey;
mod tame;
mod text;

use std::sync::Arc;

pub use self::chooser::Chooser;
pub use self::detail::Detail;
pub use self::images::{ImageReads, Images};
pub use self::literal::Literal;
pub use self::runner::Runner;
pub use self::set::InputSet;
use self::set::{Given, Name};
pub use self::sharp::ROUND;
use self::sharp::Sharp;
pub use self::simpler::Inlet;
use self::sources::{Input, Source};
use self::specialisable::Freedom;
pub use self::survey::Survey;
pub use self::text::SyntaxError;
use super::bytecode::{Bytecode, Port};
use super::inputs::{Draw, Group, InputRange, Specialisation};
use super::interface::Slot;
use super::launch::{Fit, Launch};
use super::place::Place;
use super::value::{Cell, Scalar};
use super::verdict::Mode;
use crate::ir::spirv::BuiltIn;

/// What becomes of the inputs of one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Range(InputRange),
    /// Any integer but this one.
    Except(i64),
    Value(Literal),
}

/// One choice of all the inputs of an entry point.
#[derive(Clone, Debug)]
pub struct Supply {
    /// Gives the plain values.
    pub draw: Draw,
    /// Gives the length of runtime arrays.
    pub lengths: InputRange,
    sharp: Option<Sharp>,
    /// Later ones prevail.
    rules: Vec<(Source, Rule)>,
    pub(super) given: Option<Arc<Given>>,
    /// The `SpecId`s that keep their defaults.
    frozen: Vec<u32>,
    /// Only runs that a device is to repeat have one.
    pub fit: Option<Fit>,
}

impl Supply {
    fn plain(seed: u64, range: InputRange) -> Self {
        Self {
            draw: Draw::new(seed, range),
            lengths: range,
            sharp: None,
            rules: Vec::new(),
            given: None,
            frozen: Vec::new(),
            fit: None,
        }
    }

    /// Whether it holds drawn values that are not plain.
    pub fn is_hard(&self) -> bool {
        self.sharp.as_ref().is_some_and(Sharp::is_hard)
    }

    fn rules_for(&self, input: Input) -> impl Iterator<Item = Rule> {
        let rules = self.rules.iter().filter(move |it| it.0.holds(input));
        rules.map(|it| it.1)
    }

    fn ruled(&self, rule: Rule, bits: u64, key: u64, scalar: Scalar) -> u64 {
        let within = |range| self.draw.scalar_within(range, key, scalar);
        match (rule, scalar) {
            (_, Scalar::Pointer | Scalar::Handle) => bits,
            (Rule::Range(range), _) => within(range),
            (Rule::Except(value), _) if scalar.signed(bits) == value => {
                within(InputRange::OneToThree)
            }
            (Rule::Except(_), _) => bits,
            (Rule::Value(literal), _) => literal.bits_as(scalar),
        }
    }

    /// None leaves the plain value.
    fn drawn(&self, input: Input, key: u64, scalar: Scalar) -> Option<u64> {
        let sharp = self.sharp.as_ref().and_then(|it| it.value(key, scalar));
        self.rules_for(input).fold(sharp, |bits, rule| {
            let bits = bits.unwrap_or_else(|| self.draw.scalar(key, scalar));
            Some(self.ruled(rule, bits, key, scalar))
        })
    }

    /// The value of memory that has not been preset. None leaves the plain one.
    pub fn memory(&self, place: Place) -> Option<u64> {
        let input = Input::Memory(place.space, place.address);
        self.drawn(input, place.key(), place.scalar)
    }

    pub fn images(&self) -> Images {
        Images::new(self.given.clone())
    }

    /// That of a file. Without one it is drawn.
    pub fn given_launch(&self, bytecode: &Bytecode) -> Option<Launch> {
        Some(settings::launch(&self.given.as_ref()?.settings, bytecode))
    }

    /// The value of a stage input, in one invocation of a lone group.
    pub fn port(&self, port: &Port, group: Group, invocation: u32) -> Cell {
        let Port { slot, scalar, .. } = *port;
        let given = |given: &Given| given.bits(Name::Port(slot), scalar);
        let bits = match (self.given.as_deref(), slot) {
            (Some(_), _) if set::is_derived(slot) => None,
            (Some(it), Slot::BuiltIn { built_in, .. })
                if built_in == BuiltIn::InvocationId as u32 =>
            {
                given(it).map(|first| first.wrapping_add(invocation.into()) & scalar.mask())
            }
            (Some(it), _) => given(it),
            (None, Slot::BuiltIn { .. }) => None,
            (None, _) => self.drawn(Input::Port(slot), slot.key(), scalar),
        };
        bits.map_or_else(|| port.drawn(self.draw, group, invocation), Cell::exact)
    }

    fn specialisation(&self, survey: &Survey, mode: Mode) -> Specialisation {
        let constants = survey.specialisable.iter();
        let constants = constants.filter(|it| !self.frozen.contains(&it.id));
        let values = constants.filter_map(|constant| {
            let (id, scalar) = (constant.id, constant.scalar);
            if let Some(given) = self
                .given
                .as_ref()
                .filter(|_| constant.freedom > Freedom::None)
            {
                return Some((id, given.bits(Name::Specialisation(id), scalar)?));
            }
            let sharp = self.sharp.as_ref()?.specialised(constant, mode);
            let rules = self.rules_for(Input::Specialisation(id));
            let bits = rules.fold(sharp, |bits, rule| match rule {
                _ if constant.freedom != Freedom::Any => None,
                Rule::Value(literal) => Some(literal.bits_as(scalar)),
                Rule::Range(InputRange::ZeroOrOne | InputRange::One | InputRange::Zero) => None,
                _ => Some(self.ruled(rule, bits?, id.into(), scalar)),
            });
            Some((id, bits?))
        });
        // So a file that spells out the defaults asks nothing of a second module.
        let is_default = |&(id, bits): &(u32, u64)| {
            let constant = survey.specialisable_with(id);
            constant.is_some_and(|it| it.default == bits)
        };
        values.filter(|it| !is_default(it)).collect()
    }
}
