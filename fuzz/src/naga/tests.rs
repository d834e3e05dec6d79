use spirv_morph::{Corpus, FaultClass, Profile, Sequence, Shader};

use super::Route;

fn shader(name: &str) -> Shader {
    let corpus = Corpus::built_in();
    corpus.iter().find(|it| it.0 == name).unwrap().1.clone()
}

/// Anything else is a new fault of naga's, a gap in the profile, or a false alarm.
#[test]
fn the_originals_show_only_faults_that_are_naga_s() {
    let profile = Profile::naga();
    let unsupported = regex_lite::Regex::new(&profile.unsupported_messages().join("|")).unwrap();
    let mut faults = Vec::new();
    for (name, shader) in Corpus::built_in().iter() {
        if profile.admits(shader).is_err() {
            continue;
        }
        let follow = |route: Route| Some((route, route.follow(shader, &shader.to_words()).err()?));
        let found = match follow(Route::Validation) {
            Some(refusal) => vec![refusal],
            None => Route::BACK_ENDS.into_iter().filter_map(follow).collect(),
        };
        for (route, fault) in found {
            let is_unsupported = unsupported.is_match(&fault.message);
            // naga gives every array a stride, which only buffers may have.
            let is_stray_layout = fault.message.contains("Invalid explicit layout");
            assert!(
                route != Route::Validation || !is_unsupported,
                "{name}: {fault}"
            );
            if !is_unsupported && !is_stray_layout {
                faults.push(format!("{name}: {} in {}", fault.class, route.name()));
            }
        }
    }
    let expected = [
        // A subgroup operation on a boolean.
        "ballots.ssa: rejection in validation",
        // It indexes past the end of a coordinate.
        "depth_images.ssa: rejection in validation",
        // An element of an array of descriptors is taken for a bad global.
        "descriptors: rejection in validation",
        // It loses track of an integer's signedness.
        "packing.ssa: rejection in validation",
        // A row-major matrix that is not square.
        "skinning: rejection in validation",
        "skinning.ssa: rejection in validation",
        // A case with two labels that falls through gets a back edge.
        "stack_machine: invalid output in spv",
        "stack_machine: invalid output in later-spv",
        "stack_machine.ssa: invalid output in spv",
        "stack_machine.ssa: invalid output in later-spv",
        // A bitcast that its own validator refuses.
        "storage_images: rejection in validation",
        // A loop of one block.
        "tight_loops: rejection in validation",
        // A phi takes the value of its unreachable predecessor.
        "unreachable: wrong result in spv",
        "unreachable: wrong result in wgsl",
    ];
    assert_eq!(faults, expected);
}

#[test]
fn another_meaning_is_caught_on_the_way_through_wgsl_and_comes_with_its_command() {
    let other = shader("bubble_sort").to_words();
    let fault = Route::Wgsl.follow(&shader("collatz"), &other).unwrap_err();
    assert_eq!(fault.class, FaultClass::WrongResult);
    assert_eq!(
        fault.command.join(" "),
        "naga --keep-coordinate-space {} {out.wgsl} \
         --then naga --keep-coordinate-space --spirv-version 1.0 {} {out}"
    );
    assert!(fault.tools[0].starts_with("naga 3"));
}

#[test]
fn a_refusal_is_worded_as_the_command_words_it() {
    let shader = shader("tight_loops");
    let fault = Route::Validation
        .follow(&shader, &shader.to_words())
        .unwrap_err();
    assert_eq!(
        fault.signature(&Sequence::default()),
        spirv_morph::Fault::new(
            FaultClass::Rejection,
            "Function [1] '' is invalid: \n\
             \tThe `break` is used outside of a `loop` or `switch` context\n\
             Generating SPIR-V output requires validation to succeed, and it failed in a previous step"
        )
        .signature(&Sequence::default())
    );
}

#[test]
fn the_profile_s_features_tell_the_modules_that_have_them() {
    let refusal = |name| {
        Profile::naga()
            .admits(&shader(name))
            .err()
            .map(|it| it.to_string())
    };
    assert!(
        refusal("tiles")
            .unwrap()
            .contains("lines_outside_functions")
    );
    assert!(
        refusal("narrow")
            .unwrap()
            .contains("narrow_integer_constants")
    );
    assert_eq!(refusal("debug_info"), None);
}
