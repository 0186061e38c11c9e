"""Routes, and the sampling optimiser that controllers are made from."""
