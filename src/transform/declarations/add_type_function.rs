pending!(AddTypeFunction);
