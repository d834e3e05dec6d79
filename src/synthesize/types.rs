//! The types of values, apart from their ids.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub fn signed_value(self, bits: u64) -> i64 {
        let spare = 64 - self.width();
        (bits << spare) as i64 >> spare
    }

    pub fn with_other_sign(self) -> Self {
        match self {
            Self::Unsigned(width) => Self::Signed(width),
            Self::Signed(width) => Self::Unsigned(width),
            other => other,
        }
    }

    pub fn encode(self, number: f64) -> u64 {
        match self.width() {
            16 => half::f16::from_f64(number).to_bits().into(),
            32 if number.is_nan() => 0x7FC0_0000,
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self.width() {
            16 => half::f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

/// A place in [`Shapes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// A vector, or with one lane a scalar.
    Lanes(Scalar, u32),
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
    },
    Aggregate(ShapeId),
}

pub const BOOL: Ty = Ty::Lanes(Scalar::Bool, 1);
pub const UINT: Ty = Ty::Lanes(Scalar::Unsigned(32), 1);
pub const INT: Ty = Ty::Lanes(Scalar::Signed(32), 1);
pub const FLOAT: Ty = Ty::Lanes(Scalar::Float(32), 1);

impl Ty {
    /// An aggregate counts as boolean here, which no arithmetic takes.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Lanes(scalar, _) | Self::Matrix { scalar, .. } => scalar,
            Self::Aggregate(_) => Scalar::Bool,
        }
    }

    /// 0 for what is neither a scalar nor a vector.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Lanes(_, lanes) => lanes,
            _ => 0,
        }
    }

    pub fn width(self) -> u32 {
        self.scalar().width()
    }

    pub const fn times(self, lanes: u32) -> Self {
        match self {
            Self::Lanes(scalar, _) | Self::Matrix { scalar, .. } => Self::Lanes(scalar, lanes),
            aggregate => aggregate,
        }
    }

    pub fn of(self, scalar: Scalar) -> Self {
        Self::Lanes(scalar, self.lanes())
    }

    pub fn is_bool(self) -> bool {
        matches!(self, Self::Lanes(Scalar::Bool, _))
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Lanes(Scalar::Unsigned(_), _))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Lanes(Scalar::Signed(_), _))
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Lanes(Scalar::Float(_), _))
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix { .. })
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Aggregate(_))
    }

    pub fn is_composite(self) -> bool {
        self.lanes() != 1
    }
}

/// How the members of a buffer lie in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// As in std140, where arrays, structs and matrices are aligned to 16 bytes.
    pub is_extended: bool,
    /// With more room between parts than they need.
    pub is_padded: bool,
    pub is_row_major: bool,
}

/// An array or a struct. It holds no booleans, so that it can be laid out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// For an array, the element as often as it is long.
    pub parts: Vec<Ty>,
    pub is_array: bool,
    pub layout: Option<Layout>,
}

#[derive(Default)]
pub struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn get(&self, id: ShapeId) -> &Shape {
        &self.0[id.0]
    }

    fn add(&mut self, shape: Shape) -> Ty {
        let place = self.0.iter().position(|it| *it == shape);
        Ty::Aggregate(ShapeId(place.unwrap_or_else(|| {
            self.0.push(shape);
            self.0.len() - 1
        })))
    }

    pub fn array(&mut self, element: Ty, length: u32) -> Ty {
        self.add(Shape {
            parts: vec![element; length as usize],
            is_array: true,
            layout: None,
        })
    }

    pub fn structure(&mut self, members: &[Ty]) -> Ty {
        self.add(Shape {
            parts: members.to_vec(),
            is_array: false,
            layout: None,
        })
    }

    /// The type with the same parts in another layout, or in none.
    pub fn laid_out(&mut self, ty: Ty, layout: Option<Layout>) -> Ty {
        let Ty::Aggregate(id) = ty else { return ty };
        let mut shape = self.get(id).clone();
        for part in &mut shape.parts {
            *part = self.laid_out(*part, layout);
        }
        self.add(Shape { layout, ..shape })
    }

    pub fn is_struct(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Aggregate(id) if !self.get(id).is_array)
    }

    /// 0 for a scalar.
    pub fn count(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Lanes(_, 1) => 0,
            Ty::Lanes(_, count) | Ty::Matrix { columns: count, .. } => count,
            Ty::Aggregate(id) => self.get(id).parts.len() as u32,
        }
    }

    pub fn part(&self, ty: Ty, index: u32) -> Ty {
        match ty {
            Ty::Lanes(..) => ty.times(1),
            Ty::Matrix { rows, .. } => ty.times(rows),
            Ty::Aggregate(id) => self.get(id).parts[index as usize],
        }
    }

    pub fn parts(&self, ty: Ty) -> impl Iterator<Item = Ty> + '_ {
        (0..self.count(ty)).map(move |index| self.part(ty, index))
    }

    /// Whether the type, or a part of it at any depth, passes the test.
    pub fn holds(&self, ty: Ty, test: &impl Fn(Ty) -> bool) -> bool {
        let distinct = if self.is_struct(ty) { usize::MAX } else { 1 };
        test(ty) || self.parts(ty).take(distinct).any(|it| self.holds(it, test))
    }

    pub fn contains(&self, whole: Ty, part: Ty) -> bool {
        self.holds(whole, &|it| it == part)
    }

    pub fn has_narrow_part(&self, ty: Ty) -> bool {
        self.holds(ty, &|it| it.is_number() && it.width() < 32)
    }
}
