pending!(AdjustBranchWeights);
