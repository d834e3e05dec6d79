//! Names for the scalars that enter and leave a stage, which do not depend on how a module groups
//! them into variables.

use std::fmt;

use super::hash::key;
use super::qualifiers::Qualifiers;
use super::types::{Placement, Shape, TypeId, Types};
use super::value::Scalar;
use crate::ir::StorageClass;
use crate::ir::spirv::BuiltIn;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// `index` is that of dual-source blending.
    Location {
        vertex: Option<u32>,
        location: u32,
        index: u32,
        component: u32,
    },
    BuiltIn {
        vertex: Option<u32>,
        built_in: u32,
        element: u32,
    },
    /// Of a ray's or task's payload, hit attributes or callable data.
    Payload { storage: StorageClass, element: u32 },
    /// Of an event, or of a kernel.
    Operand { operand: u32, element: u32 },
}

impl Slot {
    pub fn key(self) -> u64 {
        let words = match self {
            Self::Location {
                vertex,
                location,
                component,
                ..
            } => [1, vertex.unwrap_or(0), location, component],
            Self::BuiltIn {
                vertex,
                built_in,
                element,
            } => [2, vertex.unwrap_or(0), built_in, element],
            Self::Payload { storage, element } => [3, 0, storage as u32, element],
            Self::Operand { operand, element } => [4, 0, operand, element],
        };
        key(words.map(u64::from))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Location {
            vertex: Some(vertex),
            ..
        }
        | Self::BuiltIn {
            vertex: Some(vertex),
            ..
        } = self
        {
            write!(f, "vertex or primitive {vertex} ")?;
        }
        match *self {
            Self::Location {
                location,
                index: 0,
                component,
                ..
            } => {
                write!(f, "location {location} component {component}")
            }
            Self::Location {
                location,
                index,
                component,
                ..
            } => {
                write!(f, "location {location} index {index} component {component}")
            }
            Self::BuiltIn {
                built_in, element, ..
            } => match BuiltIn::from_u32(built_in) {
                Some(built_in) => write!(f, "{built_in:?}[{element}]"),
                None => write!(f, "built-in {built_in}[{element}]"),
            },
            Self::Payload { storage, element } => write!(f, "{storage:?} scalar {element}"),
            Self::Operand { operand, element } => write!(f, "operand {operand} scalar {element}"),
        }
    }
}

/// An input or output variable.
#[derive(Clone, Copy, Debug)]
pub struct Varying {
    pub ty: TypeId,
    pub placement: Placement,
    pub index: u32,
    /// Whether an outer array ranges over vertices, and so takes no locations.
    pub per_vertex: bool,
}

impl Varying {
    /// The slot of each cell.
    pub fn slots(&self, types: &Types) -> Vec<(Slot, Scalar, Qualifiers)> {
        let mut walk = Walk {
            types,
            slots: Vec::new(),
            vertex: None,
            index: self.index,
            location: 0,
        };
        match types.get(self.ty).shape {
            Shape::Array {
                element,
                length: Some(length),
                ..
            } if self.per_vertex => {
                for vertex in 0..length {
                    (walk.vertex, walk.location) = (Some(vertex), 0);
                    walk.placed(element, self.placement);
                }
            }
            _ => walk.placed(self.ty, self.placement),
        }
        walk.slots
    }
}

struct Walk<'t> {
    types: &'t Types,
    slots: Vec<(Slot, Scalar, Qualifiers)>,
    vertex: Option<u32>,
    index: u32,
    location: u32,
}

impl Walk<'_> {
    fn placed(&mut self, ty: TypeId, placement: Placement) {
        let (vertex, qualifiers) = (self.vertex, placement.qualifiers);
        if let Some(built_in) = placement.built_in {
            return self.types.for_each_cell(ty, |element, scalar| {
                self.slots.push((
                    Slot::BuiltIn {
                        vertex,
                        built_in,
                        element,
                    },
                    scalar,
                    qualifiers,
                ));
            });
        }
        self.location = placement.location.unwrap_or(self.location);
        let layout = self.types.get(ty);
        let (part, count) = match layout.shape {
            // It takes no location.
            Shape::Scalar if layout.scalar == Scalar::Empty => {
                let location = self.location;
                self.lanes(layout.scalar, 1, 0, qualifiers);
                self.location = location;
                return;
            }
            Shape::Scalar | Shape::Vector { .. } => {
                return self.lanes(
                    layout.scalar,
                    layout.cells,
                    placement.component % 4,
                    qualifiers,
                );
            }
            Shape::Struct(ref members) => {
                for member in members {
                    let mut placement = member.placement;
                    placement.qualifiers.inherit(qualifiers);
                    self.placed(member.ty, placement);
                }
                return;
            }
            Shape::Matrix {
                column, columns, ..
            } => (column, columns),
            Shape::Array {
                element, length, ..
            } => (element, length.unwrap_or(0)),
        };
        for _ in 0..count {
            self.placed(
                part,
                Placement {
                    location: None,
                    ..placement
                },
            );
        }
    }

    fn lanes(&mut self, scalar: Scalar, count: u32, first: u32, qualifiers: Qualifiers) {
        let step = scalar.width().div_ceil(32);
        for component in (0..count).map(|lane| first + lane * step) {
            let slot = Slot::Location {
                vertex: self.vertex,
                location: self.location.wrapping_add(component / 4),
                index: self.index,
                component: component % 4,
            };
            self.slots.push((slot, scalar, qualifiers));
        }
        self.location = self
            .location
            .wrapping_add((first + count * step).div_ceil(4));
    }
}
