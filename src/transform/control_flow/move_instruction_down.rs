pending!(MoveInstructionDown);
