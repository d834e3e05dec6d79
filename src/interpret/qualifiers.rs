//! The decorations that say how an input is interpolated, or that an output is invariant.

use std::fmt;

use crate::ir::Decoration;

/// A set of the decorations in `Qualifiers::ALL`. It displays as a manner of interpolation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers(u8);

impl Qualifiers {
    const ALL: [Decoration; 5] = [
        Decoration::Flat,
        Decoration::NoPerspective,
        Decoration::Centroid,
        Decoration::Sample,
        Decoration::Invariant,
    ];

    fn of(decoration: Decoration) -> Self {
        let position = Self::ALL.iter().position(|&it| it == decoration);
        Self(position.map_or(0, |it| 1 << it))
    }

    fn has(self, decoration: Decoration) -> bool {
        self.0 & Self::of(decoration).0 != 0
    }

    pub fn note(&mut self, decoration: Decoration) {
        self.0 |= Self::of(decoration).0;
    }

    pub fn inherit(&mut self, outer: Self) {
        self.0 |= outer.0;
    }

    pub fn is_flat(self) -> bool {
        self.has(Decoration::Flat)
    }

    /// Whether a device may interpolate elsewhere than at the centre of the pixel.
    pub fn is_off_centre(self) -> bool {
        self.has(Decoration::Centroid) || self.has(Decoration::Sample)
    }

    pub fn is_invariant(self) -> bool {
        self.has(Decoration::Invariant)
    }

    /// Only those that decide the value of an input.
    pub fn interpolation(self) -> Self {
        match self.is_flat() {
            true => Self::of(Decoration::Flat),
            false => Self(self.0 & !Self::of(Decoration::Invariant).0),
        }
    }
}

impl fmt::Display for Qualifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held = Self::ALL.into_iter().filter(|&it| self.has(it));
        match Vec::from_iter(held.map(|it| format!("{it:?}"))).join(" ") {
            names if names.is_empty() => write!(f, "smooth"),
            names => write!(f, "{names}"),
        }
    }
}
