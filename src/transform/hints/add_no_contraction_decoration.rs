pending!(AddNoContractionDecoration);
