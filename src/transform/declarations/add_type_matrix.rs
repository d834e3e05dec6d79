pending!(AddTypeMatrix);
