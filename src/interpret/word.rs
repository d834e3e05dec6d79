//! Four bytes of the memory outside the shader, and all that is known of each.

use std::ops::Range;

use super::races::{Access, Conflict, History};
use super::value::{Cell, Radius, Scalar, Taint};

pub const WORD_BYTES: u64 = 4;

/// The bytes that a scalar has in one word.
#[derive(Clone, Copy)]
pub struct Piece {
    scalar: Scalar,
    /// That of the scalar.
    width: u32,
    /// Where it starts in the word, and in the scalar.
    in_word: u32,
    in_scalar: u32,
    /// From 1 to 4.
    bytes: u32,
}

impl Piece {
    #[inline(always)]
    pub fn new(scalar: Scalar, in_word: u64, in_scalar: u64, bytes: u64) -> Self {
        Self {
            scalar,
            width: scalar.width(),
            in_word: in_word as u32,
            in_scalar: in_scalar as u32,
            bytes: bytes as u32,
        }
    }

    /// For a scalar of 32 bits.
    #[inline(always)]
    pub fn whole(scalar: Scalar) -> Self {
        Self {
            width: 32,
            ..Self::new(scalar, 0, 0, WORD_BYTES)
        }
    }

    #[inline(always)]
    fn top_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    #[inline(always)]
    fn positions(self) -> Range<usize> {
        self.in_word as usize..(self.in_word + self.bytes) as usize
    }

    #[inline(always)]
    fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes) << (8 * self.in_word)
    }

    /// Its bits, moved from their place in the scalar to that in the word.
    #[inline(always)]
    fn lowered(self, bits: u64) -> u32 {
        ((bits >> (8 * self.in_scalar)) as u32) << (8 * self.in_word) & self.mask()
    }

    #[inline(always)]
    fn raised(self, bits: u32) -> u64 {
        u64::from((bits & self.mask()) >> (8 * self.in_word)) << (8 * self.in_scalar)
    }

    /// The sign of a float, if that is here.
    #[inline(always)]
    fn sign(self) -> u32 {
        match self.scalar.is_float() {
            true => self.lowered(self.top_bit()),
            false => 0,
        }
    }

    /// The width of the scalar, plus a byte's position in it.
    #[inline(always)]
    fn part(self, byte: u32) -> u8 {
        (self.width + self.in_scalar + byte) as u8
    }
}

/// What the last write to a byte left, besides its bits.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    /// That of the scalar that it is part of.
    radius: Radius,
    taint: Taint,
    part: u8,
    /// The kind of the scalar last written that starts here.
    written: Option<Scalar>,
}

#[derive(Clone, Debug)]
enum Histories {
    /// So long as each access has covered the word.
    Shared(History),
    OfEachByte(Box<[History; WORD_BYTES as usize]>),
}

#[derive(Clone, Debug)]
pub struct Word {
    /// The bits that have an initial value. All others are 0 in `initial` and `current`.
    touched: u32,
    initial: u32,
    current: u32,
    /// The bits that were written as the sign of a float zero, which a device need not keep.
    free_signs: u32,
    marks: [Mark; WORD_BYTES as usize],
    /// False if no mark has a taint or a radius.
    may_be_marked: bool,
    histories: Histories,
}

impl Word {
    pub fn untouched() -> Self {
        Self {
            touched: 0,
            initial: 0,
            current: 0,
            free_signs: 0,
            marks: Default::default(),
            may_be_marked: false,
            histories: Histories::Shared(History::default()),
        }
    }

    /// As it was before the run.
    pub fn rewound(&self) -> Self {
        Self {
            touched: self.touched,
            initial: self.initial,
            current: self.initial,
            ..Self::untouched()
        }
    }

    /// Gives those bytes of a piece an initial value that have none.
    #[inline(always)]
    pub fn touch(&mut self, piece: Piece, scalar: impl FnOnce() -> u64) {
        let fresh = piece.mask() & !self.touched;
        if fresh != 0 {
            let bits = piece.lowered(scalar()) & fresh;
            self.touched |= fresh;
            self.initial |= bits;
            self.current |= bits;
        }
    }

    /// Adds a piece to a scalar that is being read. A radius bounds only the scalar that it was
    /// written with.
    #[inline(always)]
    pub fn read(&self, piece: Piece, cell: &mut Cell) {
        cell.bits |= piece.raised(self.current);
        if !self.may_be_marked {
            cell.radius = Radius::NONE;
            return;
        }
        for (byte, mark) in (0..).zip(&self.marks[piece.positions()]) {
            let is_first = piece.in_scalar + byte == 0;
            if mark.part == piece.part(byte) && (is_first || cell.radius == mark.radius) {
                (cell.taint, cell.radius) = (cell.taint | mark.taint, mark.radius);
            } else {
                (cell.taint, cell.radius) = (cell.taint | mark.taint.unbounded(), Radius::NONE);
            }
        }
    }

    /// Whether a piece takes a free sign for anything but a sign, which is a bit cast.
    #[inline(always)]
    pub fn casts_free_sign(&self, piece: Piece) -> bool {
        self.free_signs & piece.mask() & !piece.sign() != 0
    }

    #[inline(always)]
    pub fn write(&mut self, piece: Piece, cell: Cell) {
        let is_zero = cell.bits & !piece.top_bit() == 0;
        let free_sign = if is_zero { piece.sign() } else { 0 };
        self.current = self.current & !piece.mask() | piece.lowered(cell.bits);
        self.free_signs = self.free_signs & !piece.mask() | free_sign;
        self.may_be_marked |= cell.taint != Taint::NONE || cell.radius != Radius::NONE;
        for (byte, mark) in (0..).zip(&mut self.marks[piece.positions()]) {
            (mark.radius, mark.taint, mark.part) = (cell.radius, cell.taint, piece.part(byte));
            if piece.in_scalar + byte == 0 {
                mark.written = Some(piece.scalar);
            }
        }
    }

    #[inline(always)]
    pub fn record(&mut self, piece: Piece, access: Access) -> Conflict {
        match &mut self.histories {
            Histories::Shared(history) if piece.mask() == u32::MAX => history.record(access),
            _ => self.record_each_byte(piece, access),
        }
    }

    fn record_each_byte(&mut self, piece: Piece, access: Access) -> Conflict {
        if let Histories::Shared(history) = self.histories {
            self.histories = Histories::OfEachByte(Box::new([history; WORD_BYTES as usize]));
        }
        let Histories::OfEachByte(histories) = &mut self.histories else {
            return Conflict::None;
        };
        let conflicts = histories[piece.positions()].iter_mut();
        (conflicts.map(|it| it.record(access))).fold(Conflict::None, Ord::max)
    }

    /// In their places in the scalar, as are the next two.
    pub fn touched_bits(&self, piece: Piece) -> u64 {
        piece.raised(self.touched)
    }

    pub fn initial_bits(&self, piece: Piece) -> u64 {
        piece.raised(self.initial)
    }

    pub fn free_signs(&self, piece: Piece) -> u64 {
        piece.raised(self.free_signs)
    }

    /// Each byte that has an initial value, by its position.
    pub fn initial_bytes(&self) -> impl Iterator<Item = (u64, u8)> {
        let bytes = (0..).zip(self.initial.to_le_bytes());
        bytes.filter(|it| self.touched >> (8 * it.0) & 1 == 1)
    }

    /// The scalars that were written from here on, by their positions.
    pub fn written(&self) -> impl Iterator<Item = (u64, Scalar)> {
        let marks = (0..).zip(&self.marks);
        marks.filter_map(|(position, mark)| Some((position, mark.written?)))
    }

    /// Whether it ends with the bits that it does in a first run, and as well defined.
    #[inline]
    pub fn ends_like(&self, first: &Self) -> bool {
        let is_undefined = |mark: &Mark| mark.taint.has(Taint::UNDEFINED);
        let mut marks = self.marks.iter().zip(&first.marks);
        self.current == first.current | self.initial & !first.touched
            && marks.all(|(ours, theirs)| !is_undefined(ours) || is_undefined(theirs))
    }
}
