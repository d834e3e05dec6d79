pending!(WrapVectorSynonym);
