pending!(SwapTwoFunctions);
