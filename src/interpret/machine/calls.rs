//! The calls that an invocation is in.

use rustc_hash::FxHashSet;

use crate::interpret::bytecode::Label;

/// So many frames are quicker to search than to hash.
const SHALLOW: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub function: Label,
    pub return_to: u32,
}

#[derive(Default)]
pub struct Calls {
    frames: Vec<Frame>,
    /// The labels of the functions after the shallow frames.
    deep: FxHashSet<u32>,
}

impl Calls {
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    /// Tells whether it could: the function must not be running.
    #[inline]
    pub fn enter(&mut self, frame: Frame) -> bool {
        let mut shallow = self.frames.iter().take(SHALLOW);
        let is_new = shallow.all(|it| it.function != frame.function)
            && (self.depth() < SHALLOW || self.deep.insert(frame.function.0));
        if is_new {
            self.frames.push(frame);
        }
        is_new
    }

    /// The step to go on with. None in the entry point.
    #[inline]
    pub fn leave(&mut self) -> Option<u32> {
        let frame = self.frames.pop()?;
        if self.depth() >= SHALLOW {
            self.deep.remove(&frame.function.0);
        }
        Some(frame.return_to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recursion_is_seen_at_any_depth() {
        let (mut calls, frame) = (Calls::default(), |it| Frame {
            function: Label(it),
            return_to: it,
        });
        assert!((0..20).all(|it| calls.enter(frame(it))));
        for last in (0..20).rev() {
            assert!((0..=last).all(|it| !calls.enter(frame(it))));
            assert_eq!(calls.leave(), Some(last));
            assert!(calls.enter(frame(last)) && calls.leave().is_some());
        }
        assert_eq!(calls.leave(), None);
    }
}
