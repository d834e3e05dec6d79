//! Dispatches of several workgroups, and how a test finds the launch that it wants.

use super::shaders::{Source, values};
use super::*;
use crate::interpret::device::Work;
use crate::interpret::launch::Launch;

fn seeded(seed: u64) -> Inputs {
    inputs(seed, &Facts::default())
}

/// The first run whose launch is as wanted.
pub fn launched(source: &Source, is_wanted: impl Fn(Launch) -> bool) -> EntryRun {
    let module = source.module();
    let runs = (0..200).map(|seed| Baseline::new(&module, &seeded(seed), Mode::Exact));
    let mut runs = runs.map(|it| it.entry_runs()[0].clone());
    runs.find(|it| is_wanted(it.draw.launch))
        .expect("some seed gives that launch")
}

/// The worst verdict on a compiler that makes the second of the first, on 16 sets of inputs.
pub fn judged(first: &Source, second: &Source) -> String {
    let (first, second) = (first.module(), second.module());
    let verdicts = (0..16).map(|seed| compare(&first, &second, &seeded(seed), Mode::Refinement));
    verdicts.reduce(Verdict::and).unwrap().to_string()
}

#[track_caller]
pub fn assert_judged(first: &Source, second: &Source, start: &str) {
    let verdict = judged(first, second);
    assert!(
        verdict.starts_with(start),
        "{verdict}\n{}\n{}",
        first.body,
        second.body
    );
}

/// Four invocations have `%x`, the first component of a built-in.
fn with_built_in(built_in: &str, body: &str) -> Source {
    Source::compute(&format!(
        "%ids = OpLoad %uvec3 %built_in; %x = OpCompositeExtract %uint %ids 0; {body}"
    ))
    .with(
        &format!("OpDecorate %built_in BuiltIn {built_in}"),
        "%uvec3 = OpTypeVector %uint 3; %P = OpTypePointer Input %uvec3; %built_in = OpVariable %P Input",
    )
}

#[test]
fn several_workgroups_run_where_the_shader_tells_them_apart() {
    let highest = |built_in| {
        with_built_in(
            built_in,
            "%big = OpBitwiseOr %uint %x 4294967040u
        %old = OpAtomicUMax %uint %first 1u 0u %big",
        )
    };
    let cases = [
        ("GlobalInvocationId", 7),
        ("WorkgroupId", 1),
        ("NumWorkgroups", 2),
    ];
    for (built_in, expected) in cases {
        let source = highest(built_in);
        let run = launched(&source, |it| it.workgroups == [2, 1, 1]);
        assert_eq!(values(&run), (0xFFFF_FF00u32 + expected).to_string());
        let work = source.sent_as(&run).dispatch.work;
        assert!(matches!(
            work,
            Work::Workgroups {
                count: [2, 1, 1],
                ..
            }
        ));
    }
    assert_judged(
        &highest("GlobalInvocationId"),
        &highest("LocalInvocationId"),
        "different",
    );
}

#[test]
fn a_workgroup_that_would_race_with_another_runs_alone_away_from_the_origin() {
    let store = |built_in| with_built_in(built_in, "OpStore %mine %x");
    let global = store("GlobalInvocationId");
    let run = launched(&global, |it| it.first_workgroup != [0; 3]);
    assert_eq!(values(&run), "4 5 6 7");
    let work = global.sent_as(&run).dispatch.work;
    assert!(matches!(
        work,
        Work::Workgroups {
            first: [1, 2, 3],
            ..
        }
    ));
    assert_judged(&global, &global, "same");
    assert_judged(
        &store("NumWorkgroups"),
        &Source::compute("OpStore %mine 1u"),
        "different",
    );
    assert_judged(&global, &store("LocalInvocationId"), "different");
}

#[test]
fn a_shader_that_fits_only_the_first_workgroup_gets_that_one() {
    let indexed = |built_in| {
        with_built_in(
            built_in,
            "%p = OpAccessChain %word %data 0u %x; OpStore %p 1u",
        )
    };
    assert_judged(
        &indexed("GlobalInvocationId"),
        &indexed("LocalInvocationId"),
        "same",
    );
}

#[test]
fn an_atomic_of_workgroup_scope_races_with_another_workgroup() {
    let add = |scope| {
        with_built_in(
            "NumWorkgroups",
            &format!("%old = OpAtomicIAdd %uint %first {scope} 0u %x"),
        )
    };
    assert_judged(&add("2u"), &add("1u"), "same");
    assert_judged(
        &add("1u"),
        &add("2u"),
        "different: only the second has undefined behaviour: a data race",
    );
}
