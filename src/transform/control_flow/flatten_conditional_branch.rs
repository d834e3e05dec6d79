pending!(FlattenConditionalBranch);
