pending!(AddConstantNull);
