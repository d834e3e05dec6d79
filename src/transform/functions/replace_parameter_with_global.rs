pending!(ReplaceParameterWithGlobal);
