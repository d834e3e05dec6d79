pending!(ReplaceIdWithSynonym);
