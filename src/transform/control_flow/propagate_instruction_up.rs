pending!(PropagateInstructionUp);
