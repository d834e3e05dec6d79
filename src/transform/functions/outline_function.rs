pending!(OutlineFunction);
