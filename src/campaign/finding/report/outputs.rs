//! What two runs wrote, side by side.
//!
//! A finding keeps the values that it got as text, as a device's cannot be computed again. So this
//! reads the text that a `Run` displays.

use std::collections::BTreeMap;

const UNWRITTEN: &str = "not written";
const UNDEFINED: &str = "undefined";

/// One place that either run wrote, or one event that either had.
#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    pub place: String,
    pub expected: String,
    pub got: String,
}

impl Output {
    pub fn differs(&self) -> bool {
        self.expected != self.got && self.expected != UNDEFINED
    }
}

/// One entry point's run.
struct Section<'t> {
    /// Its name, and why it halted if it did.
    head: &'t str,
    /// Each place, with its value. An event that is no invocation's end has none.
    writes: Vec<(String, Option<&'t str>)>,
}

fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut sections, mut event) = (Vec::<Section>::new(), "");
    for line in text.lines() {
        let (Some(write), Some(section)) = (line.strip_prefix("  "), sections.last_mut()) else {
            sections.push(Section {
                head: line,
                writes: Vec::new(),
            });
            continue;
        };
        match write.rsplit_once(" = ") {
            Some((slot, value)) if slot.starts_with(' ') => {
                (section.writes).push((format!("{event}, {}", slot.trim_start()), Some(value)));
            }
            Some((place, value)) => section.writes.push((place.to_owned(), Some(value))),
            None if write.ends_with("'s output") => event = write,
            None => {
                event = write;
                section.writes.push((write.to_owned(), None));
            }
        }
    }
    sections
}

/// A place without the name and the type of its buffer, which a compiler may change.
fn address(place: &str) -> String {
    match place.rsplit_once(" (byte ") {
        Some((buffer, byte)) => {
            let words = if buffer.starts_with("set ") { 4 } else { 2 };
            Vec::from_iter(buffer.split(' ').take(words).chain([byte])).join(" ")
        }
        None => place.to_owned(),
    }
}

/// Each write by its address, and by how often that came before.
fn keyed<'s>(
    section: &'s Section,
) -> impl Iterator<Item = ((String, u32), (&'s str, Option<&'s str>))> {
    let mut counts = BTreeMap::new();
    section.writes.iter().map(move |(place, value)| {
        let count = counts.entry(address(place)).or_insert(0);
        *count += 1;
        ((address(place), *count), (place.as_str(), *value))
    })
}

fn side_by_side(expected: &Section, got: &Section) -> Vec<Output> {
    if let Some(halt) = got
        .head
        .strip_prefix(expected.head)
        .filter(|it| !it.is_empty())
    {
        return vec![Output {
            place: expected.head.into(),
            expected: "ends".into(),
            got: halt.trim().into(),
        }];
    }
    let mut theirs = BTreeMap::from_iter(keyed(got));
    let shown = |value: Option<&str>| value.unwrap_or("happens").to_owned();
    let absent = |value: Option<&str>| value.map_or("does not happen", |_| UNWRITTEN).to_owned();
    let mut outputs = Vec::from_iter(keyed(expected).map(|(key, (place, value))| Output {
        place: place.into(),
        expected: shown(value),
        got: theirs.remove(&key).map_or(absent(value), |it| shown(it.1)),
    }));
    let further = keyed(got).filter(|it| theirs.contains_key(&it.0));
    outputs.extend(further.map(|(_, (place, value))| Output {
        place: place.into(),
        expected: absent(value),
        got: shown(value),
    }));
    outputs
}

/// In the order of the expected run. An entry point that only one of them ran is left out.
pub fn outputs(expected: &str, got: &str) -> Vec<Output> {
    let (ours, theirs) = (sections(expected), sections(got));
    let pair = |section: &Section| {
        let same = theirs.iter().find(|it| it.head.starts_with(section.head));
        // A compiler may rename an entry point.
        let renamed = theirs
            .first()
            .filter(|_| (ours.len(), theirs.len()) == (1, 1));
        let mut outputs = side_by_side(section, same.or(renamed)?);
        for output in outputs
            .iter_mut()
            .filter(|it| ours.len() > 1 && it.place != section.head)
        {
            output.place = format!("{}: {}", section.head, output.place);
        }
        Some(outputs)
    };
    ours.iter().filter_map(pair).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(expected: &str, got: &str) -> Vec<String> {
        let head = "Fragment entry point \"main\"";
        let outputs = outputs(&format!("{head}{expected}"), &format!("{head}{got}"));
        let differing = outputs.iter().filter(|it| it.differs());
        Vec::from_iter(differing.map(|it| format!("{}: {} / {}", it.place, it.expected, it.got)))
    }

    #[test]
    fn a_renamed_buffer_differs_only_in_its_values() {
        assert_eq!(
            differences(
                "\n  set 0 binding 1 data[0] (byte 0) = 1\n  set 0 binding 1 data[1] (byte 4) = 2",
                "\n  set 0 binding 1 element [0][0] (byte 0) = 1\n  set 0 binding 1 element [0][1] (byte 4) = 3\n  set 0 binding 2 element [0] (byte 0) = 4"
            ),
            [
                "set 0 binding 1 data[1] (byte 4): 2 / 3",
                "set 0 binding 2 element [0] (byte 0): not written / 4"
            ]
        );
    }

    #[test]
    fn events_and_halts_are_differences() {
        let output = "\n  invocation 0's output\n    location 0 component 0 = 1.5";
        assert_eq!(
            differences(output, "\n  invocation 0's discard"),
            [
                "invocation 0's output, location 0 component 0: 1.5 / not written",
                "invocation 0's discard: does not happen / happens"
            ]
        );
        assert_eq!(
            differences(output, " divides by zero"),
            ["Fragment entry point \"main\": ends / divides by zero"]
        );
        assert!(differences(output, output).is_empty());
    }
}
