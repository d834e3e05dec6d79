pending!(ReplaceConstantWithUniform);
