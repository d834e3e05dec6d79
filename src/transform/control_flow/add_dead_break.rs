pending!(AddDeadBreak);
