pending!(PropagateInstructionDown);
