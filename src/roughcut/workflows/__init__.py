"""Whole jobs, from a file to a result. The command line only hands them its arguments."""
