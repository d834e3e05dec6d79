//! Which passes to run, drawn from the first bytes of an input.

use arbitrary::Arbitrary;

const RECIPES: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];
/// Of this many values of the first byte, one stands for each recipe and the rest for a list.
const MODES: usize = 8;

const DEAD_BRANCHES: &str = "--eliminate-dead-branches";
const MERGE_RETURN: &str = "--merge-return";
const STRIP_DEBUG: &str = "--strip-debug";
const FLATTEN_DECORATIONS: &str = "--flatten-decorations";

/// The passes that must keep the meaning and the interface of any valid shader.
///
/// Stored inputs name them by position, so a new one goes at the end.
pub(super) const PASSES: &[&str] = &[
    "--ccp",
    "--cfg-cleanup",
    "--code-sink",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    DEAD_BRANCHES,
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-functions",
    "--eliminate-dead-inserts",
    "--eliminate-dead-members",
    "--eliminate-dead-variables",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--fix-func-call-param",
    "--fix-storage-class",
    FLATTEN_DECORATIONS,
    "--fold-spec-const-op-composite",
    "--freeze-spec-const",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--inline-entry-points-opaque",
    "--local-redundancy-elimination",
    "--loop-fission=8",
    "--loop-fusion=64",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unroll-partial=2",
    "--loop-unswitch",
    "--merge-blocks",
    MERGE_RETURN,
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--remove-dont-inline",
    "--remove-duplicates",
    "--remove-unused-interface-variables",
    "--scalar-replacement",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    STRIP_DEBUG,
    "--strip-nonsemantic",
    "--unify-const",
    "--vector-dce",
    "--workaround-1209",
    "--wrap-opkill",
];
/// A byte names a position among this many. One past the passes leaves its slot empty.
const POSITIONS: usize = 64;

/// A recipe, or a list of passes. Its size is fixed, so that a change to it moves no step.
#[derive(Arbitrary, Clone, Copy)]
pub struct Passes {
    mode: u8,
    slots: [u8; 7],
}

impl Passes {
    /// The flags for spirv-opt.
    pub fn flags(self) -> Vec<String> {
        if let Some(&recipe) = RECIPES.get(usize::from(self.mode) % MODES) {
            return vec![recipe.to_owned()];
        }
        let slots = self.slots.iter();
        with_preconditions(slots.filter_map(|&it| PASSES.get(usize::from(it) % POSITIONS).copied()))
    }
}

impl std::fmt::Debug for Passes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.flags().join(" "))
    }
}

/// Each pass that runs only after another, and that other.
const PRECONDITIONS: [(&str, &str); 2] = [
    // It is documented to assume that dead branches are gone.
    (MERGE_RETURN, DEAD_BRANCHES),
    // With a decoration group it never gets past an `OpMemberName`, and waiting for that would take
    // most of a run.
    (FLATTEN_DECORATIONS, STRIP_DEBUG),
];

fn with_preconditions<'a>(passes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for pass in passes {
        if let Some(&(_, first)) = PRECONDITIONS.iter().find(|it| it.0 == pass)
            && flags.last().is_none_or(|last| last != first)
        {
            flags.push(first.to_owned());
        }
        flags.push(pass.to_owned());
    }
    flags
}

/// Drops passes, one at a time, for as long as what is left `still_fails`.
pub(super) fn narrowed(
    flags: &[String],
    mut still_fails: impl FnMut(&[String]) -> bool,
) -> Vec<String> {
    let mut best = flags.to_vec();
    for dropped in (0..flags.len()).rev() {
        let kept = best.iter().enumerate().filter(|it| it.0 != dropped);
        let fewer = with_preconditions(kept.map(|it| it.1.as_str()));
        if fewer.len() < best.len() && still_fails(&fewer) {
            best = fewer;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(pass: &str) -> u8 {
        PASSES.iter().position(|it| *it == pass).unwrap() as u8
    }

    #[test]
    fn the_first_byte_picks_a_recipe_or_a_list_with_its_preconditions() {
        assert!(PASSES.len() < POSITIONS);
        let slots = [slot("--ccp"), 63, slot(MERGE_RETURN), 63, 63, 63, 255];
        assert_eq!(Passes { mode: 9, slots }.flags(), ["-Os"]);
        let list = Passes { mode: 3, slots }.flags();
        assert_eq!(list, ["--ccp", DEAD_BRANCHES, MERGE_RETURN]);
        let twice =
            with_preconditions([STRIP_DEBUG, FLATTEN_DECORATIONS, FLATTEN_DECORATIONS].into_iter());
        assert_eq!(twice, [STRIP_DEBUG, FLATTEN_DECORATIONS].repeat(2));
    }

    #[test]
    fn narrowing_keeps_what_fails_and_what_that_needs() {
        let flags = with_preconditions(["--ccp", MERGE_RETURN, "--vector-dce"].into_iter());
        let left = narrowed(&flags, |flags| flags.iter().any(|it| it == MERGE_RETURN));
        assert_eq!(left, [DEAD_BRANCHES, MERGE_RETURN]);
    }
}
