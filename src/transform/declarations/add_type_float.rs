pending!(AddTypeFloat);
