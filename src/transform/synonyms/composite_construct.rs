pending!(CompositeConstruct);
