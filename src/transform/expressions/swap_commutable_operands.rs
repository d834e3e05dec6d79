pending!(SwapCommutableOperands);
