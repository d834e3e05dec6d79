//! From a reduced module to the trigger of its failure.

use std::collections::BTreeSet;

use super::avoid::valid_part;
use super::bench::{Bench, Outcome, try_rewritten};
use super::draft::Draft;
use super::expression::{Effect, Survey, Test};
use super::features::{Evidence, SETTINGS};
use super::mark::{Force, Mark};
use super::misfit;
use super::operation::Operation;
use super::scene::Scene;
use super::term::Application;
use super::trigger::Trigger;
use crate::ir::{Id, Op};
use crate::judge::{Fault, FaultClass, Signature};
use crate::module::Sequence;

/// What a reduced module tells of its failure's cause.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// None if the module has nothing but scaffolding.
    pub trigger: Option<Trigger>,
    /// The result of the instruction that the trigger ends in.
    pub culprit: Option<Id>,
}

impl Naming {
    /// The signature of the cause, and then the others that it goes by. `place` is its pass or
    /// stage, and `by_message` is [`Bench::signature_by_message`].
    pub fn signatures(
        &self,
        fault: &Fault,
        by_message: Option<Signature>,
        place: Option<&str>,
    ) -> (Signature, Vec<Signature>) {
        let by_trigger = self.trigger.as_ref().map(|trigger| match by_message {
            None if fault.class == FaultClass::Crash => {
                let signal = fault.message.lines().next().unwrap_or_default();
                Signature::new(fault.class, &format!("{signal}{}{trigger}", Signature::ON))
            }
            _ => Signature::new(fault.class, &trigger.to_string()),
        });
        let is_invalid = fault.class == FaultClass::InvalidOutput;
        let leads = is_invalid
            && self
                .trigger
                .as_ref()
                .is_some_and(Trigger::outweighs_a_message);
        let nameless = || match fault.class {
            FaultClass::WrongResult => Signature::new(fault.class, "plain loads and stores"),
            _ => fault.signature(&Sequence::default()),
        };
        let placed = |it: Signature| it.placed(place);
        let has_any_message = (self.trigger.as_ref()).is_some_and(Trigger::has_any_message);
        match (by_message.filter(|_| !has_any_message), by_trigger) {
            (None, by_trigger) => (placed(by_trigger.unwrap_or_else(nameless)), Vec::new()),
            (Some(message), Some(trigger)) if leads => (placed(trigger), vec![placed(message)]),
            // A validator says the same of many faults, where a compiler's own words are specific.
            (Some(message), trigger) => {
                let name = message.placed(place.filter(|_| is_invalid));
                let trigger =
                    trigger.filter(|_| self.trigger.as_ref().is_some_and(Trigger::is_avoidable));
                (name, trigger.map(placed).into_iter().collect())
            }
        }
    }
}

/// Rewrites a reduced module in some dozens of ways, to see what its fault needs.
pub fn name(module: &[u32], fault: &Fault, bench: &mut dyn Bench) -> Naming {
    let Some(scene) = Scene::new(module) else {
        return Naming::default();
    };
    let wanted = bench.signature_by_message(fault);
    let (mut marks, mut doubtful) = (Vec::new(), Vec::new());
    let is_rejection = fault.class == FaultClass::Rejection;
    for mark in Mark::all_in(&scene)
        .into_iter()
        .filter(|it| it.can_name(fault.class))
    {
        let mut draft = Draft::new(&scene);
        let changes = mark.rewrite(&mut draft, Force::Gentle);
        let rewritten = valid_part(&mut draft, &changes, &mut |it| bench.is_valid(it));
        match rewritten.map(|it| effect_of(try_rewritten(bench, &it, fault), fault, &wanted, bench))
        {
            Some(Effect::Cures) => marks.push(mark),
            // With the right types it got further, to something else that is refused.
            Some(Effect::Unknown) if is_rejection && mark.is_mixed_signedness() => marks.push(mark),
            Some(Effect::Persists(_)) => {}
            Some(Effect::Unknown) | None => doubtful.push(mark),
        }
    }
    if let Some(naming) = name_misfit(&scene, fault, &[&marks[..], &doubtful].concat(), bench) {
        return naming;
    }
    let test =
        &mut |module: &[u32]| effect_of(try_if_valid(bench, module, fault), fault, &wanted, bench);
    let mut survey = Survey::new(&scene, test);
    let (root, marks) = choose(&scene, &mut survey, &marks, &doubtful, test);
    let Some(root) = root else {
        return Naming {
            trigger: Trigger::of(marks),
            culprit: None,
        };
    };
    let (pattern, mut failures) = survey.widened(root, test);
    failures.push((module.to_vec(), fault.clone()));
    let effects = failures
        .iter()
        .map(|(module, fault)| substitute(module, fault, &pattern.operations));
    let effect: Option<BTreeSet<_>> = effects.collect();
    Naming {
        trigger: Some(Trigger {
            lead: Mark::Expression(pattern),
            others: marks,
            effect: effect.into_iter().flatten().collect(),
        }),
        culprit: scene.parent.line(root).result,
    }
}

/// None unless a rejection comes of one value, whatever uses it.
fn name_misfit(
    scene: &Scene,
    fault: &Fault,
    suspects: &[Mark],
    bench: &mut dyn Bench,
) -> Option<Naming> {
    let run = &mut |module: &[u32]| try_if_valid(bench, module, fault);
    let is_rejection = fault.class == FaultClass::Rejection;
    let at = is_rejection.then(|| misfit::find(scene, fault, run))??;
    let line = scene.parent.line(at);
    let own = || Mark::Expression(Application::new(vec![scene.operation(line)], Vec::new()));
    let feature = suspects.iter().find(|it| it.is_about_types()).cloned();
    Some(Naming {
        trigger: Trigger::of([feature.unwrap_or_else(own), Mark::AnyUse]),
        culprit: line.result,
    })
}

fn try_if_valid(bench: &mut dyn Bench, module: &[u32], fault: &Fault) -> Outcome {
    match bench.is_valid(module) {
        true => try_rewritten(bench, module, fault),
        false => Outcome::Unknown,
    }
}

fn effect_of(
    outcome: Outcome,
    fault: &Fault,
    wanted: &Option<Signature>,
    bench: &dyn Bench,
) -> Effect {
    match outcome {
        Outcome::Passes => Effect::Cures,
        // A veil may be the first use of what is invalid, and then the validator speaks of that.
        Outcome::Fails(other)
            if other.class == fault.class
                && (fault.class == FaultClass::InvalidOutput
                    || bench.signature_by_message(&other) == *wanted) =>
        {
            Effect::Persists(other)
        }
        Outcome::Fails(_) | Outcome::Unjudged | Outcome::Unknown => Effect::Unknown,
    }
}

/// The line that the trigger's expression ends in, if it has one, and its other marks. They are as
/// few as will do, since each that is there by chance would make another name for the cause.
/// Nothing could be shown of the `doubtful` marks, but a reduction has not got rid of them.
fn choose(
    scene: &Scene,
    survey: &mut Survey,
    needed: &[Mark],
    doubtful: &[Mark],
    test: Test,
) -> (Option<usize>, Vec<Mark>) {
    let first = |evidence| {
        let mut marks = needed.iter().filter(|it| !it.is_mixed_signedness());
        marks.find(|it| it.evidence() == evidence).cloned()
    };
    let mixed = needed.iter().find(|it| it.is_mixed_signedness()).cloned();
    let strong = Vec::from_iter(first(Evidence::Strong).into_iter().chain(mixed));
    let is_any_pattern = strong.iter().any(Mark::spans_instructions);
    let patterned = survey.patterned_root().filter(|_| !is_any_pattern);
    if patterned.is_some() || !strong.is_empty() {
        return (patterned, strong);
    }
    let (cured, suspects) = survey.lone_roots(test);
    // By columns, a matrix that is not square seldom fits the room that it had.
    let is_fair = |it: &&Mark| it.evidence() == Evidence::Fair || it.is_row_major();
    let mut doubtful = doubtful.iter().filter(is_fair);
    let fair = match (first(Evidence::Fair), doubtful.next().cloned()) {
        // A commoner turn of flow may only be what kept the rarer from being rewritten.
        (Some(Mark::Feature(needed)), Some(Mark::Feature(left))) => {
            Some(Mark::Feature(needed.min(left)))
        }
        (needed, left) => needed.or(left),
    };
    if let (None, Some(fair)) = (cured, fair) {
        return (None, vec![fair]);
    }
    let (suspect, weak) = (suspects.first().copied(), first(Evidence::Weak));
    let is_straight = scene.parent.blocks.len() == 1;
    let is_glue = |&at: &usize| scene.operation(scene.parent.line(at)).is_glue();
    if let Some(root) = cured.or(suspect.filter(|it| is_straight && weak.is_none() || !is_glue(it)))
    {
        return (Some(root), Vec::new());
    }
    let settings = (0..SETTINGS.len()).map(Mark::Setting);
    let needs_setting = matches!(weak, None | Some(Mark::Feature(_)));
    let settings = settings.filter(|it| needs_setting && it.is_in(scene));
    (None, weak.into_iter().chain(settings).collect())
}

/// The one operation that a wrong output has in the place of those of the pattern.
fn substitute(module: &[u32], fault: &Fault, replaced: &[Operation]) -> Option<Operation> {
    let output = Scene::new(&fault.output).filter(|_| fault.class == FaultClass::WrongResult)?;
    // A translator writes variables for every phi, so what else is new in its output says nothing.
    let is_phi = replaced.contains(&Operation::Core(Op::Phi));
    let input = Scene::new(module).filter(|_| !is_phi)?;
    let operations = BTreeSet::from_iter(output.work().map(|it| output.operation(it.1)));
    let is_new = |it: &Operation| !it.is_scaffolding() && !it.is_glue() && input.count(&[*it]) == 0;
    let [new] = Vec::from_iter(operations.into_iter().filter(is_new))[..] else {
        return None;
    };
    (output.count(replaced) < input.count(replaced)).then_some(new)
}
