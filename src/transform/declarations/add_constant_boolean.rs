pending!(AddConstantBoolean);
