pending!(AddRelaxedDecoration);
