//! Keeps the modules that are made of a failing one within its consumer's profile, as a consumer
//! would else be blamed for what it never claimed to support.

use std::collections::BTreeSet;

use super::{Item, Profile};
use crate::ir::Module;

pub struct Bounds<'a> {
    profile: &'a Profile,
    /// What is excluded, but the first module has.
    tolerated: BTreeSet<Item>,
}

impl<'a> Bounds<'a> {
    pub fn new(profile: &'a Profile, first: &[u32]) -> Self {
        let tolerated = excluded(profile, first);
        Self { profile, tolerated }
    }

    pub fn hold(&self, module: &[u32]) -> bool {
        excluded(self.profile, module).is_subset(&self.tolerated)
    }
}

fn excluded(profile: &Profile, words: &[u32]) -> BTreeSet<Item> {
    let module = (!profile.admits_all()).then(|| Module::from_words(words).ok());
    (module.flatten()).map_or_else(BTreeSet::new, |it| profile.excluded_from(it))
}
