pending!(FunctionCall);
