pending!(CompositeExtract);
