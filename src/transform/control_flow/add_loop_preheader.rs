pending!(AddLoopPreheader);
