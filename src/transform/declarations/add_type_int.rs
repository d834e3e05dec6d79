pending!(AddTypeInt);
