pending!(ReplaceCopyObjectWithStoreLoad);
