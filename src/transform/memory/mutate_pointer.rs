pending!(MutatePointer);
