//! Scalars at run time, and the flat registers that hold them.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use half::f16;

/// The reasons for which a value is not the only one that an implementation may give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Taint(u8);

impl Taint {
    pub const NONE: Self = Self(0);
    pub const UNDEFINED: Self = Self(1);
    /// Rounding may change it: by its cell's radius, or by any amount if that has none.
    pub const INEXACT: Self = Self(2);
    pub const UNMODELLED: Self = Self(4);
    pub const SCHEDULE: Self = Self(8);
    /// Rounding may change it by more than its radius: it hangs on a comparison that is too close
    /// to call, or on a number that is out of range.
    pub const UNSTABLE: Self = Self(64);
    /// The result of a function outside its domain. It may be anything, but unlike an undefined
    /// value it is some value, which a variant must keep and on which a shader may branch.
    pub const ARBITRARY: Self = Self(128);
    /// It depends on how invocations are grouped, as on the size of subgroups. Two runs of the
    /// interpreter agree on that, so this excuses only a device.
    pub const SUBGROUP: Self = Self(16);

    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// As it passes to a value that this one picks, and whose own radius says nothing of it.
    #[inline]
    pub fn unbounded(self) -> Self {
        self.without(Self::INEXACT) | Self::UNSTABLE.when(self.has(Self::INEXACT))
    }
}

/// How far a float may be from its value: the high half of an `f64`, rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Radius(u32);

impl Radius {
    pub const NONE: Self = Self(0);
    /// Normal, as arithmetic on subnormal numbers is slow.
    pub const LEAST: Self = Self(1 << 20);

    #[inline]
    pub fn new(radius: f64) -> Self {
        let rounded_up = (radius.abs().to_bits() + u64::from(u32::MAX)) >> 32;
        Self(rounded_up.min(0x7FEF_FFFF) as u32)
    }

    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(u64::from(self.0) << 32)
    }
}

impl BitOr for Taint {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Taint {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Widths are 8, 16, 32 or 64; no float has 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Unsigned(u8),
    Signed(u8),
    Float(u8),
    Pointer,
    /// An image, a sampler or anything else without arithmetic.
    Handle,
    /// A struct without members. It has a cell, so that no composite is empty, but no bytes and no
    /// value.
    Empty,
}

impl Scalar {
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool | Self::Empty => 1,
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width.into(),
            Self::Pointer | Self::Handle => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u64 {
        match self {
            Self::Bool => 4,
            Self::Empty => 0,
            _ => u64::from(self.width() / 8),
        }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.width();
        (bits << spare) as i64 >> spare
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self.width() {
            16 => f16::from_bits(bits as u16).to_f64_const(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Rounds to nearest. All NaNs become one, as their bits depend on the operands' order.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match (self.width(), value.is_nan()) {
            (16, true) => 0x7E00,
            (32, true) => 0x7FC0_0000,
            (_, true) => 0x7FF8 << 48,
            (16, _) => f16::from_f64_const(value).to_bits().into(),
            (32, _) => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// Whether a float is zero or normal: a device may flush or assume away the others.
    #[inline]
    pub fn is_ordinary(self, value: f64) -> bool {
        let least = match self.width() {
            16 => f16::MIN_POSITIVE.to_f64_const(),
            32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        value == 0.0 || (least..f64::INFINITY).contains(&value.abs())
    }

    /// Whether a float lies on a fixed-point grid narrower than the significand. Arithmetic that
    /// stays on it gives the same result however a compiler fuses or reorders it.
    #[inline]
    pub fn is_tame(self, value: f64) -> bool {
        let (steps_per_unit, limit) = match self.width() {
            16 => (4.0, 256.0),
            32 => (64.0, 131_072.0),
            _ => (65_536.0, 68_719_476_736.0),
        };
        // Adding this rounds to a whole number, sooner than a conversion does.
        const WHOLE: f64 = (1u64 << 52) as f64;
        let steps = value.abs() * steps_per_unit;
        value.abs() < limit && steps + WHOLE - WHOLE == steps
    }
}

/// Indexes the bytecode's regions of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegionId(pub u32);

impl RegionId {
    /// The default, so that any integer is a physical address.
    pub const PHYSICAL: Self = Self(0);
    pub const LOCAL: Self = Self(1);
    pub const OUT_OF_BOUNDS: Self = Self(2);
    pub const TEXELS: Self = Self(3);
}

/// The stride and majorness that a struct member gives the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatrixLayout(u16);

impl MatrixLayout {
    pub fn new(stride: u32, row_major: bool) -> Option<Self> {
        let doubled = u16::try_from(stride).ok()?.checked_mul(2)?;
        Some(Self(doubled | u16::from(row_major)))
    }

    pub fn column_stride(self, scalar: Scalar, rows: u32) -> u64 {
        match self.0 {
            0 => scalar.bytes() * u64::from(rows),
            bits if bits & 1 == 1 => scalar.bytes(),
            bits => u64::from(bits >> 1),
        }
    }

    pub fn component_stride(self, scalar: Scalar) -> u64 {
        match self.0 & 1 {
            1 => u64::from(self.0 >> 1),
            _ => scalar.bytes(),
        }
    }
}

/// One scalar, zero-extended. A pointer is an address in a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// In this order no two fields are copied as one: see `field_by_field`.
#[repr(C)]
pub struct Cell {
    pub region: RegionId,
    pub matrix: MatrixLayout,
    pub taint: Taint,
    /// That of a float, which a cast to an integer and back keeps. It is dormant unless the cell is
    /// inexact. A pointer has one if what it points at has relaxed precision.
    pub radius: Radius,
    pub bits: u64,
}

impl Cell {
    pub const UNDEFINED: Self = Self::new(0, Taint::UNDEFINED);

    #[inline]
    pub const fn new(bits: u64, taint: Taint) -> Self {
        Self {
            bits,
            region: RegionId::PHYSICAL,
            matrix: MatrixLayout(0),
            taint,
            radius: Radius::NONE,
        }
    }

    #[inline]
    pub const fn exact(bits: u64) -> Self {
        Self::new(bits, Taint::NONE)
    }

    pub fn pointer(region: RegionId, address: u64) -> Self {
        Self {
            region,
            ..Self::exact(address)
        }
    }

    /// A copy. A processor stalls on one wide load of what several narrow stores have just written.
    #[inline(always)]
    fn field_by_field(&self) -> Self {
        Self {
            bits: self.bits,
            region: self.region,
            matrix: self.matrix,
            taint: self.taint,
            radius: self.radius,
        }
    }

    /// The register that it points at, if it is sure to, and with full precision.
    #[inline(always)]
    pub fn own_register(self) -> Option<Register> {
        let is_plain = self.taint == Taint::NONE && !self.points_at_relaxed();
        (self.region == RegionId::LOCAL && is_plain).then_some(Register(self.bits as u32))
    }

    #[inline]
    pub fn is_undefined(self) -> bool {
        self.taint.has(Taint::UNDEFINED)
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.bits == 0 && self.region == RegionId::PHYSICAL
    }

    /// Whether rounding may change it, and no radius says how much.
    #[inline]
    pub fn is_unbounded(self) -> bool {
        self.taint.has(Taint::INEXACT) && self.radius == Radius::NONE
    }

    /// With the taint of something else that it depends on.
    #[inline]
    pub fn tainted(self, taint: Taint) -> Self {
        Self {
            taint: self.taint | taint.unbounded(),
            ..self
        }
    }

    /// A float that may be off by so much more.
    pub fn widened(self, by: f64) -> Self {
        Self {
            taint: self.taint | Taint::INEXACT | Taint::UNSTABLE.when(self.is_unbounded()),
            radius: Radius::new(self.radius.get() + by).max(Radius::LEAST),
            ..self
        }
    }

    /// A pointer to what has relaxed precision, if `is_relaxed`.
    pub fn relaxing(self, is_relaxed: bool) -> Self {
        let radius = if is_relaxed {
            Radius::LEAST
        } else {
            self.radius
        };
        Self { radius, ..self }
    }

    #[inline]
    pub fn points_at_relaxed(self) -> bool {
        self.radius != Radius::NONE
    }
}

/// A cell with its type, as it is observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub scalar: Scalar,
    pub cell: Cell,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scalar, bits) = (self.scalar, self.cell.bits);
        match scalar {
            _ if self.cell.is_undefined() => write!(f, "undefined"),
            Scalar::Empty => write!(f, "nothing"),
            Scalar::Bool => write!(f, "{}", bits != 0),
            Scalar::Unsigned(_) => write!(f, "{bits}"),
            Scalar::Signed(_) => write!(f, "{}", scalar.signed(bits)),
            Scalar::Float(_) if scalar.decode(bits).is_nan() => write!(f, "NaN ({bits:#x})"),
            Scalar::Float(64) => write!(f, "{:?}", scalar.decode(bits)),
            Scalar::Float(_) => write!(f, "{:?}", scalar.decode(bits) as f32),
            Scalar::Pointer | Scalar::Handle => write!(f, "{bits:#x}"),
        }
    }
}

/// The position of a cell among the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

impl Register {
    pub const ZERO: Self = Self(0);
    pub const UNDEFINED: Self = Self(1);

    #[inline]
    pub fn plus(self, cells: u32) -> Self {
        Self(self.0.wrapping_add(cells))
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Register,
    pub cells: u32,
}

impl Span {
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        (0..self.cells).map(move |index| self.start.plus(index))
    }
}

/// All the values and private memory of one invocation. SPIR-V has no recursion, so each has a
/// fixed place. Accessors are total, as an ill-typed module can reach past the end.
#[derive(Clone, Debug)]
pub struct Registers(pub Vec<Cell>);

impl Registers {
    #[inline(always)]
    pub fn get(&self, register: Register) -> Cell {
        let cell = self.0.get(register.0 as usize);
        cell.unwrap_or(&Cell::UNDEFINED).field_by_field()
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, cell: Cell) {
        if let Some(it) = self.0.get_mut(register.0 as usize) {
            (it.bits, it.region, it.matrix) = (cell.bits, cell.region, cell.matrix);
            (it.taint, it.radius) = (cell.taint, cell.radius);
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, to: Register, from: Span) {
        if from.cells == 1 {
            return self.set(to, self.get(from.start));
        }
        for index in 0..from.cells {
            self.set(to.plus(index), self.get(from.start.plus(index)));
        }
    }
}
