//! The output folder of `hunt` and `triage`: the best finding of each signature, and the counts.
//!
//! A failure is first saved as it was found, in a `pending-` folder, and leaves that only once its
//! shrunk form is in place. Every folder appears whole, by a rename. So a kill loses nothing.

mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use spirv_morph::{FaultClass, Known, Signature};

use super::{Finding, Standing, page, read_versioned, shell_line};
use crate::error::{Error, InFile};
use crate::output::write_files;
use crate::subject::{Consumer, Subject};

const FORMAT: u32 = 1;
const STATE: &str = "campaign.json";
const PENDING: &str = "pending-";
const STAGING: &str = ".staging-";

/// A finding with no more steps is not replaced, which would mean reducing a module again.
const SHORT_ENOUGH: usize = 6;

/// Of two findings with one signature, the lower is kept.
type Rank = (Standing, usize, u64);

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    format: u32,
    title: String,
    pub seed: Option<u64>,
    /// How many variants of that seed have been judged.
    pub position: u64,
    /// How many variants or artifacts have been judged in all. It numbers the findings.
    pub tried: u64,
    pub accepted: u64,
    pub unsupported: u64,
    counts: BTreeMap<Signature, u64>,
    /// Each original that was left out, with the reason.
    pub dropped: Vec<(String, String)>,
    /// A hash of each artifact that has been triaged.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub artifacts: BTreeSet<String>,
}

struct Kept {
    folder: String,
    finding: Finding,
    details: String,
}

#[derive(clap::Args)]
pub struct CampaignOptions {
    /// Where findings go. A campaign that is there already is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Signatures to go on past: a file with one on each line, or a folder of findings. May be
    /// repeated
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Only shrink the sequence, even if spirv-reduce is installed
    #[arg(long)]
    no_reduce: bool,
}

pub struct Campaign {
    folder: PathBuf,
    known: Known,
    reduces: bool,
    state: Mutex<State>,
    kept: Mutex<BTreeMap<Signature, Kept>>,
    _lock: File,
}

impl Finding {
    fn rank(&self) -> Rank {
        (
            self.record.standing,
            self.case.sequence.len().max(SHORT_ENOUGH),
            self.record.number,
        )
    }
}

/// FNV-1a, which no release may change: it names folders.
pub fn short_hash(bytes: &[u8]) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    format!("{:016x}", bytes.iter().fold(0xCBF2_9CE4_8422_2325, step))
}

fn folder_name(signature: &Signature) -> String {
    const MOST_WORDS: usize = 7;
    let text = signature.to_string();
    let words = text
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| (1..24).contains(&it.len()));
    let words = Vec::from_iter(words.take(MOST_WORDS))
        .join("-")
        .to_lowercase();
    format!("{words}-{}", &short_hash(text.as_bytes())[..8])
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Campaign {
    /// How many failures with one signature are shrunk, in search of the shortest.
    const TRIES_PER_SIGNATURE: u64 = 3;

    /// Opens or makes the folder. Also gives the findings that an earlier run left pending.
    pub fn open(
        options: &CampaignOptions,
        subject: &Subject,
    ) -> Result<(Self, Vec<Finding>), Error> {
        let folder = &options.out;
        let lists: Vec<Known> = options
            .known
            .iter()
            .map(|it| Known::load(it))
            .collect::<Result<_, _>>()?;
        let title = match &subject.consumer {
            Consumer::Command(pipeline) => shell_line(pipeline.words()),
            Consumer::Vulkan => "--device vulkan".to_owned(),
            Consumer::Target(target) => {
                shell_line(&[target.binary.file_name().unwrap_or_default()])
            }
        };
        fs::create_dir_all(folder).in_file(folder)?;
        let lock = File::open(folder).in_file(folder)?;
        #[cfg(unix)]
        if rustix::fs::flock(&lock, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            return Err("another campaign is running there").in_file(folder);
        }
        let mut state = match folder.join(STATE) {
            path if path.exists() => read_versioned(&path, FORMAT)?,
            _ if folder.join("index.html").exists() => {
                return Err("it holds an index.html of something else; choose another --out")
                    .in_file(folder);
            }
            _ => State::default(),
        };
        if state.tried > 0 && state.title != title {
            return Err(format!(
                "it holds a campaign against `{}`; choose another --out",
                state.title
            ))
            .in_file(folder);
        }
        (state.format, state.title) = (FORMAT, title);

        let (mut kept, mut pending) = (BTreeMap::new(), Vec::new());
        for entry in folder.read_dir().in_file(folder)? {
            let path = entry.in_file(folder)?.path();
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if name.starts_with(STAGING) {
                fs::remove_dir_all(&path).in_file(&path)?;
            } else if name.starts_with(PENDING) && Finding::is_in(&path) {
                pending.push(Finding::read(&path)?);
            } else if Finding::is_in(&path) {
                let finding = Finding::read(&path)?;
                kept.insert(finding.record.signature.clone(), Kept::new(name, finding));
            }
        }
        pending.sort_by_key(|finding| finding.record.number);
        let campaign = Self {
            folder: folder.to_owned(),
            known: lists.iter().flat_map(Known::iter).cloned().collect(),
            reduces: !options.no_reduce,
            state: Mutex::new(state),
            kept: Mutex::new(kept),
            _lock: lock,
        };
        campaign.save()?;
        Ok((campaign, pending))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn save(&self) -> Result<(), Error> {
        let (state, path) = (self.state(), self.folder.join(STATE));
        let text = serde_json::to_string_pretty(&*state).in_file(&path)?;
        write_files([(path, (text + "\n").into_bytes())])
    }

    /// Counts a failure. If it is worth shrinking, saves it as pending and says so: then
    /// [`Self::settle`] is due.
    pub fn note(&self, finding: &Finding) -> Result<bool, Error> {
        let record = &finding.record;
        if !record.subject.goes_by_kinds(&record.fault) {
            let is_slow = matches!(
                record.fault.class,
                FaultClass::Hang | FaultClass::OutOfMemory
            );
            let tries = if is_slow {
                1
            } else {
                Self::TRIES_PER_SIGNATURE
            };
            let count = self.count(&record.signature);
            if count > tries && self.has(&record.signature)
                || self.known.contains(&record.signature)
            {
                return Ok(false);
            }
        }
        self.place(finding, &format!("{PENDING}{}", record.number))?;
        Ok(true)
    }

    /// Whether a finding with the signature is kept or pending. The user may have deleted it.
    fn has(&self, signature: &Signature) -> bool {
        let is_pending = || {
            let entries = self.folder.read_dir().into_iter().flatten().flatten();
            let mut pending =
                entries.filter(|it| it.file_name().to_string_lossy().starts_with(PENDING));
            pending.any(|it| Known::load(&it.path()).is_ok_and(|it| it.contains(signature)))
        };
        let is_kept = || locked(&self.kept).contains_key(signature);
        // It may pass from pending to kept while we look.
        is_kept() || is_pending() || is_kept()
    }

    fn count(&self, signature: &Signature) -> u64 {
        let mut state = self.state();
        let count = state.counts.entry(signature.clone()).or_default();
        *count += 1;
        *count
    }

    /// Confirms, shrinks and reduces a pending finding, and keeps it if it is the best of its
    /// signature. Gives the signature, and the folder if the signature is new.
    pub fn settle(&self, mut finding: Finding) -> Result<(Signature, Option<PathBuf>), Error> {
        finding.refine()?;
        let (signature, number) = (finding.record.signature.clone(), finding.record.number);
        let is_counted = !finding.record.subject.goes_by_kinds(&finding.record.fault);
        let rank = finding.rank();
        let is_best = |kept: &BTreeMap<Signature, Kept>| {
            !self.known.contains(&signature)
                && kept
                    .get(&signature)
                    .is_none_or(|it| rank < it.finding.rank())
        };
        let mut new = None;
        if is_best(&locked(&self.kept)) {
            if self.reduces {
                finding.reduce()?;
            }
            let mut kept = locked(&self.kept);
            if is_best(&kept) {
                let name = kept
                    .get(&signature)
                    .map_or_else(|| folder_name(&signature), |it| it.folder.clone());
                self.place(&finding, &name)?;
                let path = self.folder.join(&name);
                new = kept
                    .insert(signature.clone(), Kept::new(name, finding))
                    .is_none()
                    .then_some(path);
            }
        }
        self.discard(&format!("{PENDING}{number}"))?;
        if !is_counted {
            self.count(&signature);
        }
        self.save()?;
        if new.is_some() {
            self.write_page()?;
        }
        Ok((signature, new))
    }

    fn staging(&self) -> Result<tempfile::TempDir, Error> {
        tempfile::Builder::new()
            .prefix(STAGING)
            .tempdir_in(&self.folder)
            .in_file(&self.folder)
    }

    fn place(&self, finding: &Finding, name: &str) -> Result<(), Error> {
        let (staging, path) = (self.staging()?, self.folder.join(name));
        let whole = staging.path().join("finding");
        fs::create_dir(&whole).in_file(&self.folder)?;
        finding.write(&whole)?;
        self.discard(name)?;
        fs::rename(whole, &path).in_file(&path)
    }

    /// Moves a folder out of sight before it is taken apart.
    fn discard(&self, name: &str) -> Result<(), Error> {
        let path = self.folder.join(name);
        if path.exists() {
            fs::rename(&path, self.staging()?.path().join("finding")).in_file(&path)?;
        }
        Ok(())
    }
}

impl Kept {
    fn new(folder: String, finding: Finding) -> Self {
        Self {
            folder,
            details: page::details(&finding),
            finding,
        }
    }
}
