//! Runs the claims and reports them.
fn main() {}
