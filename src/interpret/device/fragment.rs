//! A fragment shader on a device: a triangle covers the centre of one pixel, and that pixel is read
//! back from an attachment for each output.

use std::collections::BTreeMap;

use super::bounds::Spot;
use super::feeder::{self, words_of};
use super::format::Format;
use super::plan::NotDispatchable::{self, Uses};
use super::plan::{
    ATTRIBUTE_BYTES, Attribute, CLEARED, CLEARED_DEPTH, Drawing, Fragment, Graphics, Results,
};
use super::reading::{Reading, Site, Visit};
use super::varyings::{Leaf, leaves, locations, resized, wide};
use crate::interpret::bytecode::Bytecode;
use crate::interpret::delivery::{Delivery, carried};
use crate::interpret::entry_run::EntryRun;
use crate::interpret::interface::Slot;
use crate::interpret::value::{Cell, Scalar, Taint, Value};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{Module, Op, StorageClass};

const SINGLE: Scalar = Scalar::Float(32);
/// In pixels from the centre. Vulkan takes this order to be counter-clockwise.
const CORNERS: [[f64; 2]; 3] = [[-0.5, -0.5], [0.0, 0.5], [0.5, -0.5]];

#[derive(Clone, Debug)]
pub struct FragmentRig {
    inputs: Vec<Leaf>,
    outputs: Vec<Leaf>,
    has_depth: bool,
}

fn built_in(built_in: BuiltIn) -> Slot {
    Slot::BuiltIn {
        vertex: None,
        built_in: built_in as u32,
        element: 0,
    }
}

impl FragmentRig {
    /// Also gives the state of the pipeline.
    pub fn new(module: &Module, bytecode: &Bytecode) -> Result<(Self, Graphics), NotDispatchable> {
        use ExecutionMode::*;
        let declared = &bytecode.declared;
        let [inputs, outputs] =
            [StorageClass::Input, StorageClass::Output].map(|it| leaves(declared, it));
        let (mut inputs, mut outputs) = (inputs?, outputs?);
        let has_mode = |wanted| declared.contract.modes.iter().any(|it| it.0 == wanted);
        // Under these the depth is ignored, or a promise about it may be broken.
        let has_depth = bytecode
            .outputs
            .iter()
            .any(|it| it.slot == built_in(BuiltIn::FragDepth))
            && has_mode(DepthReplacing)
            && ![EarlyFragmentTests, DepthGreater, DepthLess, DepthUnchanged]
                .into_iter()
                .any(has_mode);
        inputs.retain(|it| it.place().is_some());
        outputs.retain(|it| it.place().is_some());
        let mut targets = BTreeMap::new();
        for (leaf, (location, _)) in outputs.iter().filter_map(|it| Some((it, it.place()?))) {
            let format = Format::of_four(wide(leaf.scalar));
            if format.width != 32 || *targets.entry(location).or_insert(format) != format {
                return Err(Uses("an output that no attachment can hold"));
            }
        }
        let attribute = |location| Attribute {
            location,
            format: Format::of_four(if location == 0 {
                SINGLE
            } else {
                Scalar::Unsigned(32)
            }),
        };
        let feeder =
            feeder::write(module, declared, &inputs).ok_or(Uses("an input that cannot be fed"))?;
        let graphics = Graphics {
            attributes: (0..=feeder::attributes(&inputs)).map(attribute).collect(),
            locations: locations(&inputs),
            fragment: Some(Fragment {
                feeder,
                targets,
                has_depth,
            }),
        };
        Ok((
            Self {
                inputs,
                outputs,
                has_depth,
            },
            graphics,
        ))
    }

    pub fn drawing(&self, delivery: Delivery) -> Drawing {
        let mut drawing = Drawing {
            pixel: delivery.pixel(),
            ..Drawing::default()
        };
        let (side, mut corners) = (f64::from(drawing.side()), CORNERS);
        if !delivery.is_front_facing() {
            corners.reverse();
        }
        for corner in corners {
            let [x, y] = [0, 1].map(|axis| {
                (f64::from(drawing.pixel[axis]) + 0.5 + corner[axis]) * 2.0 / side - 1.0
            });
            let position = [x, y, delivery.depth(), 1.0].map(|it| (it as f32).to_le_bytes());
            let vertices = &mut drawing.vertices;
            vertices.extend(position.as_flattened());
            for &Leaf { slot, scalar, .. } in &self.inputs {
                let (chosen, [x, y]) = (
                    delivery.chosen(slot, scalar),
                    delivery.gradient(slot, scalar),
                );
                let bits = match [x, y] == [0.0; 2] {
                    true => resized(chosen, scalar, wide(scalar)),
                    false => scalar.encode(scalar.decode(chosen) + x * corner[0] + y * corner[1]),
                };
                vertices.extend(&bits.to_le_bytes()[..4 * words_of(scalar)]);
            }
            vertices.resize(vertices.len().next_multiple_of(ATTRIBUTE_BYTES), 0);
        }
        drawing
    }

    /// What each attachment must hold in the end, and whether that is an output and not what it
    /// was cleared to.
    fn expected(&self, run: &EntryRun) -> (Vec<(Slot, Value)>, bool) {
        let mut events = run.observed.events.iter();
        let end = events.find(|it| matches!(it.opcode, Op::Return | Op::Kill));
        let values = end.map_or(&[][..], |it| &it.values);
        let value_at = |slot| values.iter().find(|it| it.0 == slot).map(|it| it.1);
        let mask = value_at(built_in(BuiltIn::SampleMask)).map_or(Cell::exact(1), |it| it.cell);
        let is_kept = end.is_some_and(|it| it.opcode == Op::Return) && mask.bits & 1 == 1;
        let colours = self
            .outputs
            .iter()
            .map(|it| (it.slot, wide(it.scalar), CLEARED));
        let depth = (
            built_in(BuiltIn::FragDepth),
            SINGLE,
            CLEARED_DEPTH.to_bits(),
        );
        let expected =
            colours
                .chain(self.has_depth.then_some(depth))
                .filter_map(|(slot, scalar, cleared)| {
                    let Value { scalar, cell } = match is_kept {
                        true => value_at(slot)?,
                        false => Value {
                            scalar,
                            cell: Cell::exact(cleared.into()),
                        },
                    };
                    // An attachment need not hold a depth that is out of range.
                    let (real, radius) = (scalar.decode(cell.bits), cell.radius.get());
                    let is_out_of_range =
                        slot == depth.0 && !(radius..=1.0 - radius).contains(&real);
                    let taint = mask.taint | Taint::UNDEFINED.when(is_out_of_range);
                    Some((
                        slot,
                        Value {
                            scalar,
                            cell: carried(scalar, cell).tainted(taint),
                        },
                    ))
                });
        (expected.collect(), is_kept)
    }

    /// What the pixel must hold in the end, in attachments that started as 0.
    pub fn pixel_of(&self, run: &EntryRun) -> Vec<(Spot, Value)> {
        let (expected, is_kept) = self.expected(run);
        let spots = expected.into_iter().map(|(slot, mut value)| {
            value.cell.bits = if is_kept { value.cell.bits } else { 0 };
            match slot {
                Slot::Location {
                    location,
                    component,
                    ..
                } => (
                    Spot::Colour {
                        location,
                        component,
                    },
                    value,
                ),
                _ => (Spot::Depth, value),
            }
        });
        spots.collect()
    }

    pub fn read(&self, run: &EntryRun, results: &Results, visit: Visit) {
        let (expected, is_kept) = self.expected(run);
        for (slot, expected) in expected {
            let word = match slot {
                Slot::Location {
                    location,
                    component,
                    ..
                } => results
                    .targets
                    .get(&location)
                    .and_then(|it| it.get(component as usize).copied()),
                _ => results.depth,
            };
            let scalar = expected.scalar;
            visit(Reading {
                name: &|| match is_kept {
                    true => slot.to_string(),
                    false => format!("{slot} of the pixel, whose fragment is discarded,"),
                },
                expected,
                free_signs: 0,
                actual: word.map_or(Cell::UNDEFINED, |it| {
                    Cell::exact(resized(it.into(), wide(scalar), scalar))
                }),
                site: if is_kept {
                    Site::Output
                } else {
                    Site::DiscardedPixel
                },
            });
        }
    }
}
