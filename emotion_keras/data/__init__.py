"""Reading and writing tables, word vectors and lexicons, and feeding them to Keras."""
