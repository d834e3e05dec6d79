//! Text for a person, in a form that can be written as Markdown or as HTML.
//!
//! A report says the same in a bug tracker and on a campaign's page, so it is composed once. Each
//! writer escapes all that it is given, so no tool's or user's text can become markup.

mod html;
mod markdown;

use std::fmt::Display;

pub use html::{POINTER, html};
pub use markdown::markdown;

use crate::system::wording::{counted, printable};

/// Of any one listing. A tracker refuses a report that is much longer.
const MAX_LINES: usize = 400;

#[derive(Clone, Debug)]
pub enum Part {
    Title(Text),
    Heading(&'static str),
    Paragraph(Text),
    Listing(Language, String),
    /// The first row is the head.
    Table(Vec<Vec<Text>>),
    /// What opens on a click of its title.
    Folded(String, Vec<Part>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Plain,
    Assembly,
    Shell,
    Difference,
}

#[derive(Clone, Debug, Default)]
pub struct Text(Vec<Span>);

#[derive(Clone, Debug)]
enum Span {
    Words(String),
    Strong(&'static str),
    Code(String),
}

impl Text {
    pub fn plain(words: impl Display) -> Self {
        Self::default().words(words)
    }

    pub fn quoted(code: impl Display) -> Self {
        Self::default().code(code)
    }

    pub fn words(self, words: impl Display) -> Self {
        self.with(Span::Words(words.to_string()))
    }

    pub fn strong(self, words: &'static str) -> Self {
        self.with(Span::Strong(words))
    }

    /// For names, and for all that a tool or a user wrote: a tracker links to nothing in it.
    pub fn code(self, code: impl Display) -> Self {
        self.with(Span::Code(code.to_string()))
    }

    /// With commas between them.
    pub fn codes(self, codes: impl IntoIterator<Item: Display>) -> Self {
        let commas = [""].into_iter().chain(std::iter::repeat(", "));
        commas
            .zip(codes)
            .fold(self, |text, (comma, code)| text.words(comma).code(code))
    }

    fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }
}

impl From<Text> for Part {
    fn from(text: Text) -> Self {
        Self::Paragraph(text)
    }
}

/// The lines of a listing that are shown, and a remark on the rest.
fn shortened(listing: &str) -> (Vec<String>, Option<String>) {
    let listing = listing.lines();
    let left = listing.clone().count().saturating_sub(MAX_LINES);
    let rest = (left > 0).then(|| format!("({} more)", counted(left, "line")));
    (listing.take(MAX_LINES).map(printable).collect(), rest)
}
