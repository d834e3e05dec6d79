//! Bodies of `main` that the tests of several kinds start from.

/// Header %20, arms %21 and %22, merge block %23.
pub const DIAMOND: &str = "
    OpSelectionMerge %23 None
    OpBranchConditional %8 %21 %22
    %21 = OpLabel
    %30 = OpIAdd %5 %10 %11
    OpBranch %23
    %22 = OpLabel
    OpBranch %23
    %23 = OpLabel
    %31 = OpPhi %5 %30 %21 %10 %22
    OpReturn";

/// Header %21, test %22, body %23, continue construct %24 and %25, merge block %26.
pub const LOOP: &str = "
    OpBranch %21
    %21 = OpLabel
    %30 = OpPhi %5 %10 %20 %33 %25
    OpLoopMerge %26 %24 None
    OpBranch %22
    %22 = OpLabel
    %31 = OpSLessThan %4 %30 %11
    OpBranchConditional %31 %23 %26
    %23 = OpLabel
    %32 = OpIMul %5 %30 %30
    OpBranch %24
    %24 = OpLabel
    OpBranch %25
    %25 = OpLabel
    %33 = OpIAdd %5 %30 %11
    OpBranch %21
    %26 = OpLabel
    OpReturn";

/// [`LOOP`] with a body that always breaks, so that its continue construct is unreachable.
pub fn loop_that_never_repeats() -> String {
    LOOP.replace("OpBranch %24", "OpBranch %26")
        .replace("%33 %25", "%11 %25")
}
