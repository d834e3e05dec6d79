pending!(SwapFunctionVariables);
