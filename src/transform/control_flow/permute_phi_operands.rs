pending!(PermutePhiOperands);
