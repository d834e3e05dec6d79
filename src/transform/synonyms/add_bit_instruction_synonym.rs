pending!(AddBitInstructionSynonym);
