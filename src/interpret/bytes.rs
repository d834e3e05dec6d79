//! The memory outside the shader: buffers, push constants, physical addresses and texels.
//!
//! It is sparse. A scalar gets its initial value when it is first touched, drawn to suit the type
//! of that access, so a huge buffer costs nothing and a physical pointer always points at memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::extent::Extent;
use super::inputs::Draw;
use super::place::{Place, Space};
use super::races::{Access, Conflict};
use super::stop::Stop;
use super::supply::Supply;
use super::value::{Cell, Taint};
use super::word::{Piece, WORD_BYTES, Word};
use crate::interpret::limits;

/// Neighbouring words share an entry of the index.
const PAGE_WORDS: u64 = 8;
const ABSENT: u32 = u32::MAX;
/// Those of the widest scalar.
const MOST_BYTES: u64 = 8;
/// Each access goes over them. Any more cover their whole space.
const MOST_DOUBTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct WordAddress {
    space: Space,
    number: u64,
}

impl WordAddress {
    #[inline]
    fn page_and_slot(self) -> ((Space, u64), usize) {
        let slot = (self.number % PAGE_WORDS) as usize;
        ((self.space, self.number / PAGE_WORDS), slot)
    }

    fn of_byte(self, position: u64) -> u64 {
        self.number * WORD_BYTES + position
    }
}

/// Each word that holds some of a scalar.
#[inline(always)]
fn pieces(place: Place) -> impl Iterator<Item = (WordAddress, Piece)> {
    let (mut done, size) = (0, place.scalar.bytes());
    std::iter::from_fn(move || {
        let address = place.address.wrapping_add(done);
        let bytes = (size - done).min(WORD_BYTES - address % WORD_BYTES);
        let piece = Piece::new(place.scalar, address % WORD_BYTES, done, bytes);
        done += bytes;
        let (space, number) = (place.space, address / WORD_BYTES);
        (bytes > 0).then_some((WordAddress { space, number }, piece))
    })
}

#[derive(Clone, Debug, Default)]
pub struct Bytes {
    /// The position of each word in `words`, or `ABSENT`.
    pages: FxHashMap<(Space, u64), [u32; PAGE_WORDS as usize]>,
    words: Vec<(WordAddress, Word)>,
    /// The position of the word that was last accessed.
    latest: usize,
    /// Of one descriptor's buffer.
    pub sizes: BTreeMap<Space, u64>,
    /// What another implementation may have written, or left alone.
    doubts: Vec<(Space, Extent, Taint)>,
    /// Only a first run has one. So what it leaves untouched is plain for any other, and for a device.
    pub supply: Option<Arc<Supply>>,
}

impl Bytes {
    /// The same memory as it was before the run.
    pub fn rewound(&self) -> Self {
        let words = self.words.iter().map(|(at, word)| (*at, word.rewound()));
        Self {
            pages: self.pages.clone(),
            words: words.collect(),
            sizes: self.sizes.clone(),
            ..Self::default()
        }
    }

    #[inline]
    fn position_of(&self, address: WordAddress) -> Option<usize> {
        let (page, slot) = address.page_and_slot();
        let position = self.pages.get(&page)?[slot];
        (position != ABSENT).then_some(position as usize)
    }

    fn word(&self, address: WordAddress) -> Option<&Word> {
        Some(&self.words[self.position_of(address)?].1)
    }

    #[inline(always)]
    fn position_or_new(&mut self, address: WordAddress) -> Result<usize, Stop> {
        // Words are often taken in the order in which they were first.
        let guess = self.latest + 1;
        self.latest = match self.words.get(guess).is_some_and(|it| it.0 == address) {
            true => guess,
            false => (self.position_of(address)).map_or_else(|| self.add_word(address), Ok)?,
        };
        Ok(self.latest)
    }

    fn add_word(&mut self, address: WordAddress) -> Result<usize, Stop> {
        let ((page, slot), position) = (address.page_and_slot(), self.words.len());
        if position >= limits::BUFFER_WORDS {
            return Err(Stop::TooLarge);
        }
        let page = self.pages.entry(page);
        page.or_insert([ABSENT; PAGE_WORDS as usize])[slot] = position as u32;
        self.words.push((address, Word::untouched()));
        Ok(position)
    }

    pub fn preset(&mut self, place: Place, bits: u64) -> Result<(), Stop> {
        for (address, piece) in pieces(place) {
            let position = self.position_or_new(address)?;
            self.words[position].1.touch(piece, || bits);
        }
        Ok(())
    }

    /// Gives the value at a place, and replaces it if there is a new one.
    pub fn access(
        &mut self,
        place: Place,
        new: Option<Cell>,
        access: Option<Access>,
        draw: &Draw,
    ) -> Result<(Cell, Conflict), Stop> {
        debug_assert!(
            place.scalar.bytes() > 0,
            "what has no bytes never reaches memory"
        );
        match place.scalar.width() == 32 && place.address.is_multiple_of(WORD_BYTES) {
            true => self.access_word(place, new, access, draw),
            false => self.access_pieces(pieces(place), place, new, access, draw),
        }
    }

    /// The same for a scalar of 32 bits that fills a word, which is far quicker if that is known.
    #[inline(always)]
    pub fn access_word(
        &mut self,
        place: Place,
        new: Option<Cell>,
        access: Option<Access>,
        draw: &Draw,
    ) -> Result<(Cell, Conflict), Stop> {
        let (space, number) = (place.space, place.address / WORD_BYTES);
        let whole = [(WordAddress { space, number }, Piece::whole(place.scalar))];
        self.access_pieces(whole.into_iter(), place, new, access, draw)
    }

    #[inline(always)]
    fn access_pieces(
        &mut self,
        pieces: impl Iterator<Item = (WordAddress, Piece)>,
        place: Place,
        new: Option<Cell>,
        access: Option<Access>,
        draw: &Draw,
    ) -> Result<(Cell, Conflict), Stop> {
        let (mut old, mut conflict) = (Cell::default(), Conflict::None);
        for (address, piece) in pieces {
            let position = self.position_or_new(address)?;
            let (word, supply) = (&mut self.words[position].1, self.supply.as_deref());
            word.touch(piece, || initial_value(place, supply, draw));
            word.read(piece, &mut old);
            old.taint |= Taint::INEXACT.when(word.casts_free_sign(piece));
            if let Some(access) = access {
                conflict = word.record(piece, access).max(conflict);
            }
            if let Some(new) = new {
                word.write(piece, new);
            }
        }
        old.bits &= place.scalar.mask();
        match self.doubts.is_empty() {
            true => Ok((old, conflict)),
            false => Ok((old.tainted(self.doubt_at(place)), conflict)),
        }
    }

    /// Taints all that is read from some addresses from now on, and what is left there.
    pub fn doubt(&mut self, space: Space, extent: Extent, taint: Taint) {
        let is_full = self.doubts.len() >= MOST_DOUBTS;
        let is_known = self.doubts.contains(&(space, extent, taint));
        let doubt = (space, if is_full { Extent::ALL } else { extent }, taint);
        if !is_known && !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    #[inline]
    fn doubt_at(&self, place: Place) -> Taint {
        let reaching = self.doubts.iter().filter(|(space, extent, _)| {
            *space == place.space && place.addresses().any(|at| extent.holds(at))
        });
        reaching.fold(Taint::NONE, |taint, it| taint | it.2)
    }

    /// Some bits of each word that holds part of a scalar. The run went to no other.
    fn gather(&self, place: Place, bits: fn(&Word, Piece) -> u64) -> u64 {
        let parts = pieces(place).filter_map(|(at, piece)| Some(bits(self.word(at)?, piece)));
        parts.sum()
    }

    /// The value at a place, with the bits of `untouched` where the run did not go.
    pub fn peek(&self, place: Place, untouched: u64) -> Cell {
        let (mut cell, absent) = (Cell::default(), Word::untouched());
        let mut touched = 0;
        for (address, piece) in pieces(place) {
            let word = self.word(address).unwrap_or(&absent);
            word.read(piece, &mut cell);
            touched |= word.touched_bits(piece);
        }
        let all = u64::MAX.unbounded_shr(64 - 8 * place.scalar.bytes() as u32);
        cell.bits |= untouched & all & !touched;
        cell.tainted(self.doubt_at(place))
    }

    /// The bits at a place that the run wrote as the sign of a float zero, through any view.
    pub fn free_signs(&self, place: Place) -> u64 {
        self.gather(place, Word::free_signs)
    }

    /// The bits that a place held before the run; 0 where the run did not go.
    pub fn initial(&self, place: Place) -> u64 {
        self.gather(place, Word::initial_bits)
    }

    /// Each byte that has an initial value, in no particular order.
    pub fn initial_bytes(&self) -> impl Iterator<Item = (Space, u64, u8)> {
        self.words.iter().flat_map(|(at, word)| {
            let bytes = word.initial_bytes();
            bytes.map(|(position, byte)| (at.space, at.of_byte(position), byte))
        })
    }

    /// The scalars that the run wrote, by address.
    pub fn written(&self) -> Vec<Place> {
        in_order(self.words.iter().flat_map(|(at, word)| written(*at, word)))
    }

    /// The scalars that a first run wrote and those that this one did, each by address, less
    /// some that plainly hold the same in both.
    pub fn written_unlike(&self, first: &Self) -> [Vec<Place>; 2] {
        let (absent, mut unlike) = (Word::untouched(), Vec::new());
        let mut shared = 0;
        for (position, (address, word)) in self.words.iter().enumerate() {
            // A run that started from another's memory has the same words first.
            let beside = first.words.get(position).filter(|it| it.0 == *address);
            let theirs = beside.map(|it| &it.1).or_else(|| first.word(*address));
            shared += usize::from(theirs.is_some());
            if !word.ends_like(theirs.unwrap_or(&absent)) {
                unlike.push(*address);
            }
        }
        let may_be_undefined = self.doubts.iter().any(|it| it.2.has(Taint::UNDEFINED));
        if shared < first.words.len() || may_be_undefined {
            return [first.written(), self.written()];
        }
        // A scalar may start in an earlier word.
        let starts = unlike.iter().flat_map(|&WordAddress { space, number }| {
            (0..=MOST_BYTES / WORD_BYTES).map(move |back| WordAddress {
                space,
                number: (number * WORD_BYTES).wrapping_sub(back * WORD_BYTES) / WORD_BYTES,
            })
        });
        [first, self].map(|memory| {
            let words = starts.clone().filter_map(|at| Some((at, memory.word(at)?)));
            in_order(words.flat_map(|(at, word)| written(at, word)))
        })
    }
}

fn initial_value(place: Place, supply: Option<&Supply>, draw: &Draw) -> u64 {
    let supplied = supply.and_then(|it| it.memory(place));
    supplied.unwrap_or_else(|| place.drawn(*draw))
}

fn written(at: WordAddress, word: &Word) -> impl Iterator<Item = Place> {
    word.written().map(move |(position, scalar)| Place {
        space: at.space,
        address: at.of_byte(position),
        scalar,
    })
}

/// Each once.
fn in_order(places: impl Iterator<Item = Place>) -> Vec<Place> {
    let mut places = Vec::from_iter(places);
    places.sort_unstable_by_key(|place| (place.space, place.address));
    places.dedup();
    places
}

impl Supply {
    /// Enters the sizes and the values of a file, except where memory holds some already.
    pub fn preset(&self, memory: &mut Bytes) -> Result<(), Stop> {
        let Some(given) = &self.given else {
            return Ok(());
        };
        memory.sizes.extend(&given.sizes);
        given
            .places()
            .try_for_each(|(place, bits)| memory.preset(place, bits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpret::inputs::InputRange;
    use crate::interpret::value::Scalar;

    fn at(address: u64, width: u8) -> Place {
        Place {
            space: Space::PushConstants,
            address,
            scalar: Scalar::Unsigned(width),
        }
    }

    fn after(start: &Bytes, writes: &[(Place, Cell)]) -> Bytes {
        let (mut memory, draw) = (start.rewound(), Draw::new(0, InputRange::Zero));
        for &(place, cell) in writes {
            memory.access(place, Some(cell), None, &draw).unwrap();
        }
        memory
    }

    #[test]
    fn a_scalar_may_lie_across_words() {
        let memory = after(
            &Bytes::default(),
            &[(at(3, 64), Cell::exact(0x0807_0605_0403_0201))],
        );
        assert_eq!(memory.peek(at(4, 32), 0).bits, 0x0504_0302);
        assert_eq!(memory.peek(at(10, 16), 0xAAAA).bits, 0xAA08);
    }

    #[test]
    fn only_scalars_that_plainly_agree_are_left_out_of_a_comparison() {
        let (wide, other, new) = (at(3, 64), at(64, 32), at(128, 32));
        let first = after(
            &Bytes::default(),
            &[(wide, Cell::exact(1)), (other, Cell::exact(0))],
        );
        let unlike = |writes: &[_]| after(&first, writes).written_unlike(&first);
        let same = (wide, Cell::exact(1));
        assert_eq!(unlike(&[same, (new, Cell::exact(0))]), [[]; 2]);
        // Its last byte is two words on.
        assert_eq!(unlike(&[(wide, Cell::exact(1 | 1 << 63))]), [[wide]; 2]);
        assert_eq!(unlike(&[]), [vec![wide], vec![]]);
        assert_eq!(unlike(&[same, (other, Cell::UNDEFINED)]), [[other]; 2]);
        assert_eq!(unlike(&[same, (new, Cell::exact(5))]), [vec![], vec![new]]);
    }
}
