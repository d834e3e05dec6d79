pending!(AddFunction);
