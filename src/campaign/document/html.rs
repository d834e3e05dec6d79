//! A document as a part of a campaign's page, whose headings it goes below.

use maud::{Markup, html};

use super::{Language, Part, Span, Text, shortened};

/// Starts the comment on the line of assembly that matters most.
pub const POINTER: &str = "<--";

pub fn html(parts: &[Part]) -> Markup {
    html! { @for part in parts { @match part {
        Part::Title(title) => h2 { (line(title)) },
        Part::Heading(words) => h3 { (words) },
        Part::Paragraph(text) => p { (line(text)) },
        Part::Listing(language, text) => (listing(*language, text)),
        Part::Table(rows) => div.scrolls { table.values {
            @for (number, row) in rows.iter().enumerate() { tr { @for cell in row {
                @if number == 0 { th { (line(cell)) } } @else { td { (line(cell)) } }
            } } }
        } },
        Part::Folded(title, parts) => details { summary { (title) } (html(parts)) },
    } } }
}

fn line(text: &Text) -> Markup {
    html! { @for span in &text.0 { @match span {
        Span::Words(words) => (words),
        Span::Strong(words) => strong { (words) },
        Span::Code(code) => code { (code) },
    } } }
}

fn listing(language: Language, text: &str) -> Markup {
    let class = |line: &str| match language {
        Language::Difference if line.starts_with('-') => Some("removed"),
        Language::Difference if line.starts_with('+') => Some("added"),
        Language::Assembly if line.contains(POINTER) => Some("culprit"),
        _ => None,
    };
    let (lines, rest) = shortened(text);
    html! {
        pre.wraps[matches!(language, Language::Plain | Language::Shell)] { @for line in &lines {
            @if let Some(class) = class(line) { span class=(class) { (line) } } @else { (line) }
            "\n"
        } }
        @if let Some(rest) = rest { p { (rest) } }
    }
}
