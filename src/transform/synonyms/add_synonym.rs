pending!(AddSynonym);
