//! A finding: a folder that shows one fault by itself, and how a failure becomes one.

mod campaign;
mod difference;
mod evidence;
mod page;
pub mod reduce;
mod refine;
mod report;
mod script;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spirv_morph::{Case, Fault, Signature, bytes_from_words, words_from_bytes};

pub use self::campaign::{Campaign, CampaignOptions, short_hash};
pub use self::evidence::Evidence;
pub use self::script::shell_line;
use crate::error::{Error, InFile};
use crate::input::read;
use crate::subject::{Consumer, Subject};

const FORMAT: u32 = 1;
const RECORD: &str = "finding.json";
const VARIANT: &str = "variant.spv";
const REDUCED: &str = "reduced.spv";
const OUTPUT: &str = "output.spv";
const ARTIFACT: &str = "artifact";

#[derive(Clone)]
pub struct Finding {
    pub case: Case,
    pub variant: Vec<u32>,
    /// A smaller module with the same signature. It no longer means what the original does.
    pub reduced: Option<Vec<u32>>,
    pub record: Record,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub signature: Signature,
    pub standing: Standing,
    /// The length of the sequence that first showed it.
    pub steps_found: usize,
    /// The place of that sequence in its campaign.
    pub number: u64,
    pub tools: Vec<String>,
    pub fault: Fault,
    pub subject: Subject,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// It failed each time that it was run again.
    Confirmed,
    /// It did not.
    Flaky,
    /// It was saved as it was found, and has been neither run again nor shrunk.
    Unconfirmed,
}

impl Finding {
    pub fn new(subject: &Subject, case: Case, fault: Fault, number: u64, tools: &[String]) -> Self {
        let own = format!("spirv-morph {}", env!("CARGO_PKG_VERSION"));
        let tools = tools
            .iter()
            .chain(&fault.tools)
            .chain(&fault.device)
            .cloned();
        Self {
            variant: refine::replayed(&case),
            reduced: None,
            record: Record {
                format: FORMAT,
                signature: subject.signature(&fault, &case.sequence),
                standing: Standing::Unconfirmed,
                steps_found: case.sequence.len(),
                number,
                tools: tools.chain([own]).collect(),
                fault,
                subject: subject.clone(),
            },
            case,
        }
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(RECORD).is_file()
    }

    /// The folders of the findings in or below a folder, by name.
    pub fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        if Self::is_in(folder) {
            return Ok(vec![folder.to_owned()]);
        }
        let mut found = Vec::new();
        for entry in folder.read_dir().in_file(folder)? {
            let entry = entry.in_file(folder)?;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            // Only a link to a finding itself is followed, so that no cycle is.
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
            if !is_hidden && (is_folder || Self::is_in(&entry.path())) {
                found.extend(Self::list(&entry.path())?);
            }
        }
        found.sort();
        Ok(found)
    }

    pub fn read(folder: &Path) -> Result<Self, Error> {
        let mut record: Record = read_versioned(&folder.join(RECORD), FORMAT)?;
        let module = |name| {
            let path = folder.join(name);
            words_from_bytes(&read(&path)?).in_file(&path)
        };
        let optional = |name| folder.join(name).exists().then(|| module(name)).transpose();
        record.fault.output = optional(OUTPUT)?.unwrap_or_default();
        if let Consumer::Target(target) = &mut record.subject.consumer {
            target.artifact = read(&folder.join(ARTIFACT)).unwrap_or_default();
        }
        Ok(Self {
            case: Case::read(folder)?,
            variant: module(VARIANT)?,
            reduced: optional(REDUCED)?,
            record,
        })
    }

    /// Writes every file into a folder that exists.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        self.case.write(folder)?;
        let mut record = self.record.clone();
        let output = std::mem::take(&mut record.fault.output);
        let evidence = Evidence::of(self);
        let mut files = vec![
            (VARIANT, bytes_from_words(&self.variant)),
            (
                "signature.txt",
                format!("{}\n", record.signature).into_bytes(),
            ),
            ("report.md", self.report(&evidence).into_bytes()),
        ];
        files.extend(
            self.reduced
                .as_ref()
                .map(|it| (REDUCED, bytes_from_words(it))),
        );
        files.extend((!output.is_empty()).then(|| (OUTPUT, bytes_from_words(&output))));
        files.extend(self.script(&evidence).map(|it| ("reproduce.sh", it)));
        files.extend(evidence.into_files());
        if let Consumer::Target(target) = &record.subject.consumer {
            files.push((ARTIFACT, target.artifact.clone()));
        }
        let record = serde_json::to_string_pretty(&record).in_file(folder.join(RECORD))?;
        files.push((RECORD, (record + "\n").into_bytes()));
        files.into_iter().try_for_each(|(name, bytes)| {
            let path = folder.join(name);
            fs::write(&path, bytes).in_file(path)
        })
    }
}

/// Reads a JSON file whose `format` field is at most `newest`.
fn read_versioned<T: serde::de::DeserializeOwned>(path: &Path, newest: u32) -> Result<T, Error> {
    let text = String::from_utf8(read(path)?).in_file(path)?;
    let value: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).in_file(path)?;
    if value["format"]
        .as_u64()
        .is_some_and(|it| it > newest.into())
    {
        return Err("a later release of spirv-morph wrote it").in_file(path);
    }
    serde_json::from_value(value).in_file(path)
}
