pending!(VectorShuffle);
