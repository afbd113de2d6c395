//! Averaged SGD with multiplier-bootstrap confidence sets.
