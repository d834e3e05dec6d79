//! Modules that the tests of several kinds start from.

use crate::transform::fixture::{Fixture, Parts};

/// A switch in %20 on a value that is 0 or 1, with cases %21 and %22, the default %23 and the merge
/// block %24.
pub const SWITCH: &str = "
    %30 = OpBitwiseAnd %5 %40 %11
    OpSelectionMerge %24 None
    OpSwitch %30 %23 0 %21 1 %22
    %21 = OpLabel %31 = OpIAdd %5 %30 %11 OpBranch %24
    %22 = OpLabel OpBranch %24
    %23 = OpLabel OpBranch %24
    %24 = OpLabel %32 = OpPhi %5 %31 %21 %10 %22 %10 %23
    OpReturn";

/// A loop %21 with continue target %27 and merge block %28. In it, a switch %22 that merges at %26.
/// In that, a selection %23 with one arm %24 that merges at %25.
pub const NEST: &str = "
    OpBranch %21
    %21 = OpLabel OpLoopMerge %28 %27 None OpBranch %22
    %22 = OpLabel OpSelectionMerge %26 None OpSwitch %10 %26 0 %23
    %23 = OpLabel OpSelectionMerge %25 None OpBranchConditional %8 %24 %25
    %24 = OpLabel OpBranch %25
    %25 = OpLabel OpBranch %26
    %26 = OpLabel %30 = OpIAdd %5 %10 %11 OpBranch %27
    %27 = OpLabel OpBranchConditional %9 %21 %28
    %28 = OpLabel OpReturn";

/// Declares %40, an integer whose value is not known.
pub fn with_unknown(main: &str) -> Parts {
    Fixture::with_main(main).globals("%40 = OpSpecConstant %5 7")
}
