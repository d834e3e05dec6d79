//! Chooses a launch for an entry point, and gives each invocation its seat and its inputs.

use super::bytecode::{Bytecode, Port};
use super::hash::key;
use super::inputs::{Draw, Group, InputRange};
use super::interface::Slot;
use super::launch::{LARGEST_SUBGROUP, Launch, QUAD, Slope};
use super::stop::Stop;
use super::value::{Cell, Taint};
use crate::ir::ExecutionModel;
use crate::ir::spirv::BuiltIn;

/// What the keys of this file's choices start with.
#[derive(Clone, Copy)]
enum Choice {
    SubgroupSize = 0x100,
    Workgroups,
    Slope,
    Corner,
    Gradient,
    ImageSize,
    OtherPrimitive,
}

fn choose(draw: Draw, choice: Choice, detail: u64, count: u64) -> u64 {
    draw.choice(key([choice as u64, detail]), count)
}

/// One invocation's place in a launch.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub workgroup: u32,
    /// Within the workgroup. Helpers follow the others.
    pub local: u32,
    /// In the order in which the workgroup fills its subgroups, and a subgroup its quads.
    pub position: u32,
}

impl Bytecode {
    /// Whether the size of subgroups can bear on what it computes.
    pub fn sees_subgroups(&self) -> bool {
        self.cooperation.has_subgroups || reads(self, is_of_subgroup)
    }
}

impl Launch {
    /// The most searching launch for these inputs. The shader may not be defined for it.
    pub fn of(bytecode: &Bytecode, draw: Draw) -> Self {
        let cooperation = &bytecode.cooperation;
        let pick = |choice, count| choose(draw, choice, 0, count) as usize;
        let is_fragment = bytecode.model == ExecutionModel::Fragment;
        let mut launch = Self {
            covers_quad: is_fragment && cooperation.has_subgroups,
            corner: match is_fragment {
                true => pick(Choice::Corner, QUAD.into()) as u32,
                false => 0,
            },
            slope: match pick(Choice::Slope, 8) {
                0 => Slope::Level,
                1 | 2 => Slope::Gentle,
                _ => Slope::Steep,
            },
            mixes_primitives: true,
            checks_descriptors: !cooperation.hides_descriptors,
            has_small_images: cooperation.measures_images || pick(Choice::ImageSize, 2) == 0,
            knows_formats: bytecode.declared.contract.knows_formats(),
            ..Self::SINGLE
        };
        if bytecode.sees_subgroups() {
            let sizes = [1, 2, 2, 4, 4, 4, 8, 8, 16, 32, 32, 64, 128];
            let size: u32 = sizes[pick(Choice::SubgroupSize, sizes.len() as u64)];
            launch.subgroup_size = size.max(Self::least_subgroup(bytecode));
        }
        if bytecode.model == ExecutionModel::GLCompute && reads(bytecode, is_of_dispatch) {
            launch.workgroups = match pick(Choice::Workgroups, 12) {
                0..3 => [2, 1, 1],
                3 => [1, 2, 1],
                4 => [1, 1, 2],
                _ => [1; 3],
            };
        }
        // Narrow inputs are a last resort, and each attempt may use up all its fuel.
        match draw.range > InputRange::OneToThree {
            true => launch.plainest(bytecode),
            false => launch,
        }
    }

    pub fn least_subgroup(bytecode: &Bytecode) -> u32 {
        let cooperation = &bytecode.cooperation;
        match bytecode.model == ExecutionModel::Fragment || cooperation.has_quads {
            true => QUAD.max(cooperation.largest_cluster),
            false => cooperation.largest_cluster,
        }
    }

    /// What to try next if the shader stops early in this launch.
    pub fn plainer(self, bytecode: &Bytecode, stop: Stop) -> Option<Self> {
        if matches!(stop, Stop::Unsupported(_))
            || stop == Stop::OutOfFuel && self.workgroup_count() == 1
        {
            return None;
        }
        // Workgroups that would race can still run alone, somewhere other than at the origin.
        if self.workgroup_count() > 1 {
            return Some(Self {
                first_workgroup: [1, 2, 3],
                workgroups: [1; 3],
                ..self
            });
        }
        Some(self.plainest(bytecode)).filter(|&it| it != self)
    }

    fn plainest(mut self, bytecode: &Bytecode) -> Self {
        let cooperation = &bytecode.cooperation;
        (self.first_workgroup, self.workgroups) = ([0; 3], [1; 3]);
        self.has_small_images = cooperation.measures_images
            || self.has_small_images && bytecode.declared.contract.images.is_empty();
        let whole_group = bytecode.group.invocations().next_power_of_two();
        self.subgroup_size = self.subgroup_size.max(whole_group.min(LARGEST_SUBGROUP));
        let has_neighbours =
            cooperation.has_quads || cooperation.has_descriptor_indices || self.covers_quad;
        if has_neighbours && !bytecode.has_workgroups() {
            (self.slope, self.mixes_primitives) = (Slope::Level, false);
            // Fragments that write to memory would race.
            self.covers_quad = false;
        }
        self
    }

    /// Those of one workgroup whose effects are seen.
    pub fn invocations(self, bytecode: &Bytecode) -> u32 {
        match self.covers_quad {
            true => QUAD,
            false => bytecode.group.invocations(),
        }
    }

    /// Those of one primitive, with its helpers.
    fn primitive(self, bytecode: &Bytecode) -> u32 {
        let cooperation = &bytecode.cooperation;
        // A device may add helpers to any fragment, and these inputs can lead them another way.
        let differs = |it: BuiltIn| {
            let read = &bytecode.declared.contract.built_in_inputs;
            read.contains(&(it as u32))
        };
        let own = [
            BuiltIn::FragCoord,
            BuiltIn::HelperInvocation,
            BuiltIn::SampleMask,
        ];
        let needs_quad = cooperation.has_quads
            || cooperation.has_descriptor_indices
            || self.is_on_device && own.into_iter().any(differs);
        match needs_quad && bytecode.model == ExecutionModel::Fragment {
            true => QUAD,
            false => self.invocations(bytecode),
        }
    }

    /// Those of one workgroup, with the helpers.
    pub fn seats(self, bytecode: &Bytecode) -> u32 {
        let is_mixed = self.mixes_primitives
            && self.checks_descriptors
            && bytecode.cooperation.has_descriptor_indices
            && !bytecode.has_workgroups();
        self.primitive(bytecode) << u32::from(is_mixed)
    }

    pub fn seat(self, bytecode: &Bytecode, workgroup: u32, local: u32) -> Seat {
        let width = bytecode.group.size[0];
        let position = match bytecode.cooperation.has_square_quads && width.is_multiple_of(2) {
            true => {
                let (x, y) = (local % width, local / width);
                (y / 2 * (width / 2) + x / 2) * QUAD + y % 2 * 2 + x % 2
            }
            false => local ^ self.corner,
        };
        Seat {
            workgroup,
            local,
            position,
        }
    }

    /// The value of an input, given what was drawn for a lone workgroup or fragment.
    pub fn input(
        self,
        bytecode: &Bytecode,
        draw: Draw,
        seat: Seat,
        port: &Port,
        drawn: Cell,
    ) -> Cell {
        let is_of_other_primitive = seat.local >= self.primitive(bytecode);
        let other = || {
            let key = key([Choice::OtherPrimitive as u64, port.slot.key()]);
            Cell::exact(draw.scalar(key, port.scalar))
        };
        let along = |axis| self.along(seat, axis);
        let moved = |from: Cell, by: f64| match by == 0.0 || !port.scalar.is_float() {
            true => from,
            false => Cell::exact(port.scalar.encode(port.scalar.decode(from.bits) + by)),
        };
        match port.slot {
            slot if self.withheld == Some(slot) => Cell::UNDEFINED,
            Slot::BuiltIn {
                built_in, element, ..
            } => match BuiltIn::from_u32(built_in) {
                Some(BuiltIn::FragCoord) if element < 2 => moved(drawn, along(element)),
                // These must stay between 0 and 1.
                Some(BuiltIn::FragCoord | BuiltIn::PointCoord) => {
                    let [x, y] = self.gradient(draw, port.slot);
                    moved(drawn, (x * along(0) + y * along(1)) / 256.0)
                }
                Some(BuiltIn::HelperInvocation) => {
                    Cell::exact((seat.local >= self.invocations(bytecode)).into())
                }
                Some(
                    BuiltIn::VertexIndex
                    | BuiltIn::InstanceIndex
                    | BuiltIn::PrimitiveId
                    | BuiltIn::InstanceId
                    | BuiltIn::InstanceCustomIndexKHR
                    | BuiltIn::RayGeometryIndexKHR,
                ) if is_of_other_primitive => Cell::exact(drawn.bits ^ 1),
                Some(built_in) if is_of_subgroup(built_in) => {
                    let bits = self.of_subgroup(built_in, element, bytecode.group, seat);
                    Cell::new(bits & port.scalar.mask(), Taint::SUBGROUP)
                }
                Some(built_in) if is_of_dispatch(built_in) && element < 3 => {
                    let axis = element as usize;
                    let offset = self.of_dispatch(built_in, axis, bytecode.group, seat);
                    // A device that is given a base counts only the workgroups that it runs.
                    let is_partial =
                        built_in == BuiltIn::NumWorkgroups && self.first_workgroup != [0; 3];
                    let bits = drawn.bits.wrapping_add(offset) & port.scalar.mask();
                    Cell::new(bits, Taint::SUBGROUP.when(is_partial))
                }
                _ => drawn,
            },
            Slot::Location { .. } => {
                let base = if is_of_other_primitive {
                    other()
                } else {
                    drawn
                };
                let varies = !seat.local.is_multiple_of(QUAD)
                    && bytecode.model == ExecutionModel::Fragment
                    && bytecode.declared.contract.is_interpolated(port.slot);
                if !varies {
                    return base;
                }
                let [x, y] = self.gradient(draw, port.slot);
                moved(base, x * along(0) + y * along(1))
            }
            _ => drawn,
        }
    }

    /// In pixels from the first fragment.
    pub fn along(self, seat: Seat, axis: u32) -> f64 {
        f64::from(seat.position >> axis & 1) - f64::from(self.corner >> axis & 1)
    }

    /// The two never have the same size. From the first fragment, one leads up and one down.
    pub fn gradient(self, draw: Draw, slot: Slot) -> [f64; 2] {
        let unit = match self.slope {
            Slope::Level => return [0.0; 2],
            Slope::Gentle => 1.0 / 1024.0,
            Slope::Steep => 0.25,
        };
        let random = choose(draw, Choice::Gradient, slot.key(), 512);
        let sign = |axis: u32| match (random as u32 ^ axis ^ self.corner >> axis) & 1 {
            0 => unit,
            _ => -unit,
        };
        let (odd, even) = (random / 2 % 16 * 2 + 1, random / 32 * 2 + 2);
        [odd as f64 * sign(0), even as f64 * sign(1)]
    }

    fn of_subgroup(self, built_in: BuiltIn, element: u32, group: Group, seat: Seat) -> u64 {
        use BuiltIn::*;
        let size = self.subgroup_size;
        let lane = seat.position % size;
        let (own, all) = (1u128 << lane, u128::MAX >> (LARGEST_SUBGROUP - size));
        let word = |mask: u128| {
            (mask & all)
                .checked_shr(element.saturating_mul(32))
                .unwrap_or(0) as u64
        };
        match built_in {
            SubgroupId => (seat.position / size).into(),
            NumSubgroups | NumEnqueuedSubgroups => group.invocations().div_ceil(size).into(),
            SubgroupLocalInvocationId => lane.into(),
            SubgroupEqMask => word(own),
            SubgroupLtMask => word(own - 1),
            SubgroupLeMask => word(own | (own - 1)),
            SubgroupGtMask => word(!(own | (own - 1))),
            SubgroupGeMask => word(!(own - 1)),
            _ => size.into(),
        }
    }

    /// How far a built-in is from its value in a lone workgroup.
    fn of_dispatch(self, built_in: BuiltIn, axis: usize, group: Group, seat: Seat) -> u64 {
        let before: u32 = self.workgroups[..axis].iter().product();
        let id = self.first_workgroup[axis] + seat.workgroup / before % self.workgroups[axis];
        u64::from(match built_in {
            BuiltIn::NumWorkgroups => self.first_workgroup[axis] + self.workgroups[axis] - 1,
            BuiltIn::GlobalInvocationId => id * group.size[axis],
            _ => id,
        })
    }
}

pub fn is_of_subgroup(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        built_in,
        SubgroupSize
            | SubgroupMaxSize
            | SubgroupId
            | NumSubgroups
            | NumEnqueuedSubgroups
            | SubgroupLocalInvocationId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask
    )
}

fn is_of_dispatch(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, WorkgroupId | GlobalInvocationId | NumWorkgroups)
}

pub fn reads(bytecode: &Bytecode, is_wanted: impl Fn(BuiltIn) -> bool) -> bool {
    bytecode.inputs.iter().any(|port| match port.slot {
        Slot::BuiltIn { built_in, .. } => BuiltIn::from_u32(built_in).is_some_and(&is_wanted),
        _ => false,
    })
}
