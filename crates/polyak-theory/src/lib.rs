//! Finite-sample covariances, Gaussian comparison and explicit bounds for averaged SGD.
