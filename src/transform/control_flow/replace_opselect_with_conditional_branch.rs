pending!(ReplaceOpselectWithConditionalBranch);
