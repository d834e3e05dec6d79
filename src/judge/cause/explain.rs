//! Asks whether known causes explain a failure, by compiling the module without their triggers.

use serde::{Deserialize, Serialize};

use super::avoid::Detour;
use super::bench::{Bench, Outcome, try_rewritten};
use super::catalogue::{Causes, Form};
use super::mark::Force;
use super::scene::Scene;
use crate::judge::{Fault, FaultClass, Signature};

/// A failing module from which all has been taken that is known to matter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remainder {
    pub module: Vec<u32>,
    pub fault: Fault,
    /// What made it of the first module.
    pub detour: Detour,
}

impl Remainder {
    pub fn whole(module: &[u32], fault: &Fault) -> Self {
        Self {
            module: module.to_vec(),
            fault: fault.clone(),
            detour: Detour::round([]),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Explanation {
    /// Without the triggers of this cause, and perhaps of other known ones, the module passes.
    Known(Signature),
    /// What is left fails with the message of this cause, which has it in the second form.
    Alike(Signature, Signature, Remainder),
    New(Remainder),
}

impl Explanation {
    /// Of what no trigger explains. `message` is the signature of its fault, if that has one.
    pub fn by_message(left: Remainder, message: Option<Signature>, causes: &Causes) -> Self {
        match message.and_then(|it| causes.find(&it)) {
            Some((name, form)) => Self::Alike(name.clone(), form.clone(), left),
            None => Self::New(left),
        }
    }
}

struct Inquiry<'a> {
    module: &'a [u32],
    fault: &'a Fault,
    scene: Scene,
    causes: &'a Causes,
    bench: &'a mut dyn Bench,
}

fn detour(forms: &[&Form], force: Force) -> Detour {
    let triggers = forms.iter().filter_map(|it| it.trigger.clone());
    Detour {
        force,
        ..Detour::round(triggers)
    }
}

impl<'a> Inquiry<'a> {
    fn by_message(&self, fault: &Fault) -> Option<&'a Signature> {
        let signature = self.bench.signature_by_message(fault)?;
        self.causes.find(&signature).map(|it| it.0)
    }

    /// The triggers in the module that could have led to a fault.
    fn suspects(&self, fault: &Fault) -> Vec<&'a Form> {
        let has_message = self.bench.signature_by_message(fault).is_some();
        let (named, output) = (self.by_message(fault), Scene::new(&fault.output));
        let is_suspect = |form: &&Form| {
            let Some(trigger) = form.trigger.as_ref().filter(|it| it.is_avoidable()) else {
                return false;
            };
            let fits_message = match named {
                _ if !has_message => {
                    fault.class != FaultClass::Crash
                        || form.signature.detail().contains(Signature::ON)
                }
                Some(name) if *name == form.name => true,
                _ => fault.class != FaultClass::Crash && trigger.outweighs_a_message(),
            };
            form.class == Some(fault.class)
                && fits_message
                && trigger.is_in(&self.scene)
                && trigger.may_have_acted(&self.scene, output.as_ref())
        };
        self.causes.0.iter().filter(is_suspect).collect()
    }

    /// None if the detour changes nothing, or gives what `tried` is already.
    fn try_with(&mut self, detour: &Detour, tried: &[u32]) -> Option<(Vec<u32>, Outcome)> {
        let module = detour.apply(self.module, &mut |it| self.bench.is_valid(it))?;
        let outcome = (module != tried).then(|| try_rewritten(self.bench, &module, self.fault))?;
        Some((module, outcome))
    }

    /// Which cause a failure is counted under, given that it goes with all of `avoided`, which
    /// starts with `suspects`. Half of those are left in until one is left.
    fn culprit(
        &mut self,
        mut suspects: &[&'a Form],
        avoided: &[&'a Form],
        force: Force,
    ) -> Option<&'a Signature> {
        if let Some(name) = self.by_message(self.fault) {
            return Some(name);
        }
        while suspects.iter().any(|it| it.name != suspects[0].name) {
            let (left_in, rest) = suspects.split_at(suspects.len() / 2);
            let is_left_in = |it: &&Form| left_in.iter().any(|other| std::ptr::eq(*it, *other));
            let others = Vec::from_iter(avoided.iter().copied().filter(|it| !is_left_in(it)));
            suspects = match self.try_with(&detour(&others, force), &[]) {
                Some((_, Outcome::Passes)) => rest,
                _ => left_in,
            };
        }
        suspects.first().map(|it| &it.name)
    }

    fn run(&mut self, mut left: Remainder) -> Result<&'a Signature, Remainder> {
        let first = self.suspects(self.fault);
        let (mut avoided, mut fresh, mut force) =
            (Vec::<&Form>::new(), first.clone(), Force::Gentle);
        loop {
            fresh.retain(|it| !avoided.iter().any(|other| std::ptr::eq(*it, *other)));
            if fresh.is_empty() {
                let is_new =
                    !left.fault.resembles(self.fault) && self.by_message(&left.fault).is_none();
                if force == Force::Blunt || avoided.is_empty() || is_new {
                    return Err(left);
                }
                force = Force::Blunt;
            }
            avoided.append(&mut fresh);
            let detour = detour(&avoided, force);
            match self.try_with(&detour, &left.module) {
                Some((_, Outcome::Passes)) => {
                    return self.culprit(&first, &avoided, force).ok_or(left);
                }
                Some((module, Outcome::Fails(fault))) => {
                    fresh = self.suspects(&fault);
                    left = Remainder {
                        module,
                        fault,
                        detour,
                    };
                }
                Some((_, Outcome::Unjudged | Outcome::Unknown)) | None => {}
            }
        }
    }
}

/// How far a module had come when it failed.
fn progress(fault: &Fault) -> u8 {
    match fault.class {
        FaultClass::WrongResult => 2,
        FaultClass::InvalidOutput => 1,
        _ => 0,
    }
}

/// It takes no run if no known trigger is in the module, and mostly one if one is.
pub fn explain(
    module: &[u32],
    fault: &Fault,
    causes: &Causes,
    bench: &mut dyn Bench,
) -> Explanation {
    let mut left = Remainder::whole(module, fault);
    let may_be_avoided = fault.is_reducible() && causes.0.iter().any(|it| it.trigger.is_some());
    if let Some(scene) = may_be_avoided.then(|| Scene::new(module)).flatten() {
        let mut inquiry = Inquiry {
            module,
            fault,
            scene,
            causes,
            bench,
        };
        left = match inquiry.run(left) {
            Ok(name) => return Explanation::Known(name.clone()),
            Err(left) => left,
        };
    }
    let find = |fault: &Fault| causes.find(&bench.signature_by_message(fault)?);
    // What stops a rewritten module sooner says nothing of why the first one failed.
    if progress(&left.fault) < progress(fault) && find(&left.fault).is_some() {
        left = Remainder::whole(module, fault);
    }
    let message = bench.signature_by_message(&left.fault);
    Explanation::by_message(left, message, causes)
}
