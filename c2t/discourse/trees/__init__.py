"""RST trees: the data structure, file formats and rendering."""
