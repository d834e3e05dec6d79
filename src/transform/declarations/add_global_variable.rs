pending!(AddGlobalVariable);
