"""A card for paper: whole points for bands of single attributes."""
