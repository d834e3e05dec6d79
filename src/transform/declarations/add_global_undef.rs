pending!(AddGlobalUndef);
