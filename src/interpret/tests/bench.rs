//! A device that the test plays.

use super::shaders::Source;
use super::*;
use crate::interpret::device::{Dispatch, Key, NotDispatchable, Results, Rig};

/// That of the buffer of [`Source::compute`].
pub const DATA: Key = Key { set: 0, binding: 1 };

pub struct Sent {
    pub run: EntryRun,
    pub rig: Rig,
    pub dispatch: Dispatch,
}

impl Sent {
    pub fn new(module: &Module, run: &EntryRun) -> Result<Self, NotDispatchable> {
        let rig = Rig::new(&Program::of_copy(module), run)?;
        let (run, dispatch) = (run.clone(), rig.load(run)?);
        Ok(Self { run, rig, dispatch })
    }

    /// What a device gives that does nothing.
    pub fn untouched(&self) -> Results {
        Results {
            contents: self.dispatch.contents.clone(),
            ..Results::default()
        }
    }

    /// What it gives if it fills the buffer with a word.
    pub fn filled(&self, word: u32) -> Results {
        let mut results = self.untouched();
        results.contents.get_mut(&DATA).unwrap()[0].bytes = word.to_le_bytes().repeat(4);
        results
    }

    /// On a device that fills the buffer with a word, and gives this census if it is asked for one.
    pub fn verdict_with_census(self, word: u32, census: [u32; 3]) -> Verdict {
        let (run, rig) = (self.run, self.rig.with_census());
        let dispatch = rig.load(&run).unwrap();
        let sent = Self { run, rig, dispatch };
        let mut results = sent.filled(word);
        if let Some(record) = results
            .contents
            .get_mut(&Key { set: 0, binding: 0 })
            .filter(|it| it[0].bytes.len() == 12)
        {
            record[0].bytes = census.map(u32::to_le_bytes).concat();
        }
        sent.verdict_on(results)
    }

    pub fn verdict_on(&self, results: Results) -> Verdict {
        self.rig
            .judge(&self.run, &self.dispatch, &self.rig.outcome(results))
    }
}

impl Source {
    pub fn sent_as(&self, run: &EntryRun) -> Sent {
        Sent::new(&self.module(), run).unwrap()
    }

    /// For a device with subgroups of 8.
    pub fn sent_on(&self, inputs: &Inputs) -> Result<Sent, NotDispatchable> {
        let baseline = Baseline::new(&self.module(), inputs, Mode::Exact).for_device(Some(8), true);
        Sent::new(&self.module(), &baseline.entry_runs()[0])
    }

    pub fn sent(&self) -> Sent {
        self.sent_on(&Inputs::default()).unwrap()
    }

    /// On the inputs that a file spells out.
    pub fn sent_with(&self, file: &str) -> Sent {
        let chooser = Chooser::new(
            Program::of_copy(&self.module()),
            Vec::new(),
            Mode::Refinement,
        );
        let baseline = chooser
            .take(&InputSet::parse(file).unwrap())
            .for_device(Some(8), true);
        self.sent_as(&baseline.entry_runs()[0])
    }
}
