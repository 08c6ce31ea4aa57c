"""A model for programs: the model file, SQL, Python and LERS."""
