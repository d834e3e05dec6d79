pending!(AddTypeStruct);
