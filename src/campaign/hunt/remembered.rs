//! The originals that showed no fault, which the same build need not be given again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::campaign::finding::record::Setup;
use crate::campaign::ledger::Ledger;
use crate::campaign::tally::Entry;
use crate::consumer::error::{Error, InFile};
use crate::ir::bytes_from_words;
use crate::module::Shader;
use crate::system::hash::stable_hash;
use crate::system::read::read_file;

/// It only saves time, so it may be lost or unreadable.
const FILE: &str = ".spirv-morph-originals.json";

/// How an original ended, and if no variant can be made of it, why.
pub type End = (Entry, Option<String>);

#[derive(Serialize, Deserialize)]
pub struct Remembered {
    /// A hash of all but the original that decides its end. None if builds cannot be told apart.
    setting: Option<String>,
    ends: BTreeMap<String, End>,
}

impl Remembered {
    /// What an earlier run noted under the same build and conditions.
    pub fn load(ledger: &Ledger) -> Self {
        let identity = ledger
            .state()
            .consumer
            .clone()
            .filter(|it| *it != Default::default());
        let setting = identity.and_then(|identity| {
            let all = (
                identity,
                Setup::of(ledger.subject),
                env!("CARGO_PKG_VERSION"),
            );
            Some(stable_hash(&serde_json::to_vec(&all).ok()?))
        });
        let bytes = read_file(&ledger.campaign.folder.join(FILE)).unwrap_or_default();
        let stored = serde_json::from_slice::<Self>(&bytes).ok();
        let stored = stored.filter(|it| {
            setting.is_some() && it.setting == setting && !ledger.has_a_changed_finding()
        });
        Self {
            setting,
            ends: stored.map(|it| it.ends).unwrap_or_default(),
        }
    }

    pub fn end_of(&self, original: &Shader) -> Option<End> {
        self.ends.get(&key(original)).cloned()
    }

    pub fn note(&mut self, original: &Shader, end: &End) {
        self.ends.insert(key(original), end.clone());
    }

    pub fn save(&self, ledger: &Ledger) -> Result<(), Error> {
        match self.setting {
            Some(_) => ledger.write(FILE, &serde_json::to_string(self).in_file(FILE)?),
            None => Ok(()),
        }
    }
}

fn key(original: &Shader) -> String {
    let mut bytes = bytes_from_words(&original.to_words());
    bytes.extend(original.facts().to_json().as_bytes());
    bytes.extend(original.environment().name().as_bytes());
    stable_hash(&bytes)
}
