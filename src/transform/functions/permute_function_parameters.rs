pending!(PermuteFunctionParameters);
