pending!(RecordSynonymousConstants);
