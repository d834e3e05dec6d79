pending!(SetFunctionControl);
