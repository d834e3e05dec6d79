pending!(InlineFunction);
