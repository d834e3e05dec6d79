pending!(WrapEarlyTerminatorInFunction);
