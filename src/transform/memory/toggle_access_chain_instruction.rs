pending!(ToggleAccessChainInstruction);
