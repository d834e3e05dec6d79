pending!(AddTypeBoolean);
