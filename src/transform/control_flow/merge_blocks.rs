pending!(MergeBlocks);
