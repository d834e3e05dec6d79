//! Follows a module through its edits, and tells when it gains something that a profile excludes.
//!
//! It looks at the module alone, so it holds for every kind without knowing any.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::rules::Rules;
use super::{Item, features};
use crate::ir::analysis::AnalysedModule;
use crate::ir::{ExtendedSet, Inst, Op};

pub struct Exclusions {
    rules: Arc<Rules>,
    /// What is excluded, but was there from the start.
    tolerated: BTreeSet<Item>,
    /// The excluded features, by the opcodes that can show them.
    features: Vec<(Op, usize)>,
    /// The history tells only of new opcodes. These instructions depend on more than that.
    watched: Vec<(Inst, Question)>,
    history_seen: usize,
}

#[derive(Clone, Copy)]
enum Question {
    WhichInstruction,
    ShowsFeature(Op, usize),
}

impl Exclusions {
    pub(super) fn new(rules: Arc<Rules>, original: &AnalysedModule) -> Self {
        let excluded = features::ALL.iter().enumerate();
        let excluded = excluded.filter(|&(index, _)| !rules.allows(Item::Feature(index)));
        let features = excluded
            .flat_map(|(index, feature)| feature.opcodes.iter().map(move |&it| (it, index)))
            .collect();
        let mut exclusions = Self {
            rules,
            tolerated: BTreeSet::new(),
            features,
            watched: Vec::new(),
            history_seen: 0,
        };
        exclusions.watch_new(original);
        exclusions.tolerated = exclusions.excluded(original).collect();
        exclusions.history_seen = original.history().len();
        exclusions
    }

    pub(super) fn into_tolerated(self) -> BTreeSet<Item> {
        self.tolerated
    }

    /// Judges the edits since those last accepted. The caller must undo what is not accepted.
    pub fn accepts(&mut self, module: &AnalysedModule) -> bool {
        let watched = self.watched.len();
        self.watch_new(module);
        let is_accepted = self
            .excluded(module)
            .all(|item| self.tolerated.contains(&item));
        match is_accepted {
            true => self.history_seen = module.history().len(),
            false => self.watched.truncate(watched),
        }
        is_accepted
    }

    fn new_instructions<'p>(
        &self,
        module: &'p AnalysedModule,
    ) -> impl Iterator<Item = Inst> + use<'p> {
        let new = module.history().iter().skip(self.history_seen).copied();
        new.filter(|&inst| module.contains(inst))
    }

    fn watch_new(&mut self, module: &AnalysedModule) {
        for inst in self.new_instructions(module) {
            let opcode = module.opcode(inst);
            if opcode == Op::ExtInst {
                self.watched.push((inst, Question::WhichInstruction));
            }
            for &(_, index) in self.features.iter().filter(|it| it.0 == opcode) {
                self.watched
                    .push((inst, Question::ShowsFeature(opcode, index)));
            }
        }
    }

    fn excluded(&self, module: &AnalysedModule) -> impl Iterator<Item = Item> {
        let new = self.new_instructions(module);
        let capabilities = new.filter(|&inst| module.opcode(inst) == Op::Capability);
        let capabilities = capabilities.map(|inst| Item::Capability(module.word_at(inst, 0)));
        // Writing a module ends a line's reach with `OpNoLine` wherever an edit calls for that.
        let mut new = self.new_instructions(module);
        let no_line = new.any(|inst| module.opcode(inst) == Op::Line);
        let no_line = no_line.then_some(Item::Opcode(Op::NoLine));
        let opcodes = self.new_instructions(module);
        let opcodes = opcodes.map(|inst| instruction(module, inst));
        let watched = self.watched.iter().filter(|it| module.contains(it.0));
        let watched = watched.filter_map(|&(inst, question)| match question {
            Question::WhichInstruction => Some(instruction(module, inst)),
            Question::ShowsFeature(opcode, index) => (module.opcode(inst) == opcode
                && (features::ALL[index].shows_at)(module, inst))
            .then_some(Item::Feature(index)),
        });
        let all = capabilities.chain(opcodes).chain(no_line).chain(watched);
        let all = all.chain([Item::Minor(module.version().1)]);
        all.filter(|&item| !self.rules.allows(item))
    }
}

fn instruction(module: &AnalysedModule, inst: Inst) -> Item {
    match module.extended(inst) {
        Some((ExtendedSet::Glsl, number)) => Item::Glsl(number),
        _ => Item::Opcode(module.opcode(inst)),
    }
}
