pending!(MergeFunctionReturns);
