//! Stochastic gradients, losses and test problems with known answers.
