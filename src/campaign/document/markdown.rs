//! A document as GitHub's and GitLab's Markdown.

use maud::html;

use super::{Language, Part, Span, Text, shortened};

pub fn markdown(parts: &[Part]) -> String {
    Vec::from_iter(parts.iter().map(part)).join("\n\n") + "\n"
}

fn part(part: &Part) -> String {
    match part {
        Part::Title(title) => format!("# {}", line(title)),
        Part::Heading(words) => format!("## {words}"),
        Part::Paragraph(text) => line(text),
        Part::Listing(language, text) => listing(*language, text),
        Part::Table(rows) => table(rows),
        Part::Folded(title, parts) => {
            let title = html! { summary { (title.replace(char::is_control, " ")) } };
            format!("<details>{}\n\n{}\n</details>", title.0, markdown(parts))
        }
    }
}

fn line(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => escaped(words),
        Span::Strong(words) => format!("**{words}**"),
        Span::Code(code) => inline(code),
    };
    text.0.iter().map(span).collect()
}

fn escaped(words: &str) -> String {
    let words = words.replace(char::is_control, " ");
    let escape = |it| "\\`*_[]<&#~$".contains(it).then_some('\\');
    let chars = words.chars();
    chars
        .flat_map(|it| escape(it).into_iter().chain([it]))
        .collect()
}

/// A fence that nothing in the text can close.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn inline(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    match fence(&text, 1) {
        fence if fence.len() == 1 && !text.is_empty() => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

fn listing(language: Language, text: &str) -> String {
    let language = match language {
        Language::Plain | Language::Assembly => "text",
        Language::Shell => "sh",
        Language::Difference => "diff",
    };
    let (fence, (lines, rest)) = (fence(text, 3), shortened(text));
    let rest = rest.map(|it| format!("\n\n{it}")).unwrap_or_default();
    format!("{fence}{language}\n{}\n{fence}{rest}", lines.join("\n"))
}

fn table(rows: &[Vec<Text>]) -> String {
    // A bar ends a cell even within code, and readers disagree on one after two backslashes.
    let cell = |text| line(text).replace("\\|", "\\ |").replace('|', "\\|");
    let row = |row| {
        format!(
            "| {} |",
            Vec::from_iter(<[_]>::iter(row).map(cell)).join(" | ")
        )
    };
    let mut lines = Vec::from_iter(rows.iter().map(|it| row(it)));
    if let Some(head) = rows.first() {
        lines.insert(1, "|---".repeat(head.len()) + "|");
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(
            listing(Language::Plain, "a\n```\n<b>"),
            "````text\na\n```\n<b>\n````"
        );
        assert_eq!(inline("`a`\n# b"), "`` `a` # b ``");
        assert_eq!(line(&Text::plain("<b>\n[a](b)")), r"\<b> \[a\](b)");
    }

    #[test]
    fn text_cannot_leave_its_cell() {
        let rows = [vec![Text::plain("a")], vec![Text::quoted(r"b | c \| d")]];
        assert_eq!(table(&rows), "| a |\n|---|\n| `b \\| c \\ \\| d` |");
    }
}
