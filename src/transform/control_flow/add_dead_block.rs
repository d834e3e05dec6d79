pending!(AddDeadBlock);
