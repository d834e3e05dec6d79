//! Cases in and out of a fuzz binary, which alone knows what its inputs mean.
//!
//! The export is kept current ahead of all that might crash or hang.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io};

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::give_up::give_up;
use crate::judge::exchange::{
    Basis, COMPARED_FILE, EXPORT, FAULT_FILE, HANDOVER_FILE, Handover, IMPORT, KNOWN_FILE,
    UNSUPPORTED_FILE,
};
use crate::judge::{Case, Fault, Known};
use crate::module::wire::Step;
use crate::module::{Sequence, Shader};
use crate::system::jobs::locked;

/// Starts the settings that are this crate's, and not the target's: `spirv-morph:NAME=JSON`.
const OWN: &str = "spirv-morph:";

pub struct Exchange {
    imported: Option<Case>,
    folder: Option<PathBuf>,
    exported: Mutex<Option<Case>>,
}

impl Exchange {
    pub(super) fn new(imported: Option<Case>, folder: Option<PathBuf>) -> Self {
        Self {
            imported,
            folder,
            exported: Mutex::default(),
        }
    }

    pub fn imported(&self) -> Option<&Case> {
        self.imported.as_ref()
    }

    /// Whether a case is being made from an input's bytes.
    pub fn is_recording(&self) -> bool {
        self.folder.is_some() && self.imported.is_none()
    }

    /// Starts on the next input.
    pub(super) fn begin(&self, name: &str, original: &Shader) {
        let Some(folder) = &self.folder else { return };
        let told = [FAULT_FILE, HANDOVER_FILE, COMPARED_FILE, UNSUPPORTED_FILE];
        for path in told.map(|it| folder.join(it)) {
            if let Err(error) = fs::remove_file(&path)
                && error.kind() != io::ErrorKind::NotFound
            {
                give_up(format_args!("{EXPORT}: {}: {error}", path.display()));
            }
        }
        let unchanged = || Case::new(name, original.clone(), Sequence::default());
        self.export(|case| *case = Some(self.imported.clone().unwrap_or_else(unchanged)));
    }

    fn export(&self, change: impl FnOnce(&mut Option<Case>)) {
        let mut case = locked(&self.exported);
        change(&mut case);
        if let (Some(case), Some(folder)) = (&*case, &self.folder)
            && let Err(error) = case.write(folder)
        {
            give_up(format_args!("{EXPORT}: {error}"));
        }
    }

    fn record(&self, change: impl FnOnce(&mut Case)) {
        if self.is_recording() {
            self.export(|case| case.as_mut().map_or((), change));
        }
    }

    /// Records the steps so far, and a setting that tells what comes after them, if anything does.
    pub(super) fn record_steps(&self, steps: &[Step], name: &str, next: Option<impl Serialize>) {
        self.record(|case| {
            case.sequence = Sequence::new(steps.to_vec());
            set(case, name, next);
        });
    }

    pub(super) fn record_first_seed(&self, seed: u64) {
        self.record(|case| case.original.trials.first_seed = seed);
    }

    pub fn record_setting(&self, name: &str, value: &impl Serialize) {
        self.record(|case| set(case, name, Some(value)));
    }

    pub fn imported_setting<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (settings, prefix) = (&self.imported()?.settings, format!("{OWN}{name}="));
        let json = settings.iter().find_map(|it| it.strip_prefix(&prefix))?;
        serde_json::from_str(json)
            .unwrap_or_else(|error| give_up(format_args!("{IMPORT}: {prefix}{json}: {error}")))
    }

    pub(super) fn settings(&self, drawn: Vec<String>) -> Vec<String> {
        if let Some(case) = self.imported() {
            let theirs = case.settings.iter().filter(|it| !it.starts_with(OWN));
            return theirs.cloned().collect();
        }
        self.record(|case| case.settings.clone_from(&drawn));
        drawn
    }

    pub(super) fn export_compared(&self, basis: Basis) {
        self.export_text(COMPARED_FILE, basis.word());
    }

    pub(super) fn export_unsupported(&self, why: &str) {
        self.export_text(UNSUPPORTED_FILE, why);
    }

    pub(super) fn export_known(&self, known: &Known) {
        self.export_text(KNOWN_FILE, &known.to_text());
    }

    fn export_text(&self, file: &str, text: &str) {
        if let Some(path) = self.folder.as_ref().map(|it| it.join(file))
            && let Err(error) = fs::write(&path, text)
        {
            give_up(format_args!("{EXPORT}: {}: {error}", path.display()));
        }
    }

    pub(super) fn export_fault(&self, fault: &Fault) {
        self.export_json(FAULT_FILE, fault);
    }

    pub(super) fn export_handover(&self, handover: &Handover) {
        self.export_json(HANDOVER_FILE, handover);
    }

    /// A failure to write it is only reported, as it must not hide the fault.
    fn export_json(&self, file: &str, value: &impl Serialize) {
        let Some(folder) = &self.folder else { return };
        let path = folder.join(file);
        let json = serde_json::to_vec_pretty(value).map_err(io::Error::from);
        if let Err(error) = json.and_then(|json| fs::write(&path, json)) {
            eprintln!("spirv-morph: error: {EXPORT}: {}: {error}", path.display());
        }
    }
}

fn set(case: &mut Case, name: &str, value: Option<impl Serialize>) {
    let prefix = format!("{OWN}{name}=");
    case.settings.retain(|it| !it.starts_with(&prefix));
    let json = value.and_then(|it| serde_json::to_string(&it).ok());
    case.settings.extend(json.map(|json| prefix + &json));
}

/// A step within a setting. There it is safe from a replay, which would drop it or crash on it.
#[derive(Clone, Debug)]
pub struct StoredStep(pub Step);

impl Serialize for StoredStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = Sequence::new(vec![self.0.clone()]).to_json();
        let json: serde_json::Value =
            serde_json::from_str(&json).map_err(serde::ser::Error::custom)?;
        json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StoredStep {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::Value::deserialize(deserializer)?.to_string();
        let sequence = Sequence::from_bytes(json.as_bytes()).map_err(Error::custom)?;
        match sequence.steps() {
            [step] => Ok(Self(step.clone())),
            _ => Err(Error::custom("expected one step")),
        }
    }
}
