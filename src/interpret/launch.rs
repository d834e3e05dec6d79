//! Which invocations a run has, and how they fall into workgroups, subgroups and quads.
//!
//! The first module decides, and a second gets the same. More invocations run only where the first
//! can tell the difference.

use super::interface::Slot;

pub const QUAD: u32 = 4;
pub const LARGEST_SUBGROUP: u32 = 128;

/// How fast a fragment's interpolated inputs change from pixel to pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slope {
    Level,
    /// Seldom makes a quad diverge.
    Gentle,
    Steep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// A power of two.
    pub subgroup_size: u32,
    /// Those before it are part of the dispatch, but do not run.
    pub first_workgroup: [u32; 3],
    pub workgroups: [u32; 3],
    /// Whether a primitive covers all four fragments of the quad, and not only the first.
    pub covers_quad: bool,
    /// The place of the first fragment in its quad.
    pub corner: u32,
    pub slope: Slope,
    /// Whether a helper of another primitive may share the subgroup. It shows whether the index of
    /// a descriptor is dynamically uniform.
    pub mixes_primitives: bool,
    pub checks_descriptors: bool,
    /// Large images keep more coordinates within bounds. Small ones keep loops over them short, and
    /// make less of a rounded coordinate.
    pub has_small_images: bool,
    /// Whether the first module states the format of all its storage images.
    pub knows_formats: bool,
    /// Whether the inputs and images are those that a device can be given: see `delivery`.
    pub is_on_device: bool,
    /// Whether the run is a second module's. What the specification leaves open excuses only the
    /// first: if that is determined, every legal run of the second must agree with it.
    pub is_repeat: bool,
    /// An input to leave undefined, to see whether anything depends on it.
    pub withheld: Option<Slot>,
}

/// What a launch must be like for a device to repeat it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fit {
    /// The device's own, if it is known.
    pub subgroup_size: Option<u32>,
}

impl Launch {
    pub const SINGLE: Self = Self {
        subgroup_size: LARGEST_SUBGROUP,
        first_workgroup: [0; 3],
        workgroups: [1; 3],
        covers_quad: false,
        corner: 0,
        slope: Slope::Level,
        mixes_primitives: false,
        checks_descriptors: true,
        has_small_images: false,
        knows_formats: false,
        is_on_device: false,
        is_repeat: false,
        withheld: None,
    };

    /// Whether a device is sent the same dispatch for both, or the same draw but for its slope.
    pub fn is_like(self, other: Self) -> bool {
        let sent = |it: Self| (it.first_workgroup, it.workgroups, it.is_on_device);
        sent(self) == sent(other)
    }

    pub fn workgroup_count(self) -> u32 {
        self.workgroups.iter().product()
    }

    /// How many workgroups a buffer must have room for.
    pub fn reach(self) -> u32 {
        self.first_workgroup[0] + self.workgroup_count()
    }
}
