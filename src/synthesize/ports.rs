//! The inputs and outputs of a stage, and its built-in variables.

use super::allowed::Feature;
use super::known::{Known, Value};
use super::needs::Need;
use super::recipe::Stage;
use super::state::{Global, Place};
use super::style::Extra;
use super::types::{BOOL, FLOAT, INT, Ty, UINT};
use super::writer::Writer;
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{Capability, Decoration, Instruction, Op, StorageClass};

/// Every device has 16.
const MOST_INPUTS: u32 = 14;

impl Writer<'_> {
    pub fn built_in(&mut self, name: BuiltIn, ty: Ty, storage: StorageClass) -> Place {
        let id = self.global(Global::BuiltIn(name as u32), |it, id| {
            let pointee = it.type_id(ty);
            it.define_variable(id, storage, pointee, None);
            it.decorate(id, Decoration::BuiltIn, &[name as u32]);
        });
        Place::at(id, ty, storage)
    }

    /// A built-in input or a lane of one, if the stage has one for the type.
    pub fn built_in_input(&mut self, ty: Ty) -> Option<Value> {
        let all: &[(BuiltIn, Ty)] = match self.style.stage {
            _ if !self.style.has(Extra::BuiltIns) && self.style.invocations() == 1 => &[],
            Stage::Compute if self.style.has(Extra::TwoWorkgroups) => &[
                (BuiltIn::LocalInvocationId, UINT.times(3)),
                (BuiltIn::GlobalInvocationId, UINT.times(3)),
                (BuiltIn::WorkgroupId, UINT.times(3)),
                (BuiltIn::NumWorkgroups, UINT.times(3)),
            ],
            Stage::Compute => &[
                (BuiltIn::LocalInvocationIndex, UINT),
                (BuiltIn::LocalInvocationId, UINT.times(3)),
            ],
            Stage::Vertex => &[(BuiltIn::VertexIndex, INT), (BuiltIn::InstanceIndex, INT)],
            Stage::Fragment => &[
                (BuiltIn::FragCoord, FLOAT.times(4)),
                (BuiltIn::FrontFacing, BOOL),
            ],
        };
        let fitting = all.iter().filter(|it| it.1 == ty || it.1.times(1) == ty);
        let has_counts = self.allowed.feature(Feature::WorkgroupCounts);
        let fitting = fitting.filter(|it| has_counts || it.0 != BuiltIn::NumWorkgroups);
        let &(name, whole) = self.dice.any(fitting)?;
        let mut place = self.built_in(name, whole, StorageClass::Input);
        if whole != ty {
            let lane = self.dice.below(whole.lanes()) * self.dice.below(2);
            place = place.then(self.uint(lane).id, ty);
        }
        let mut value = self.load(&place);
        if let BuiltIn::LocalInvocationIndex | BuiltIn::LocalInvocationId = name {
            let last = self.style.invocations() - 1;
            value.known = value.known.between(0, last.into());
        }
        value.known.fraction_bits = 2;
        Some(value)
    }

    /// One of the stage's inputs of that type, if it can have one.
    pub fn port(&mut self, ty: Ty) -> Option<Place> {
        let name = Global::Input(ty, self.dice.below(2));
        let has_room = self.input_locations < MOST_INPUTS || self.globals.contains_key(&name);
        if self.style.stage == Stage::Compute || !ty.is_number() || ty.width() != 32 || !has_room {
            return None;
        }
        let id = self.global(name, |it, id| {
            let pointee = it.type_id(ty);
            it.define_variable(id, StorageClass::Input, pointee, None);
            it.decorate(id, Decoration::Location, &[it.input_locations]);
            it.input_locations += 1;
            if it.sometimes(Extra::OddLayouts, 40)
                && ty.lanes() < 4
                && it.allowed.feature(Feature::ComponentDecorations)
            {
                let component = it.dice.between(1, 4 - ty.lanes());
                it.decorate(id, Decoration::Component, &[component]);
            }
            for decoration in it.interpolation(ty).into_iter().flatten() {
                it.decorate(id, decoration, &[]);
            }
        });
        Some(Place::at(id, ty, StorageClass::Input))
    }

    fn interpolation(&mut self, ty: Ty) -> [Option<Decoration>; 2] {
        use Decoration::*;
        let kind = self
            .dice
            .pick(&[None, None, Some(NoPerspective), Some(Flat)]);
        let place = self
            .dice
            .pick(&[None, None, None, Some(Centroid), Some(Sample)]);
        match self.style.stage {
            Stage::Fragment if ty.is_integer() || kind == Some(Flat) => [Some(Flat), None],
            Stage::Fragment => {
                let is_possible =
                    place != Some(Sample) || self.try_require(Capability::SampleRateShading);
                [kind, place.filter(|_| is_possible)]
            }
            _ => [None; 2],
        }
    }

    pub fn port_input(&mut self, ty: Ty) -> Option<Value> {
        let place = self.port(ty)?;
        let mut value = self.cached_input([place.base.0, 0], &place);
        value.known = Known::of_input(ty);
        Some(value)
    }

    /// The two outputs that take whatever finds no other.
    pub fn declare_spare_outputs(&mut self) {
        if self.style.stage != Stage::Compute {
            self.new_output(FLOAT.times(4));
            self.new_output(UINT.times(4));
        }
    }

    pub fn new_output(&mut self, ty: Ty) -> Option<Place> {
        let location = self.outputs.len() as u32;
        let is_vertex = self.style.stage == Stage::Vertex;
        if location == if is_vertex { 14 } else { 8 } {
            return None;
        }
        let place = self.variable(StorageClass::Output, ty, None);
        self.decorate(place.base, Decoration::Location, &[location]);
        if self.sometimes(Extra::Hints, 40) && is_vertex {
            let choices = [
                Decoration::Invariant,
                Decoration::Flat,
                Decoration::NoPerspective,
            ];
            let decoration = self.dice.pick(&choices);
            if decoration != Decoration::Invariant
                || self.allowed.feature(Feature::InvariantOutputs)
            {
                self.decorate(place.base, decoration, &[]);
            }
        }
        self.outputs.push((place.base, ty));
        Some(place)
    }

    pub fn any_output(&mut self, test: impl Fn(Ty) -> bool) -> Option<Place> {
        let &(id, ty) = self.dice.any(self.outputs.iter().filter(|it| test(it.1)))?;
        Some(Place::at(id, ty, StorageClass::Output))
    }

    /// A float, or an integer of either sign. A spare output has some.
    pub fn any_output_lane(&mut self, is_float: bool) -> Place {
        let spare = self.outputs[usize::from(!is_float)];
        let (id, ty) = match self.dice.pick(&self.outputs) {
            other if other.1.is_float() == is_float => other,
            _ => spare,
        };
        let (whole, lane) = (
            Place::at(id, ty, StorageClass::Output),
            self.dice.below(ty.lanes()),
        );
        match ty.is_vector() {
            true => whole.then(self.uint(lane).id, ty.times(1)),
            false => whole,
        }
    }

    /// Gives each output a value at the start of `main`, as not every path writes it.
    pub fn clear_outputs(&mut self) {
        for (id, ty) in self.outputs.clone() {
            let zero = self.uniform_constant(ty, 0).id;
            (self.body.prologue).push(Instruction::new(Op::Store).ids([id, zero]));
        }
    }

    /// Comes first in `main`, so that every path writes them.
    pub fn write_built_in_outputs(&mut self) {
        let write = |it: &mut Self, name, ty, need| {
            let place = it.built_in(name, ty, StorageClass::Output);
            let value = it.expression(ty, need);
            it.store(&place, value);
            place.base
        };
        match self.style.stage {
            Stage::Compute => {}
            Stage::Vertex => {
                let position = write(self, BuiltIn::Position, FLOAT.times(4), Need::Any);
                if self.dice.percent(40) && self.allowed.feature(Feature::InvariantOutputs) {
                    self.decorate(position, Decoration::Invariant, &[]);
                }
                if self.sometimes(Extra::BuiltIns, 50) {
                    write(self, BuiltIn::PointSize, FLOAT, Need::Within(1.0, 4.0));
                }
                let (name, capability) = self.dice.pick(&[
                    (BuiltIn::ClipDistance, Capability::ClipDistance),
                    (BuiltIn::CullDistance, Capability::CullDistance),
                ]);
                if self.sometimes(Extra::BuiltIns, 25) && self.try_require(capability) {
                    let distances = self.shapes.array(FLOAT, 2);
                    write(self, name, distances, Need::Any);
                }
            }
            Stage::Fragment => {
                if self.sometimes(Extra::BuiltIns, 15) {
                    let mask = self.shapes.array(INT, 1);
                    write(self, BuiltIn::SampleMask, mask, Need::Any);
                }
                if self.sometimes(Extra::BuiltIns, 40) {
                    self.add_mode(ExecutionMode::DepthReplacing, &[]);
                    write(self, BuiltIn::FragDepth, FLOAT, Need::Within(0.0, 1.0));
                } else if self.dice.percent(40) {
                    self.add_mode(ExecutionMode::EarlyFragmentTests, &[]);
                }
            }
        }
    }
}
