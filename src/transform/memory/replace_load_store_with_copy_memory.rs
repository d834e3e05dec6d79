pending!(ReplaceLoadStoreWithCopyMemory);
