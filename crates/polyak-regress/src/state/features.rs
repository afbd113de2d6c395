//! The parts of a state that a release must understand, or else refuse the state by name.

use super::v2;

pub(super) const KNOWN: &[&str] = polyak_table::saved::FEATURES;

pub(super) trait Requires {
    fn features(&self) -> Vec<&'static str>;
}

impl Requires for v2::Options {
    fn features(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

impl Requires for v2::Fit {
    fn features(&self) -> Vec<&'static str> {
        [self.options.features(), self.design.required_features()].concat()
    }
}

impl Requires for v2::Stream {
    fn features(&self) -> Vec<&'static str> {
        let of_fit = match &self.phase {
            v2::Phase::Pilot => self.options.features(),
            v2::Phase::Running(it) => it.start.features(),
            v2::Phase::LaterPilot(it) => it.earlier.features(),
            v2::Phase::Plain(fit) => fit.features(),
        };
        [of_fit, self.input.required_features()].concat()
    }
}
