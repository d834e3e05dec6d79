//! The names in braces within one word of a command.

use crate::system::os_text::inert;

pub const MODULE_EXTENSION: &str = "spv";

pub const STAGE: &str = "{stage}";
pub const ENTRY: &str = "{entry}";
pub const ENVIRONMENT: &str = "{env}";
pub const PASSES: &str = "{passes}";

/// A word is text and files.
pub enum Piece<'a> {
    Text(&'a str),
    Input,
    Output { extension: &'a str },
}

/// `{out}.wgsl` reads as `{out.wgsl}` does. `${out}` belongs to a shell.
pub fn pieces(mut word: &str) -> Vec<Piece<'_>> {
    let is_extension = |it: &&str| {
        *it == STAGE || !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric())
    };
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        pieces.push(Piece::Text(before));
        let output = |extension| Piece::Output { extension };
        let (piece, rest) = match after.split_once('}').filter(|_| !before.ends_with('$')) {
            Some(("", rest)) => (Piece::Input, rest),
            Some(("out.{stage", rest)) if rest.starts_with('}') => (output(STAGE), &rest[1..]),
            Some(("out", rest)) => match rest.strip_prefix('.').filter(is_extension) {
                Some(extension) => (output(extension), ""),
                None => (output(MODULE_EXTENSION), rest),
            },
            found => found
                .and_then(|(name, rest)| {
                    Some((
                        output(name.strip_prefix("out.").filter(is_extension)?),
                        rest,
                    ))
                })
                .unwrap_or((Piece::Text("{"), after)),
        };
        pieces.push(piece);
        word = rest;
    }
    pieces.push(Piece::Text(word));
    pieces
}

/// A name in braces that is no placeholder. In a word with spaces, which may be a script, only
/// one that looks like a mistaken placeholder counts.
pub fn unknown_placeholder(word: &str) -> Option<&str> {
    let is_script = word.contains(char::is_whitespace);
    word.match_indices('{').find_map(|(start, _)| {
        let (name, _) = word[start + 1..].split_once('}')?;
        let braced = &word[start..start + name.len() + 2];
        let is_known = [STAGE, ENTRY, ENVIRONMENT, PASSES].contains(&braced)
            || pieces(braced)
                .iter()
                .any(|it| !matches!(it, Piece::Text(_)));
        let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
            // Not the count in a regular expression.
            && (braced == word || name.starts_with(|it: char| it.is_ascii_alphabetic()));
        let lower = name.to_ascii_lowercase();
        let is_near = lower.starts_with("out") || ["in", "input"].contains(&&*lower);
        let is_a_shell_s = word[..start].ends_with('$');
        (is_name && !is_known && !is_a_shell_s && (is_near || !is_script)).then_some(braced)
    })
}

/// Where a placeholder starts in a word. `${env}` belongs to a shell.
fn places<'a>(word: &'a str, placeholder: &'a str) -> impl Iterator<Item = usize> + 'a {
    let all = word.match_indices(placeholder).map(|it| it.0);
    all.filter(|&start| !word[..start].ends_with('$'))
}

pub fn holds(word: &str, placeholder: &str) -> bool {
    places(word, placeholder).next().is_some()
}

/// The word with `value` for each such placeholder.
pub fn filled(word: &str, placeholder: &str, value: &str) -> String {
    let mut filled = word.to_owned();
    for start in Vec::from_iter(places(word, placeholder)).into_iter().rev() {
        filled.replace_range(start..start + placeholder.len(), value);
    }
    filled
}

/// A module's own text as part of a word, in which it can be no placeholder and no `--then`.
pub fn as_text(text: &str) -> String {
    inert(text, |it| !it.is_ascii_alphanumeric() && it != '_')
}
