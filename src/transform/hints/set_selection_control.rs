pending!(SetSelectionControl);
