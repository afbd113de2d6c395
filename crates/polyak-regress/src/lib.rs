//! Self-tuning regression by SGD, with bootstrap intervals.
