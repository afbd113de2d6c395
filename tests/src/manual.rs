//! The manual's Rust examples, run as doctests.

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/dependent.md")]
struct Dependent;

#[doc = include_str!("../../docs/errata.md")]
struct Errata;

#[doc = include_str!("../../docs/harness.md")]
struct Harness;

#[doc = include_str!("../../docs/intervals.md")]
struct Intervals;

#[doc = include_str!("../../docs/optimizers.md")]
struct Optimizers;

#[doc = include_str!("../../docs/own-oracle.md")]
struct OwnOracle;

#[doc = include_str!("../../docs/saddles.md")]
struct Saddles;

#[doc = include_str!("../../docs/sgd.md")]
struct Sgd;

#[doc = include_str!("../../docs/state.md")]
struct State;
