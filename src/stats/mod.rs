//! Intervals, paired tests and percentiles. No I/O, and it knows nothing of models.
