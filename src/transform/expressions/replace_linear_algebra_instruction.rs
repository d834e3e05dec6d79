pending!(ReplaceLinearAlgebraInstruction);
