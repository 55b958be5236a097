"""Ways to run the annotator over many notes."""
