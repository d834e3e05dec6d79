pending!(Store);
