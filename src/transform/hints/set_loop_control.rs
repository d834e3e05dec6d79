pending!(SetLoopControl);
