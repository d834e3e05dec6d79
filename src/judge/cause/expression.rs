//! Finds which pattern of instructions a reduced module's failure needs.
//!
//! Each operand in turn is passed through a veil, and stays so if the failure does. The operands
//! that are left bare are those that the compiler looks at.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Change, Draft};
use super::equivalents::{as_operation, equivalent};
use super::operation::Operation;
use super::scene::Scene;
use super::term::{Application, Term};
use crate::ir::{Id, Instruction, Op, Opcode, op};
use crate::judge::Fault;

/// A module with more has not been reduced far enough to tell.
const MOST_OPERANDS: usize = 80;
const MOST_DEPTH: usize = 4;

/// What a rewrite does to a failure.
pub enum Effect {
    Cures,
    Persists(Fault),
    Unknown,
}

pub type Test<'a> = &'a mut dyn FnMut(&[u32]) -> Effect;

/// A line's position, and that of one of its operands.
type Use = (usize, usize);

pub struct Survey<'a> {
    draft: Draft<'a>,
    /// The veils that the failure survives.
    veils: Vec<Change>,
    needed: BTreeSet<Use>,
    /// The values that must be the same in several places, whatever they are.
    letters: BTreeMap<Id, char>,
    /// The other operations with which each line fails too.
    alternatives: BTreeMap<usize, Vec<Operation>>,
}

impl<'a> Survey<'a> {
    pub fn new(scene: &'a Scene, test: Test) -> Self {
        let mut survey = Self {
            draft: Draft::new(scene),
            veils: Vec::new(),
            needed: BTreeSet::new(),
            letters: BTreeMap::new(),
            alternatives: BTreeMap::new(),
        };
        let lines = scene.parent.code();
        let lines = lines.filter(|it| !scene.operation(it.1).is_scaffolding());
        let uses =
            lines.flat_map(|(at, it)| scene.arguments(it).into_iter().map(move |it| (at, it.0)));
        let uses = Vec::from_iter(uses);
        for &(at, position) in uses.iter().filter(|_| uses.len() <= MOST_OPERANDS) {
            let Some(veil) = survey.draft.veil_operand(at, position) else {
                continue;
            };
            match survey.try_with(std::slice::from_ref(&veil), test) {
                Effect::Persists(_) => survey.veils.push(veil),
                Effect::Cures => drop(survey.needed.insert((at, position))),
                Effect::Unknown => {}
            }
        }
        survey.find_shared(test);
        survey
    }

    fn try_with(&mut self, changes: &[Change], test: Test) -> Effect {
        test(&self.draft.module_with(self.veils.iter().chain(changes)))
    }

    fn value_of(&self, (at, position): Use) -> Id {
        self.draft.scene.parent.line(at).id_at(position)
    }

    /// Tries one veil for all the needed uses of a value.
    fn find_shared(&mut self, test: Test) {
        let mut uses = BTreeMap::<Id, Vec<Use>>::new();
        (self.needed.iter()).for_each(|&it| uses.entry(self.value_of(it)).or_default().push(it));
        let mut letters = "xyzw".chars();
        for (value, uses) in uses.into_iter().filter(|it| it.1.len() > 1) {
            let place = self.draft.place_for(uses[0].0, uses[0].1);
            let Some((place, veiled)) = place.and_then(|it| Some((it, self.draft.veil(value)?)))
            else {
                continue;
            };
            let veil = Change::default().insert(place, self.draft.take());
            let veil = (uses.iter()).fold(veil, |veil, it| veil.pass(it.0, it.1, veiled));
            if let Effect::Persists(_) = self.try_with(std::slice::from_ref(&veil), test) {
                self.veils.push(veil);
                self.letters.extend(letters.next().map(|it| (value, it)));
            }
        }
    }

    /// The pattern that ends in a line. `lines` gathers those that it covers.
    fn pattern(&self, at: usize, depth: usize, lines: &mut Vec<usize>) -> Application {
        let (scene, line) = (self.draft.scene, self.draft.scene.parent.line(at));
        // What a phi is made of differs from one loop to the next.
        let is_leaf = depth == MOST_DEPTH || depth > 0 && line.opcode == Op::Phi;
        lines.push(at);
        let term = |(position, value): (usize, Id)| {
            let definition = scene.parent.position(value);
            match (self.letters.get(&value), definition) {
                _ if is_leaf || !self.needed.contains(&(at, position)) => Term::Any,
                (Some(&letter), _) => Term::Same(letter),
                _ if scene.is_constant(value) => Term::Constant,
                (None, Some(at)) => Term::Applied(self.pattern(at, depth + 1, lines)),
                (None, None) => Term::Any,
            }
        };
        let arguments = scene.arguments(line).into_iter().map(term).collect();
        let others = self.alternatives.get(&at).into_iter().flatten().copied();
        Application::new(others.chain([scene.operation(line)]).collect(), arguments)
    }

    /// The line that ends the largest pattern, if the failure needs any.
    pub fn patterned_root(&self) -> Option<usize> {
        let parent = &self.draft.scene.parent;
        let roots = self.needed.iter().map(|it| it.0);
        roots.max_by_key(|&at| {
            let size = self.pattern(at, 0, &mut Vec::new()).size();
            (parent.line(at).opcode != Op::Phi, size, at)
        })
    }

    /// The last line whose equivalent cures the failure, and the lines that have no equivalent, the
    /// likeliest culprit first.
    pub fn lone_roots(&mut self, test: Test) -> (Option<usize>, Vec<usize>) {
        let (scene, mut suspects) = (self.draft.scene, Vec::new());
        let work = scene
            .work()
            .filter(|it| !scene.operation(it.1).is_scaffolding());
        let work = Vec::from_iter(work.map(|it| it.0));
        for &at in work.iter().rev().take(MOST_OPERANDS) {
            let rewritten = equivalent(&mut self.draft, at).map(|it| self.draft.module_with([&it]));
            match rewritten.map(|it| test(&it)) {
                Some(Effect::Cures) => return (Some(at), Vec::new()),
                // A compiler that optimises turns most equivalents back.
                Some(Effect::Persists(_)) if scene.parent.blocks.len() > 1 => {}
                _ => suspects.push(at),
            }
        }
        let steering = scene.steering_values();
        let is_steering = |line: &Instruction| {
            let steers = line.result.is_some_and(|it| steering.contains(&it));
            line.opcode == Op::Phi || steers && line.opcode.is(op::EXACT)
        };
        suspects.retain(|&at| !is_steering(scene.parent.line(at)));
        // A discard that a reduction has left is needed, and the rest may only show its effect.
        suspects.sort_by_key(|&at| {
            let operation = scene.operation(scene.parent.line(at));
            (!operation.is_discard(), operation.is_glue())
        });
        (None, suspects)
    }

    /// The pattern that ends in a line, widened to the related operations that fail there too.
    /// Also gives each of those modules, with its fault.
    pub fn widened(&mut self, root: usize, test: Test) -> (Application, Vec<(Vec<u32>, Fault)>) {
        let (scene, mut lines, mut failures) = (self.draft.scene, Vec::new(), Vec::new());
        self.pattern(root, 0, &mut lines);
        let operation = |at| scene.operation(scene.parent.line(at));
        let twins = |lines: &[usize]| {
            Vec::from_iter(
                lines
                    .iter()
                    .filter_map(|&at| Some((at, operation(at).twin()?))),
            )
        };
        let mut swaps = Vec::new();
        for sibling in operation(root).siblings() {
            swaps.push(vec![(root, sibling)]);
            if sibling.is_signed() != operation(root).is_signed() && !twins(&lines[1..]).is_empty()
            {
                swaps.push([vec![(root, sibling)], twins(&lines[1..])].concat());
            }
        }
        for &at in &lines[1..] {
            swaps.extend(
                operation(at)
                    .siblings()
                    .into_iter()
                    .map(|it| vec![(at, it)]),
            );
        }
        for swap in swaps {
            let set =
                |&(at, new): &_| Change::setting(at, [as_operation(scene.parent.line(at), new)]);
            let changes = Vec::from_iter(swap.iter().map(set));
            let module = self.draft.module_with(self.veils.iter().chain(&changes));
            if let Effect::Persists(fault) = test(&module) {
                for (at, operation) in swap {
                    self.alternatives.entry(at).or_default().push(operation);
                }
                failures.push((module, fault));
            }
        }
        (self.pattern(root, 0, &mut Vec::new()), failures)
    }
}
