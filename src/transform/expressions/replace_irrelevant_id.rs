pending!(ReplaceIrrelevantId);
