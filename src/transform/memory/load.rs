pending!(Load);
