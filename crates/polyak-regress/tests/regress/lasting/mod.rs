//! Streams, saved states, merges and later questions.

mod format;
mod merges;
mod questions;
mod resuming;
mod streams;
mod tables;
