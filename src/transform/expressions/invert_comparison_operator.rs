pending!(InvertComparisonOperator);
