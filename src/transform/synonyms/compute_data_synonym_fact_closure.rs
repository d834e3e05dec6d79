pending!(ComputeDataSynonymFactClosure);
