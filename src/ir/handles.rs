//! Stable names for the parts of a module. They stay good through edits and copies.

use std::num::NonZeroU32;

pub trait Handle: Copy + Eq {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// Counts from 0 in order of creation, for side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Handle for $name {
            #[inline]
            fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                Self::index(self)
            }
        }
    };
}

handle!(
    /// An instruction.
    Inst
);
handle!(
    /// A basic block.
    Block
);
handle!(
    /// A function.
    Function
);
handle!(
    /// What is kept about one type declaration.
    TypeSlot
);
handle!(
    /// One word in the pool of operands.
    Slot
);
