pending!(ReplaceAddSubMulWithCarryingExtended);
