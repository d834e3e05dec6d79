pending!(AddTypeArray);
