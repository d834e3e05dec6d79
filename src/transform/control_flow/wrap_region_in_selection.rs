pending!(WrapRegionInSelection);
