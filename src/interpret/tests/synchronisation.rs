//! What orders the accesses of different invocations.

use super::launches::{assert_judged, launched};
use super::shaders::{Source, values};
use super::*;

const RACE: Option<Stop> = Some(Stop::Undefined(UndefinedBehaviour::DataRace));

/// Each invocation writes a word, and after `between` reads its neighbour's.
fn exchange(is_in_buffer: bool, before: &str, between: &str) -> Source {
    let (own, other, end) = match is_in_buffer {
        true => ("%mine", "%word %data 0u", "OpStore %my_slot %x"),
        false => ("%my_slot", "%slot %slots", "OpStore %mine %x"),
    };
    Source::compute(&format!(
        "{before}; OpStore {own} %id; {between}; %next = OpBitwiseXor %uint %id 1u
        %p = OpAccessChain {other} %next; %x = OpLoad %uint %p; {end}"
    ))
}

fn if_first(body: &str) -> String {
    format!("OpBranchConditional %is_first %a %b; %a = OpLabel; {body}; OpBranch %b; %b = OpLabel")
}

#[test]
fn a_barrier_orders_only_what_its_semantics_and_scope_name() {
    let plain = "OpControlBarrier 2u 2u 0u";
    let fenced_by_one = format!("{}; {plain}", if_first("OpMemoryBarrier 1u 72u"));
    let cases = [
        (false, "", "OpControlBarrier 2u 2u 264u", None),
        (
            false,
            "",
            "OpMemoryBarrier 1u 264u; OpControlBarrier 2u 2u 0u",
            None,
        ),
        (false, "", plain, RACE),
        (false, "", "OpControlBarrier 2u 2u 72u", RACE),
        (false, "", "OpControlBarrier 2u 2u 258u", RACE),
        (false, "", "OpControlBarrier 2u 2u 260u", RACE),
        (
            false,
            "",
            "OpControlBarrier 2u 2u 260u; OpMemoryBarrier 2u 258u",
            None,
        ),
        (false, "", "OpControlBarrier 2u 4u 264u", RACE),
        (false, "", "OpMemoryBarrier 2u 264u", RACE),
        (true, "", "OpControlBarrier 2u 2u 72u", None),
        (true, "", "OpControlBarrier 2u 2u 2056u", RACE),
        (true, "OpMemoryBarrier 1u 72u", plain, RACE),
        (true, "", &fenced_by_one, RACE),
    ];
    for (is_in_buffer, before, between, expected) in cases {
        assert_eq!(
            exchange(is_in_buffer, before, between).stop(),
            expected,
            "{before}; {between}"
        );
    }
}

#[test]
fn only_the_writer_needs_a_fence() {
    let write = if_first("OpStore %first 9u; OpMemoryBarrier 1u 72u");
    let source = Source::compute(&format!(
        "{write}; OpControlBarrier 2u 2u 0u; %x = OpLoad %uint %first"
    ));
    assert_eq!(source.values(), "9");
}

#[test]
fn a_subgroup_barrier_orders_a_subgroup() {
    let source = exchange(false, "", "OpControlBarrier 3u 3u 264u");
    let run = launched(&source, |it| it.subgroup_size == 2);
    assert_eq!(values(&run), "1 0 3 2");
    assert!(source.sent_as(&run).dispatch.may_be_undefined);
    let mut across = source.clone();
    across.body = across.body.replace("%id 1u", "%id 2u");
    assert_judged(&across, &across, "same");
    let mut whole = across.clone();
    whole.body = format!(
        "%e = OpGroupNonUniformElect %bool 3u; {}",
        whole.body.replace("3u 3u", "2u 2u")
    );
    assert_judged(
        &whole,
        &across,
        "different: only the second has undefined behaviour",
    );
}

/// The first invocation writes a word and raises a flag. Whoever sees the flag reads the word.
fn message(release: &str, acquire: &str) -> Source {
    let send = if_first(&format!(
        "OpStore %first 9u; OpAtomicStore %flag 2u {release} 77u"
    ));
    Source::compute(&format!(
        "%flag = OpAccessChain %word %data 0u 3u; {send}; %seen = OpAtomicLoad %uint %flag 2u {acquire}
        %is_sent = OpIEqual %bool %seen 77u; OpBranchConditional %is_sent %c %d; %c = OpLabel
        %x = OpLoad %uint %first; OpBranch %d; %d = OpLabel"
    ))
}

#[test]
fn a_release_and_an_acquire_order_what_lies_around_them() {
    assert_eq!(message("68u", "66u").values(), "9 77");
    assert_eq!(message("0u", "66u").stop(), RACE);
    assert_eq!(message("68u", "0u").stop(), RACE);
    assert_eq!(message("260u", "258u").stop(), RACE);
}
