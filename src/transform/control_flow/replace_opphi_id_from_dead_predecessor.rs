pending!(ReplaceOpphiIdFromDeadPredecessor);
