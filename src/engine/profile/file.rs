//! Reading a profile's TOML.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use rustc_hash::FxHashSet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Item;
use super::rules::{Rules, Selection};
use crate::ir::Capability;
use crate::module::Kind;
use crate::system::text::{line_at, snake_case};

/// Why a profile could not be read.
#[derive(Debug)]
pub struct ProfileError {
    path: Option<PathBuf>,
    line: Option<usize>,
    problem: String,
}

impl ProfileError {
    pub(super) fn in_file(self, path: &Path) -> Self {
        let path = Some(path.to_owned());
        Self { path, ..self }
    }
}

impl From<io::Error> for ProfileError {
    fn from(error: io::Error) -> Self {
        Self {
            path: None,
            line: None,
            problem: error.to_string(),
        }
    }
}

impl fmt::Display for ProfileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for ProfileError {}

/// A problem, and the offset in the text at which it lies.
type Mistake = (usize, String);
type Value<'t> = Spanned<DeValue<'t>>;

/// `others` are keys that the text may have for another reader.
pub(super) fn parse(text: &str, others: &[&str]) -> Result<Rules, ProfileError> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    rules(&text, others).map_err(|(offset, problem)| ProfileError {
        path: None,
        line: Some(line_at(&text, offset)),
        problem,
    })
}

fn rules(text: &str, others: &[&str]) -> Result<Rules, Mistake> {
    const KEYS: [&str; 6] = [
        "kinds",
        "opcodes",
        "capabilities",
        "features",
        "newest_spirv",
        "unsupported_messages",
    ];
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        (offset, error.message().to_owned())
    })?;
    let mut rules = Rules::default();
    for (key, value) in table.get_ref() {
        match snake_case(key.get_ref()).as_str() {
            "kinds" => rules.kinds = selection(value, "kind or family", kinds(), snake_case)?,
            "opcodes" => rules.opcodes = selection(value, "opcode", Item::opcodes(), without_op)?,
            "capabilities" => {
                rules.capabilities =
                    selection(value, "capability", Item::capabilities(), unaliased)?
            }
            "features" => {
                rules.features = selection(value, "feature", Item::features(), snake_case)?
            }
            "newest_spirv" => rules.newest_minor = Some(minor_version(value)?),
            "unsupported_messages" => rules.unsupported_messages = patterns(value)?,
            _ if others.contains(&&**key.get_ref()) => {}
            other => {
                let keys = KEYS.iter().chain(others).copied();
                return Err((key.span().start, unknown("key", key.get_ref(), other, keys)));
            }
        }
    }
    Ok(rules)
}

/// With or without quotes.
fn minor_version(value: &Value) -> Result<u8, Mistake> {
    let written = match value.get_ref() {
        DeValue::String(text) => text.trim(),
        DeValue::Float(number) => number.as_str(),
        _ => "",
    };
    let minor = written.strip_prefix("1.").and_then(|it| it.parse().ok());
    let problem = "expected a version of SPIR-V, such as \"1.3\"";
    minor.ok_or_else(|| (value.span().start, problem.to_owned()))
}

fn kinds() -> Vec<(String, Kind)> {
    let named = |&kind: &Kind| [kind.name(), kind.family()].map(|name| (name.to_owned(), kind));
    Kind::ALL.iter().flat_map(named).collect()
}

fn without_op(name: &str) -> String {
    name.strip_prefix("Op").unwrap_or(name).to_owned()
}

fn unaliased(name: &str) -> String {
    let capability = name.parse::<Capability>();
    capability.map_or_else(|()| name.to_owned(), |it| format!("{it:?}"))
}

/// `canonical` gives the spelling that `named` uses.
fn selection<T: Copy + Eq + Hash>(
    value: &Value,
    what: &str,
    named: Vec<(String, T)>,
    canonical: fn(&str) -> String,
) -> Result<Selection<T>, Mistake> {
    let list = |value| {
        let mut listed = FxHashSet::default();
        for (offset, written) in strings(value)? {
            let name = canonical(written.trim());
            let mut meant = named.iter().filter(|it| it.0 == name).peekable();
            if meant.peek().is_none() {
                let names = named.iter().map(|it| it.0.as_str());
                return Err((offset, unknown(what, written, &name, names)));
            }
            listed.extend(meant.map(|it| it.1));
        }
        Ok(listed)
    };
    let expected = "expected a table with `only` or `except`";
    let table = value.get_ref().as_table();
    let mut selection = Selection::default();
    for (key, value) in table.ok_or((value.span().start, expected.to_owned()))? {
        let problem = match snake_case(key.get_ref()).as_str() {
            "only" => {
                selection.only = Some(list(value)?);
                continue;
            }
            "except" => {
                selection.except = list(value)?;
                continue;
            }
            "unsupported_messages" => "`unsupported_messages` goes above the first table".into(),
            other => unknown("key", key.get_ref(), other, ["only", "except"]),
        };
        return Err((key.span().start, problem));
    }
    Ok(selection)
}

fn patterns(value: &Value) -> Result<Vec<String>, Mistake> {
    let checked = |(offset, pattern): (usize, &str)| match regex_lite::Regex::new(pattern) {
        Ok(_) => Ok(pattern.to_owned()),
        Err(error) => Err((offset, format!("bad pattern `{pattern}`: {error}"))),
    };
    strings(value)?.into_iter().map(checked).collect()
}

/// Each with its offset.
fn strings<'v>(value: &'v Value) -> Result<Vec<(usize, &'v str)>, Mistake> {
    let mistake = |at: &Value| (at.span().start, "expected a list of strings".to_owned());
    let items = value.get_ref().as_array().ok_or_else(|| mistake(value))?;
    let string = |item: &'v Value| match item.get_ref().as_str() {
        Some(text) => Ok((item.span().start, text)),
        None => Err(mistake(item)),
    };
    items.iter().map(string).collect()
}

fn unknown<'n>(
    what: &str,
    written: &str,
    name: &str,
    known: impl IntoIterator<Item = &'n str>,
) -> String {
    let name = name.to_lowercase();
    let likeness = |it: &str| strsim::jaro_winkler(&it.to_lowercase(), &name);
    let nearest = known
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let nearest = nearest.unwrap_or_default();
    format!("unknown {what} `{written}`; the nearest is `{nearest}`")
}
