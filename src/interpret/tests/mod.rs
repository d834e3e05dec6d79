mod behaviour;
mod bench;
mod device;
mod drawing;
mod images;
mod input_files;
mod inputs;
mod interface;
mod launches;
mod modules;
mod operations;
mod precision;
mod quads;
mod rewrites;
mod shaders;
mod steering;
mod subgroups;
mod synchronisation;
mod verdicts;

use super::stop::{Halt, Stop, UndefinedBehaviour};
use super::verdict::{Difference, Inconclusive};
use super::*;
use crate::ir::Module;
use crate::module::Facts;
use crate::module::wire::fact::Fact;

fn inputs(seed: u64, facts: &Facts) -> Inputs {
    let known = facts.entries().iter().filter_map(|entry| {
        let Some(Fact::ConstantUniformFact(fact)) = &entry.fact else {
            return None;
        };
        let element = fact.uniform_buffer_element_descriptor.clone()?;
        Some(KnownUniform {
            set: element.descriptor_set,
            binding: element.binding,
            path: element.index,
            words: fact.constant_word.clone(),
        })
    });
    Inputs {
        seed,
        known: known.collect(),
    }
}
