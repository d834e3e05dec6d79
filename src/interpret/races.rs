//! Finds accesses by different invocations that nothing orders.

use super::ordering::{Class, Earlier, Order, Ordering, Reach, Time};
use crate::ir::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead(Reach),
    /// With the operation, if it commutes with itself.
    AtomicWrite(Reach, Option<Op>),
}

#[derive(Clone, Copy)]
pub struct Access<'o> {
    pub kind: AccessKind,
    /// Within its workgroup.
    pub invocation: u32,
    pub class: Class,
    pub time: Time,
    pub ordering: &'o Ordering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// Atomic writes whose order decides the value.
    Order,
    /// A race on a device that puts the invocations in different subgroups.
    WithinSubgroup,
    /// No race, but only as the invocations ran in this order.
    Synchronised,
    /// A write that follows another's write, and no read.
    Overwrite,
    Race,
}

/// Those who made one kind of access, less some that are known to precede them, and when the last
/// of them did.
#[derive(Clone, Copy, Debug, Default)]
struct Accessors {
    /// 0 if there are none.
    time: Time,
    /// Or `SEVERAL`.
    who: u16,
    is_atomic: bool,
}

const SEVERAL: u16 = u16::MAX;

impl Accessors {
    #[inline(always)]
    fn order(self, access: Access) -> Order {
        let Access { ordering, .. } = access;
        let who = u32::from(self.who);
        if self.time == 0 || who == access.invocation && !ordering.is_of_other_workgroup(self.time)
        {
            return Order::Certain;
        }
        self.order_for_others(access)
    }

    #[inline(always)]
    fn order_for_others(self, access: Access) -> Order {
        let earlier = Earlier {
            member: (self.who != SEVERAL).then_some(self.who.into()),
            time: self.time,
            is_atomic: self.is_atomic,
        };
        access
            .ordering
            .order(earlier, access.invocation, access.class)
    }

    #[inline(always)]
    fn join(&mut self, access: Access) {
        let time = access.time;
        let is_atomic = !matches!(access.kind, AccessKind::Read | AccessKind::Write);
        *self = match self.order(access) {
            Order::Certain => Self {
                time,
                who: access.invocation as u16,
                is_atomic,
            },
            _ if access.ordering.is_of_other_workgroup(self.time) => *self,
            _ => Self {
                time: time.max(self.time),
                who: SEVERAL,
                is_atomic,
            },
        };
    }
}

/// Who has touched one unit of memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    readers: Accessors,
    writers: Accessors,
    atomic_readers: Accessors,
    atomic_writers: Accessors,
    /// The operation of all the atomic writes, if they share one that commutes.
    commuting: Option<Op>,
}

impl History {
    #[inline(always)]
    pub fn record(&mut self, access: Access) -> Conflict {
        debug_assert!(access.invocation < SEVERAL.into() && access.time > 0);
        let against = |accessors: Accessors| match accessors.order(access) {
            Order::Certain => Conflict::None,
            Order::BySubgroup => Conflict::WithinSubgroup,
            Order::BySchedule => Conflict::Synchronised,
            Order::None => Conflict::Race,
        };
        // Atomics are atomic only towards those within their scope.
        let out_of_scope = |reach, accessors: Accessors| match reach {
            Reach::Device => Conflict::None,
            _ if access.ordering.is_of_other_workgroup(accessors.time) => against(accessors),
            Reach::Workgroup => Conflict::None,
            Reach::Subgroup if accessors.who == SEVERAL => {
                against(accessors).min(Conflict::Synchronised)
            }
            Reach::Subgroup => against(accessors).min(Conflict::WithinSubgroup),
        };
        let written = against(self.writers);
        match access.kind {
            AccessKind::Read => {
                self.readers.join(access);
                written.max(against(self.atomic_writers))
            }
            AccessKind::AtomicRead(reach) => {
                self.atomic_readers.join(access);
                written.max(out_of_scope(reach, self.atomic_writers))
            }
            AccessKind::Write => {
                self.writers.join(access);
                let others = [self.readers, self.atomic_readers, self.atomic_writers];
                (others.into_iter().map(against)).fold(written.min(Conflict::Overwrite), Ord::max)
            }
            AccessKind::AtomicWrite(reach, operation) => {
                let earlier = self.atomic_writers;
                let is_alone = against(earlier) == Conflict::None;
                let is_first =
                    earlier.time == 0 || earlier.order_for_others(access) == Order::Certain;
                self.commuting = operation.filter(|_| is_first || self.commuting == operation);
                self.atomic_writers.join(access);
                let others = written
                    .max(against(self.readers))
                    .max(out_of_scope(reach, earlier));
                match others {
                    _ if is_alone || self.commuting.is_some() => others,
                    Conflict::None => Conflict::Order,
                    _ => others.max(Conflict::Synchronised),
                }
            }
        }
    }
}
