"""Reading runs with no model: whose fault a failure was, and whether a pass was earned."""
