pending!(AddParameter);
