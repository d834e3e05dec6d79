pending!(ReplaceBranchFromDeadBlockWithExit);
