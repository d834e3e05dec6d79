//! The best sequence so far, and trying a candidate against it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Judgement, ShrinkError, ShrinkTest, Shrinker, Shrunk};
use crate::wire::Step;
use crate::{Outcome, Replay, Replayer, Sequence, Shader, ValidationError, Variant};

pub enum Halt {
    Stopped,
    Invalid(ValidationError),
}

pub struct Search<'a> {
    judge: Judge<'a>,
    best: Replay,
    improvements: usize,
}

struct Judge<'a> {
    options: &'a Shrinker,
    shader: &'a Shader,
    test: &'a mut dyn ShrinkTest,
    /// By the length and hash of each module that the test has seen.
    verdicts: HashMap<(usize, u64), bool>,
}

impl Judge<'_> {
    /// The replay, if the test finds it interesting.
    fn accept(&mut self, sequence: &Sequence, strict: bool) -> Result<Option<Replay>, Halt> {
        let replayer = Replayer::new().strict(strict);
        let mut replay = replayer.replay(self.shader, sequence);
        if let Some(validator) = &self.options.validator
            && !self.verdicts.contains_key(&fingerprint(&replay.variant))
        {
            replay = replayer
                .validated(replay, self.shader, sequence, validator)
                .map_err(Halt::Invalid)?;
        }
        let is_interesting = self.is_interesting(&replay.variant)?;
        if is_interesting {
            self.test.improved(&replay.variant);
        }
        Ok(is_interesting.then_some(replay))
    }

    fn is_interesting(&mut self, variant: &Variant) -> Result<bool, Halt> {
        let key = fingerprint(variant);
        if let Some(&verdict) = self.verdicts.get(&key) {
            return Ok(verdict);
        }
        if self
            .options
            .max_tests
            .is_some_and(|most| self.verdicts.len() > most)
        {
            return Err(Halt::Stopped);
        }
        let verdict = match self.test.judge(variant.words()) {
            Judgement::Interesting => true,
            Judgement::Uninteresting => false,
            Judgement::Stop => return Err(Halt::Stopped),
        };
        self.verdicts.insert(key, verdict);
        Ok(verdict)
    }
}

fn fingerprint(variant: &Variant) -> (usize, u64) {
    let mut hasher = DefaultHasher::new();
    variant.words().hash(&mut hasher);
    (variant.words().len(), hasher.finish())
}

impl<'a> Search<'a> {
    pub fn start(
        options: &'a Shrinker,
        shader: &'a Shader,
        sequence: &Sequence,
        test: &'a mut dyn ShrinkTest,
    ) -> Result<Self, ShrinkError> {
        let mut judge = Judge {
            options,
            shader,
            test,
            verdicts: HashMap::new(),
        };
        match judge.accept(sequence, false) {
            Ok(Some(best)) => Ok(Self {
                judge,
                best,
                improvements: 0,
            }),
            Ok(None) => Err(ShrinkError::NotInteresting),
            Err(Halt::Stopped) => Err(ShrinkError::Stopped),
            Err(Halt::Invalid(error)) => Err(ShrinkError::Invalid(error)),
        }
    }

    pub fn shader(&self) -> &'a Shader {
        self.judge.shader
    }

    /// Every one of them applies, and needs no overflow id.
    pub fn steps(&self) -> &[Step] {
        self.best.variant.sequence().steps()
    }

    pub fn improvements(&self) -> usize {
        self.improvements
    }

    /// Tries a sequence that is smaller than the best, and tells whether it took its place.
    pub fn offer(&mut self, steps: Vec<Step>) -> Result<bool, Halt> {
        let strict = self
            .best
            .notes
            .iter()
            .all(|note| note.outcome != Outcome::RiskTaken);
        let Some(better) = self.judge.accept(&Sequence::new(steps), strict)? else {
            return Ok(false);
        };
        self.best = better;
        self.improvements += 1;
        Ok(true)
    }

    pub fn finish(self, is_minimal: bool) -> Shrunk {
        Shrunk {
            variant: self.best.variant,
            is_minimal,
            tests: self.judge.verdicts.len(),
        }
    }
}
