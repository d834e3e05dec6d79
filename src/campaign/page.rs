//! A campaign as one static HTML page. It has no script, and all that it quotes is escaped.

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::document;
use super::finding::Finding;
use super::summary::{Listed, Summary};
use crate::judge::Known;
use crate::system::wording::counted;

pub const FILE: &str = "index.html";
const STYLE: &str = include_str!("page.css");

/// What the page shows of a finding, and that does not change as a campaign goes on.
pub struct Details(Markup);

pub fn details(finding: &Finding) -> Details {
    Details(document::html(&finding.account()))
}

/// A folder's name as part of an address.
fn linked(folder: &Path) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    let name = folder.file_name().unwrap_or_default();
    percent_encode(name.as_encoded_bytes(), ENCODED).to_string()
}

/// A signature, with its class set off.
fn cause(listed: &Listed) -> Markup {
    let (signature, class) = (listed.signature.to_string(), listed.class.to_string());
    html! {
        @if let Some(rest) = signature.strip_prefix(&class) {
            span class={ "class " (class.replace(' ', "-")) } { (class) } (rest)
        } @else { (signature) }
    }
}

fn marks(listed: &Listed) -> Markup {
    let unreduced = (!listed.is_reduced).then(|| "not reduced".to_owned());
    html! { @for mark in listed.marks().into_iter().chain(unreduced) { " " mark { (mark) } } }
}

/// Each comes with the address that tells more of it.
fn causes<'l>(rows: impl IntoIterator<Item = (&'l Listed, String)>, is_numbered: bool) -> Markup {
    html! { table.list {
        tr {
            @if is_numbered { th {} }
            th { "Cause" } th.wide { "Where" } th.number { "Seen" }
            th.number { span.wide { "Instructions" } span.narrow { "Size" } }
        }
        @for ((listed, address), number) in rows.into_iter().zip(1..) {
            tr {
                @if is_numbered { td.number { (number) } }
                td { a href=(address) { (cause(listed)) } (marks(listed)) }
                td.wide { (listed.place().unwrap_or_default()) }
                td.number { (listed.seen) } td.number { (listed.instructions) }
            }
        }
    } }
}

fn section(listed: &Listed, details: Option<&Details>, number: usize) -> Markup {
    let folder = linked(&listed.folder);
    html! { section id={ "finding-" (number) } {
        h2 { (number) ". " (cause(listed)) (marks(listed)) }
        p.links {
            "Seen " (counted(listed.seen, "time")) " · "
            a href={ "./" (folder) "/report.md" } { "report.md" } " · "
            a href={ "./" (folder) "/" } { "folder" } " · "
            a href="#" { "top" }
        }
        @if let Some(Details(body)) = details { (body) }
    } }
}

/// A table that opens on a click. It is left out if it has no rows.
fn aside(count: usize, noun: &str, remark: &str, table: Markup) -> Markup {
    html! { @if count > 0 { details { summary { (counted(count, noun)) (remark) } (table) } } }
}

/// The findings that fail no run, and what else was set aside.
fn asides(summary: &Summary, dropped: &[(String, String)]) -> Markup {
    let report = |parent: &str, it: &Listed| format!("./{parent}{}/report.md", linked(&it.folder));
    let of = |keep: fn(&Listed) -> bool| {
        let kept = summary.findings.iter().filter(move |it| keep(it));
        kept.map(move |it| (it, report("", it)))
    };
    let examples = format!("{}/", Known::EXAMPLES);
    let examples = summary
        .examples
        .iter()
        .map(|it| (it, report(&examples, it)));
    let known = Vec::from_iter(of(|it| it.is_known && !it.is_fixed).chain(examples));
    let fixed = Vec::from_iter(of(|it| it.is_fixed));
    let unmatched = html! { table.list { @for it in &summary.unmatched { tr { td { (it) } } } } };
    let left_out =
        html! { table.list { @for (name, why) in dropped { tr { td { (name) } td { (why) } } } } };
    html! {
        (aside(known.len(), "known cause", "", causes(known, false)))
        (aside(fixed.len(), "fixed cause", "", causes(fixed, false)))
        (aside(summary.unmatched.len(), "known signature", " never matched", unmatched))
        (aside(dropped.len(), "original", " left out", left_out))
    }
}

/// `dropped` holds each original that was left out, with the reason.
pub fn page<'d>(
    title: &str,
    summary: &Summary,
    details: &dyn Fn(&Listed) -> Option<&'d Details>,
    dropped: &[(String, String)],
) -> String {
    let new = Vec::from_iter(summary.findings.iter().filter(|it| it.counts()));
    let anchors = (1..).map(|number| format!("#finding-{number}"));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
            title { (summary.headline()) ": " (title) }
            style { (PreEscaped(STYLE)) }
            h1 { (summary.headline()) }
            pre.wraps { (title) }
            @for caveat in summary.caveats() { p { mark { (caveat) } } }
            @if !new.is_empty() { (causes(new.iter().copied().zip(anchors), true)) }
            (asides(summary, dropped))
            p.counts { (summary.count_lines().join("\n")) }
            @for (listed, number) in new.iter().zip(1..) { (section(listed, details(listed), number)) }
        }
    };
    page.into_string() + "\n"
}
