//! The signatures that a run should go on past.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::signature::Signature;
use crate::system::read::read_file;
use crate::system::text;

/// A set of signatures of faults that are already known.
///
/// ```
/// use spirv_morph::{FaultClass, Known, Signature};
///
/// let known = Known::from_text("# Reported.\ncrash: src/lower.rs:88\n");
/// assert!(known.contains(&Signature::new(FaultClass::Crash, "src/lower.rs:88")));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Known(Entries);

/// Each with the other signatures that its cause goes by.
type Entries = BTreeMap<Signature, Vec<Signature>>;

/// Why a list of known signatures could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct KnownError {
    path: PathBuf,
    cause: io::Error,
}

impl Known {
    /// The file in which a finding keeps its signature.
    pub(crate) const FILE: &str = "signature.txt";
    /// The file in which a campaign keeps its state.
    pub(crate) const CAMPAIGN: &str = "campaign.json";
    /// Starts the name of a failure that a campaign has yet to confirm and shrink.
    pub(crate) const PENDING: &str = "pending-";
    /// The folder in which a campaign keeps an example of what each known signature matched.
    pub(crate) const EXAMPLES: &str = "known-examples";
    /// Starts a line that gives another signature of the cause above it.
    const ALSO: &str = "also ";
    /// How deep findings are looked for.
    const MAX_DEPTH: usize = 4;

    /// A signature on each line. Blank lines and those that start with `#` are left out. One
    /// that starts with `also` gives another signature of the cause above it.
    pub fn from_text(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{FEFF}').split(['\r', '\n']);
        let lines = lines
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let (mut entries, mut last) = (Entries::new(), None);
        for line in lines {
            let signature = Signature::from_line(line.strip_prefix(Self::ALSO).unwrap_or(line));
            match last.clone().filter(|_| line.starts_with(Self::ALSO)) {
                Some(name) => entries.entry(name).or_default().push(signature),
                None => drop(entries.entry(last.insert(signature).clone()).or_default()),
            }
        }
        Self(entries)
    }

    /// The lines that [`Self::from_text`] reads as one cause.
    pub(crate) fn lines_for(name: &Signature, aliases: &[Signature]) -> String {
        let aliases = aliases.iter().map(|it| format!("{}{it}\n", Self::ALSO));
        format!("{name}\n") + &String::from_iter(aliases)
    }

    /// What [`Self::from_text`] reads as this list.
    pub(crate) fn to_text(&self) -> String {
        String::from_iter(self.0.iter().map(|it| Self::lines_for(it.0, it.1)))
    }

    pub(crate) fn aliases_of(&self, name: &Signature) -> &[Signature] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn retain(&mut self, keeps: impl Fn(&Signature, &[Signature]) -> bool) {
        self.0.retain(|name, aliases| keeps(name, aliases));
    }

    /// Adds the entries of another list.
    pub fn add(&mut self, other: Self) {
        for (name, aliases) in other.0 {
            let own = self.0.entry(name).or_default();
            for alias in aliases {
                own.extend((!own.contains(&alias)).then_some(alias));
            }
        }
    }

    /// Reads a file as [`Self::from_text`] does, or the signatures of all findings in a folder.
    /// What a campaign holds as pending, as fixed or as an example of a known signature is left out.
    pub fn load(path: &Path) -> Result<Self, KnownError> {
        Self::gather(path, Self::MAX_DEPTH)
    }

    fn gather(path: &Path, depth: usize) -> Result<Self, KnownError> {
        let blame = |cause| KnownError {
            path: path.to_owned(),
            cause,
        };
        if !path.is_dir() {
            return Ok(Self::from_text(&text::decode(
                &read_file(path).map_err(blame)?,
            )));
        }
        if path.join(Self::FILE).exists() {
            return Self::gather(&path.join(Self::FILE), 0);
        }
        let entries: io::Result<Vec<_>> = path.read_dir().and_then(Iterator::collect);
        let (mut entries, mut known) = (entries.map_err(blame)?, Self::default());
        entries.sort_by_key(|it| it.file_name());
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let is_left_out =
                name.starts_with('.') || Self::is_pending(&name) || name == Self::EXAMPLES;
            if depth > 0 && !is_left_out && entry.path().is_dir() {
                known.add(Self::gather(&entry.path(), depth - 1)?);
            }
        }
        let fixed = Self::fixed_in(path);
        known.0.retain(|it, _| !fixed.contains(it));
        Ok(known)
    }

    /// If one of these comes back, that is news.
    fn fixed_in(campaign: &Path) -> BTreeSet<Signature> {
        #[derive(Default, serde::Deserialize)]
        struct State {
            fixed: BTreeSet<Signature>,
        }
        let bytes = read_file(&campaign.join(Self::CAMPAIGN)).unwrap_or_default();
        serde_json::from_str::<State>(&text::decode(&bytes))
            .unwrap_or_default()
            .fixed
    }

    /// `pending-7`, or `pending-7-2` if that was taken. Any other name is the user's.
    pub(crate) fn is_pending(folder_name: &str) -> bool {
        let numbers = folder_name.strip_prefix(Self::PENDING);
        numbers.is_some_and(|it| it.splitn(2, '-').all(|it| it.parse::<u64>().is_ok()))
    }

    /// Whether the signature is listed.
    pub fn contains(&self, signature: &Signature) -> bool {
        self.0.contains_key(signature)
    }

    /// The signatures, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Signature> {
        self.0.keys()
    }
}

impl FromIterator<Signature> for Known {
    fn from_iter<I: IntoIterator<Item = Signature>>(signatures: I) -> Self {
        Self(signatures.into_iter().map(|it| (it, Vec::new())).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::judge::FaultClass;

    #[test]
    fn a_typed_list_and_a_folder_of_findings_read_the_same() {
        let typed = Known::from_text("\u{FEFF}# ours\r\n\r\n  crash:  src/a.rs:1 \r\nhang: in x");
        assert!(typed.contains(&Signature::new(FaultClass::Crash, "src/a.rs:1")));
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("a/b", "crash: src/a.rs:1\n"),
            ("c", "hang: in x"),
            (".d", "x"),
            ("pending-3", "x"),
            ("known-examples/e", "x"),
        ] {
            fs::create_dir_all(folder.path().join(name)).unwrap();
            fs::write(folder.path().join(name).join(Known::FILE), text).unwrap();
        }
        assert_eq!(Known::load(folder.path()).unwrap(), typed);
        let missing = Known::load(&folder.path().join("gone")).unwrap_err();
        assert!(missing.to_string().contains("gone: "));
    }
}
