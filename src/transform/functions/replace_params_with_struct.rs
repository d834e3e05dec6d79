pending!(ReplaceParamsWithStruct);
