pending!(AddDeadContinue);
