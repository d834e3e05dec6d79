pending!(AddSpecConstantOp);
