"""Results for people: terminal text, plots and the HTML page."""
