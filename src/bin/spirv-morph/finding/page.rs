//! A campaign as one static HTML page. It has no script, and all that it quotes is escaped.

use super::difference::{Row, disassembly};
use super::{Finding, Standing};
use crate::output::counted;

const STYLE: &str = include_str!("page.css");
/// Of one finding's difference.
const MAX_ROWS: usize = 600;

pub struct Entry<'a> {
    pub folder: &'a str,
    pub finding: &'a Finding,
    pub count: u64,
    /// As [`details`] gave them.
    pub details: &'a str,
}

fn escaped(text: &str) -> String {
    let replacements = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\'', "&#39;"),
    ];
    replacements
        .iter()
        .fold(text.to_owned(), |text, (plain, entity)| {
            text.replace(*plain, entity)
        })
}

/// A folder's name as part of an address.
fn linked(name: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || byte == b'-' {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    name.bytes().map(encode).collect()
}

fn listing(title: &str, text: &str) -> String {
    match text.trim().is_empty() {
        true => String::new(),
        false => format!(
            "<h3>{title}</h3>\n<pre>{}</pre>\n",
            escaped(text.trim_end())
        ),
    }
}

fn row(row: &Row) -> String {
    let side = |line: Option<(usize, &str)>, change| match line {
        Some((number, text)) => {
            let class = if row.is_changed { change } else { "same" };
            format!(
                "<th>{number}</th><td class=\"{class}\">{}</td>",
                escaped(text)
            )
        }
        None => "<th></th><td class=\"absent\"></td>".to_owned(),
    };
    format!(
        "<tr>{}{}</tr>\n",
        side(row.original, "removed"),
        side(row.variant, "added")
    )
}

/// The part of a finding's section that does not change as a campaign goes on.
pub fn details(finding: &Finding) -> String {
    let mut html = listing("Message", &finding.record.fault.message);
    html += &listing(
        "To reproduce",
        &finding.commands(&super::Evidence::of(finding)).join("\n"),
    );
    html += &listing("Steps", &finding.case.sequence.to_string());
    let difference = finding.difference();
    let gap = "<tr class=\"gap\"><td colspan=\"4\">⋯</td></tr>\n";
    let stretches = difference.side_by_side();
    let rows = stretches
        .iter()
        .flat_map(|rows| rows.iter().map(row).chain([gap.to_owned()]));
    if !stretches.is_empty() {
        html += "<h3>Difference</h3>\n<table class=\"difference\">\n\
                 <thead><tr><th></th><td>original.spv</td><th></th><td>variant.spv</td></tr></thead>\n";
        html.extend(rows.take(MAX_ROWS));
        html += "</table>\n";
    }
    if let Some(text) = finding.reduced.as_deref().map(disassembly) {
        let size = counted(text.lines().count(), "line");
        html += &format!(
            "<details><summary>Reduced to {size}</summary><pre>{}</pre></details>\n",
            escaped(&text)
        );
    }
    html + &listing("Versions", &finding.record.tools.join("\n"))
}

/// `dropped` holds each original that was left out, with the reason.
pub fn page(title: &str, summary: &str, entries: &[Entry], dropped: &[(String, String)]) -> String {
    let (mut rows, mut sections) = (String::new(), String::new());
    for (entry, number) in entries.iter().zip(1..) {
        let Finding { case, record, .. } = entry.finding;
        let (signature, name) = (escaped(&record.signature.to_string()), escaped(&case.name));
        let stage = escaped(record.fault.stage.as_deref().unwrap_or(""));
        let (count, steps, folder) = (entry.count, case.sequence.len(), linked(entry.folder));
        let mark = match record.standing {
            Standing::Confirmed => "",
            Standing::Flaky => " <mark>flaky</mark>",
            Standing::Unconfirmed => " <mark>not yet shrunk</mark>",
        };
        rows += &format!(
            "<tr><td class=\"number\">{number}</td><td><a href=\"#finding-{number}\">{signature}</a>{mark}</td>\
             <td>{stage}</td><td>{name}</td><td class=\"number\">{count}</td><td class=\"number\">{steps}</td></tr>\n"
        );
        sections += &format!(
            "<section id=\"finding-{number}\">\n<h2>{number}. {signature}{mark}</h2>\n\
             <p>Seen {}. From {name}, {} (found with {}). <a href=\"./{folder}/report.md\">report.md</a> · \
             <a href=\"./{folder}/\">folder</a></p>\n{}</section>\n",
            counted(count as usize, "time"),
            counted(steps, "step"),
            record.steps_found,
            entry.details,
        );
    }
    if !entries.is_empty() {
        rows = format!(
            "<table class=\"list\">\n<tr><th></th><th>Signature</th><th>Stage</th><th>Original</th>\
             <th class=\"number\">Count</th><th class=\"number\">Steps</th></tr>\n{rows}</table>\n"
        );
    }
    if !dropped.is_empty() {
        let line = |(name, why): &(String, String)| {
            format!(
                "<tr><td>{}</td><td>{}</td></tr>\n",
                escaped(name),
                escaped(why)
            )
        };
        rows += &format!(
            "<details><summary>{} left out</summary>\n<table class=\"list\">\n{}</table></details>\n",
            counted(dropped.len(), "original"),
            String::from_iter(dropped.iter().map(line))
        );
    }
    let (title, summary) = (escaped(title), escaped(summary));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Findings: {title}</title>\n<style>\n{STYLE}</style>\n\
         <h1>Findings</h1>\n<pre>{title}</pre>\n<p>{summary}</p>\n{rows}{sections}</html>\n"
    )
}
