pending!(AddImageSampleUnusedComponents);
