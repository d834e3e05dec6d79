pending!(AddOpphiSynonym);
