pending!(AddCopyMemory);
