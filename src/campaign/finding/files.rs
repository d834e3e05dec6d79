//! A finding as a folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::evidence::{Evidence, OF_REDUCED, OF_VARIANT};
use super::model::{ARTIFACT, Finding, REDUCED, VARIANT};
use super::record::{FORMAT, Record};
use super::trail::Trail;
use crate::consumer::description::StoredConsumer;
use crate::consumer::error::{Error, InFile};
use crate::interpret::InputSet;
use crate::ir::{bytes_from_words, words_from_bytes};
use crate::judge::{Case, Inputs, Known};
use crate::system::read::read_file;
use crate::system::text;

const RECORD: &str = "finding.json";
const REPORT: &str = "report.md";
const SCRIPT: &str = "reproduce.sh";

/// Whether [`Finding::write`] may write a file of this name. Any other is the user's.
pub fn is_own_file(name: &std::ffi::OsStr) -> bool {
    let own = [
        RECORD,
        VARIANT,
        REDUCED,
        ARTIFACT,
        REPORT,
        SCRIPT,
        Known::FILE,
    ];
    let evidence = [OF_VARIANT.all(), OF_REDUCED.all()];
    let mut own = own
        .iter()
        .chain(&Case::FILES)
        .chain(evidence.as_flattened());
    own.any(|it| name == *it) || name.to_str().is_some_and(Trail::is_file_name)
}

impl Finding {
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(RECORD).is_file()
    }

    /// The folders of the findings in or below a folder, by name. A campaign's examples of known
    /// signatures are listed only if their own folder is named.
    pub fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        if Self::is_in(folder) {
            return Ok(vec![folder.to_owned()]);
        }
        let mut found = Vec::new();
        for entry in folder.read_dir().in_file(folder)? {
            let entry = entry.in_file(folder)?;
            let name = entry.file_name();
            let is_left_out = name.as_encoded_bytes().starts_with(b".") || name == Known::EXAMPLES;
            // Only a link to a finding itself is followed, so that no cycle is.
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
            if !is_left_out && (is_folder || Self::is_in(&entry.path())) {
                found.extend(Self::list(&entry.path())?);
            }
        }
        found.sort();
        Ok(found)
    }

    /// Reads a folder that any release wrote. It starts no program.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(RECORD);
        let mut record: Record =
            serde_json::from_value(read_versioned(&path, FORMAT)?).in_file(&path)?;
        let module = |name| {
            let path = folder.join(name);
            words_from_bytes(&read_file(&path).in_file(&path)?).in_file(&path)
        };
        let optional = |name| folder.join(name).exists().then(|| module(name)).transpose();
        record.fault.output = optional(OF_VARIANT.output)?.unwrap_or_default();
        let path = folder.join(Inputs::FILE);
        let inputs = || Inputs::from_bytes(&read_file(&path).in_file(&path)?).in_file(&path);
        record.fault.inputs = path.exists().then(inputs).transpose()?;
        let reduced = optional(REDUCED)?;
        record.reduced_fault = record.reduced_fault.filter(|_| reduced.is_some());
        if let Some(fault) = &mut record.reduced_fault {
            fault.output = optional(OF_REDUCED.output)?.unwrap_or_default();
            let path = folder.join(OF_REDUCED.inputs);
            let text = read_file(&path).in_file(&path)?;
            fault.inputs = Some(Inputs::from_bytes(&text).in_file(&path)?);
        }
        record.trail.read_files(folder)?;
        if let Some(pipeline) = record.setup.description.pipeline() {
            let faults = [&mut record.fault].into_iter();
            (faults.chain(&mut record.reduced_fault)).for_each(|it| pipeline.restate(it));
        }
        let suspects = match record.format {
            1 => migrate(&mut record),
            _ if record.fault.seed.is_some() && record.fault.inputs.is_none() => {
                return Err("it is missing, and the seed alone does not tell the inputs")
                    .in_file(path);
            }
            _ => Vec::new(),
        };
        Ok(Self {
            suspects,
            case: Case::read(folder)?,
            variant: module(VARIANT)?,
            reduced,
            artifact: read_file(&folder.join(ARTIFACT)).unwrap_or_default(),
            record,
        })
    }

    /// Writes every file into a folder that exists.
    pub(crate) fn write(&self, folder: &Path) -> Result<(), Error> {
        self.case.write(folder)?;
        self.record.trail.write_files(folder)?;
        let mut record = self.record.clone();
        for fault in [&mut record.fault]
            .into_iter()
            .chain(&mut record.reduced_fault)
        {
            (fault.output, fault.inputs) = (Vec::new(), None);
        }
        let evidence = Evidence::of(self);
        let json = serde_json::to_string_pretty(&record).in_file(folder.join(RECORD))? + "\n";
        let files = [
            (VARIANT, Some(bytes_from_words(&self.variant))),
            (REDUCED, self.reduced.as_deref().map(bytes_from_words)),
            (
                ARTIFACT,
                record
                    .setup
                    .description
                    .fuzz_binary()
                    .map(|_| self.artifact.clone()),
            ),
            (
                Known::FILE,
                Some(Known::lines_for(&record.signature, &record.aliases).into()),
            ),
            (REPORT, Some(self.report().into())),
            (SCRIPT, self.script(&evidence)),
            (RECORD, Some(json.into())),
        ];
        files
            .into_iter()
            .chain(evidence.into_files())
            .chain(
                Evidence::of_reduced(self)
                    .into_iter()
                    .flat_map(Evidence::into_files),
            )
            .try_for_each(|(name, bytes)| {
                let path = folder.join(name);
                bytes
                    .map_or(Ok(()), |it| fs::write(&path, it))
                    .in_file(path)
            })
    }
}

/// Completes the inputs of a finding of format 1, whose file lacks its seed. For a device's crash or
/// hang there is no file, and this gives the three sets that were tried.
fn migrate(record: &mut Record) -> Vec<Inputs> {
    let fault = &mut *record.fault;
    if let Some(seed) = fault.seed {
        let listed = fault.inputs.take().map(|it| InputSet::clone(&it.0));
        fault.inputs = Some(Inputs::new(listed.unwrap_or_default().with_seed(seed)));
    }
    let is_of_device = record.setup.description.consumer == StoredConsumer::Vulkan;
    let seeds = (0..3).map(|it| record.inputs_seed.wrapping_add(it));
    let sets = seeds.map(|seed| Inputs::new(InputSet::default().with_seed(seed)));
    sets.filter(|_| is_of_device && fault.inputs.is_none())
        .collect()
}

/// Reads a JSON file whose `format` field is at most `newest`.
pub fn read_versioned(path: &Path, newest: u32) -> Result<serde_json::Value, Error> {
    let bytes = read_file(path).in_file(path)?;
    let value: serde_json::Value = serde_json::from_str(&text::decode(&bytes)).in_file(path)?;
    match value["format"].as_u64() {
        Some(format) if format > newest.into() => {
            Err("a later release of spirv-morph wrote it").in_file(path)
        }
        _ => Ok(value),
    }
}
