pending!(CompositeInsert);
