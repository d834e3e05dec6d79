pending!(AddTypePointer);
