//! What each of the other ways to run a fit cannot do, and why.

use crate::error::{Error, Result};
use crate::family::Parameter;
use crate::settings::choices::IntervalKind;
use crate::settings::options::Options;

const WHOLE: &str = "fit all the rows together on one machine, where those that exceed the memory go to a temporary file";

/// A way to fit that does not have all the rows at hand for many passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Plain,
    Stream,
    Merge,
    Partitions,
}

impl Options {
    pub(crate) fn check_method(&self, method: Method) -> Result<()> {
        let (subject, remedy) = match method {
            Method::Plain => ("a plain fit", "leave out plain"),
            Method::Stream => ("a stream", WHOLE),
            Method::Merge => ("a merge", WHOLE),
            Method::Partitions => ("a fit in partitions", WHOLE),
        };
        let is_one_pass = matches!(method, Method::Plain | Method::Stream);
        let refusal = if self.absorbs() {
            "absorb effects, which takes many passes over all the rows of each level"
        } else if self.second_cluster().is_some() {
            "give two-way clustered errors, which take a pass over all the rows of each cluster"
        } else if self.cluster().is_some() && self.interval() == IntervalKind::Sandwich {
            "give the sandwich interval with cluster, which takes a pass over all the rows of each cluster"
        } else if self.margins() {
            "give margins, which take a pass over all the rows at the final estimate"
        } else if self.family().parameter() == Parameter::Dispersion && method != Method::Partitions
        {
            "fit the negbin family, whose dispersion takes passes over all the rows, though the poisson family estimates the same log mean"
        } else if self.model.has_frequencies() && is_one_pass {
            "take rows that stand for many, since each step is that of one observation"
        } else {
            return Ok(());
        };
        Err(Error::usage(format!(
            "{subject} cannot {refusal}; {remedy}"
        )))
    }
}
