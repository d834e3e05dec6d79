pending!(ReplaceCopyMemoryWithLoadStore);
