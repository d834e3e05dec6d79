pending!(SetMemoryOperandsMask);
