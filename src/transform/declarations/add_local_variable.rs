pending!(AddLocalVariable);
