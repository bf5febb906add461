"""Running trials in Harbor's order. `trial` has the order; `runner` runs many at once."""
