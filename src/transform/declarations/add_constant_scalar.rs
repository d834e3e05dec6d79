pending!(AddConstantScalar);
