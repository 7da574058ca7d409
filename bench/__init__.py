"""`make bench`. Figures mean something only beside those of the same run."""
