pending!(AddConstantComposite);
