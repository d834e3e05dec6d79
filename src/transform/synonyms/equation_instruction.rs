pending!(EquationInstruction);
