//! Diagnose saddle points and predict how SGD escapes them.
