pending!(AddLoopToCreateIntConstantSynonym);
