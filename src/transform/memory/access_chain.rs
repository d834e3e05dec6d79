pending!(AccessChain);
