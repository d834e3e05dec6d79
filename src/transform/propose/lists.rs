//! Many growing lists in one allocation, since a short run would spend much on one for each.

use std::ops::Range;

#[derive(Debug)]
pub struct Lists<T> {
    items: Vec<T>,
}

/// Where one list lies. Its room is its length, rounded up to a power of two.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    start: u32,
    length: u32,
}

impl List {
    const LEAST_ROOM: u32 = 8;

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        const USUAL_ITEMS: usize = 4096;
        let items = Vec::with_capacity(USUAL_ITEMS);
        Self { items }
    }
}

impl<T: Copy> Lists<T> {
    #[inline]
    pub fn get(&self, list: List) -> &[T] {
        &self.items[list.range()]
    }

    #[inline]
    pub fn push(&mut self, list: &mut List, item: T) {
        // Neither 0 nor a power of two from the least room on has a bit in common with this.
        if list.length & (list.length.wrapping_sub(1) | (List::LEAST_ROOM - 1)) == 0 {
            self.move_to_end(list, item);
        }
        self.items[list.range().end] = item;
        list.length += 1;
    }

    #[inline(never)]
    fn move_to_end(&mut self, list: &mut List, filler: T) {
        let (start, room) = (self.items.len(), List::LEAST_ROOM.max(2 * list.length));
        self.items.extend_from_within(list.range());
        self.items.resize(start + room as usize, filler);
        list.start = start as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_that_grow_in_turn_keep_their_items() {
        let (mut all, mut lists) = (Lists::default(), [List::default(); 3]);
        for item in 0..300 {
            all.push(&mut lists[item % 3], item);
        }
        for (first, list) in lists.into_iter().enumerate() {
            assert_eq!(all.get(list), Vec::from_iter((first..300).step_by(3)));
        }
    }
}
