pending!(ExpandVectorReduction);
