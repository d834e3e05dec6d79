pending!(AddEarlyTerminatorWrapper);
