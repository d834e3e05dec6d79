pending!(DuplicateRegionWithSelection);
