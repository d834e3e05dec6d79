//! The causes that are known so far, by all the signatures that each goes by.

use super::trigger::Trigger;
use crate::judge::{FaultClass, Known, Signature};

/// One signature of a cause.
#[derive(Clone, Debug)]
pub(super) struct Form {
    /// The cause's first signature.
    pub name: Signature,
    pub signature: Signature,
    pub class: Option<FaultClass>,
    pub trigger: Option<Trigger>,
}

#[derive(Clone, Debug, Default)]
pub struct Causes(pub(super) Vec<Form>);

/// Where one does not say its pass or stage, that may be the other's. So may any of the stages
/// that it is laid on, as when two routes start with one translator.
fn may_share_place(first: &Signature, second: &Signature) -> bool {
    let places = first.place().zip(second.place());
    places.is_none_or(|it| it.0 == it.1)
        || (first.stages()).any(|stage| second.stages().any(|it| it == stage))
}

/// The validator names whatever a module first has that is too new for the version that it states.
fn are_one_message(first: &Signature, second: &Signature) -> bool {
    let is_too_new = |it: &Signature| {
        it.is_of(FaultClass::InvalidOutput) && it.detail().contains("requires SPIR-V version")
    };
    first.detail() == second.detail() || is_too_new(first) && is_too_new(second)
}

impl Causes {
    pub fn new(known: &Known) -> Self {
        let mut causes = Self::default();
        known
            .iter()
            .for_each(|it| causes.add(it, known.aliases_of(it)));
        causes
    }

    pub fn add(&mut self, name: &Signature, aliases: &[Signature]) {
        for signature in [name].into_iter().chain(aliases) {
            let is_listed = |it: &Form| it.name == *name && it.signature == *signature;
            if !self.0.iter().any(is_listed) {
                self.0.push(Form {
                    name: name.clone(),
                    signature: signature.clone(),
                    class: signature.class(),
                    trigger: Trigger::in_signature(signature),
                });
            }
        }
    }

    /// Drops the triggers of faults in other passes than these, if any are given. Rewriting one may
    /// cure a failure by chance, and would then hide it.
    pub fn confine_to(&mut self, passes: &[String]) {
        let is_foreign = |pass: &str| !passes.is_empty() && passes.iter().all(|it| it != pass);
        for form in &mut self.0 {
            form.trigger
                .take_if(|_| form.signature.pass().is_some_and(is_foreign));
        }
    }

    /// The name of the cause that goes by a signature, and that signature as the cause has it.
    pub fn find(&self, signature: &Signature) -> Option<(&Signature, &Signature)> {
        let (class, forms) = (signature.class(), || self.0.iter());
        let is_alike = |it: &&Form| {
            class.is_some()
                && it.class == class
                && are_one_message(&it.signature, signature)
                && may_share_place(&it.signature, signature)
        };
        let form = forms().find(|it| it.name == *signature);
        let form = form.or_else(|| forms().find(|it| it.signature == *signature));
        let form = form.or_else(|| forms().find(is_alike));
        form.map(|it| (&it.name, &it.signature))
    }

    /// The name of the cause that a failure most likely has, given the signatures that its reduced
    /// module has.
    pub fn identify(&self, name: &Signature, aliases: &[Signature]) -> Option<&Signature> {
        // One trigger does not make two messages one fault.
        let messages = aliases
            .iter()
            .filter(|it| Trigger::in_signature(it).is_none());
        let found = [name]
            .into_iter()
            .chain(messages)
            .find_map(|it| self.find(it));
        let all = || [name].into_iter().chain(aliases);
        (found.map(|it| it.0))
            .or_else(|| self.akin_to(name))
            .or_else(|| all().find_map(|it| self.refusing_types(it)))
            .or_else(|| all().find_map(|it| self.spoiling_alike(it)))
            .or_else(|| self.crashing_on(name))
    }

    /// A driver may crash without a word where the library within it names a function.
    fn crashing_on(&self, name: &Signature) -> Option<&Signature> {
        let is_nameless = name.is_of(FaultClass::Crash) && name.detail().contains(Signature::ON);
        let trigger = Trigger::in_signature(name).filter(|_| is_nameless)?;
        let is_same = |it: &&Form| {
            it.class == name.class()
                && it.signature != it.name
                && may_share_place(&it.signature, name)
                && it.trigger.as_ref() == Some(&trigger)
        };
        self.0.iter().find(is_same).map(|it| &it.name)
    }

    /// A pass that spoils a rare form crashes whichever later one trips over that, and what a
    /// translator makes of one is refused in many words.
    fn spoiling_alike(&self, signature: &Signature) -> Option<&Signature> {
        use FaultClass::{Crash, InvalidOutput, Rejection};
        let trigger = Trigger::in_signature(signature)?;
        let is_same = |it: &&Form| {
            let is_one_pass =
                signature.place().is_some() && it.signature.place() == signature.place();
            let may_be_one = match [it.class, signature.class()] {
                [Some(Crash | InvalidOutput), Some(Crash | InvalidOutput)] => is_one_pass,
                [Some(Rejection), Some(Rejection)] => may_share_place(&it.signature, signature),
                _ => false,
            };
            may_be_one && (it.trigger.as_ref()).is_some_and(|it| it.needs_the_same_form(&trigger))
        };
        self.0.iter().find(is_same).map(|it| &it.name)
    }

    fn akin_to(&self, name: &Signature) -> Option<&Signature> {
        let trigger = Trigger::in_signature(name)?;
        let is_akin = |it: &&Form| {
            let is_one_pass = name.place().is_some() && it.signature.place() == name.place();
            it.class == name.class()
                && Trigger::in_signature(&it.name).is_some()
                && may_share_place(&it.signature, name)
                && (it.trigger.as_ref()).is_some_and(|it| it.is_akin(&trigger, is_one_pass))
        };
        self.0.iter().find(is_akin).map(|it| &it.name)
    }

    /// A compiler or a validator that minds some mix of types has a message for each use of it.
    fn refusing_types(&self, alias: &Signature) -> Option<&Signature> {
        let trigger = Trigger::in_signature(alias)?;
        let is_same = |it: &&Form| {
            it.class == alias.class()
                && matches!(
                    it.class,
                    Some(FaultClass::Rejection | FaultClass::InvalidOutput)
                )
                && may_share_place(&it.signature, alias)
                && (it.trigger.as_ref()).is_some_and(|it| it.needs_the_same_types(&trigger))
        };
        self.0.iter().find(is_same).map(|it| &it.name)
    }

    /// Those by which a cause can be avoided.
    pub fn triggers_of(&self, name: &Signature) -> impl Iterator<Item = &Trigger> {
        let forms = self.0.iter().filter(move |it| it.name == *name);
        let triggers = forms.filter_map(|it| it.trigger.as_ref());
        triggers.filter(|it| it.is_avoidable())
    }
}
