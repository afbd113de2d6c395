//! Step sizes, their sums and averaging weights for stochastic gradient descent.
