//! Files and R-style formulas to numeric rows, spooled and shuffled.
