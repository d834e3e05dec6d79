pending!(PushIdThroughVariable);
