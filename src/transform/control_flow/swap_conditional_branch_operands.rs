pending!(SwapConditionalBranchOperands);
