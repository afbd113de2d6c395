//! Why two fits cannot be joined.

use std::fmt::Display;

use crate::options::Options;

/// A setting that two fits must share, and its value in each.
pub(crate) struct Difference {
    setting: &'static str,
    values: [String; 2],
}

impl Difference {
    /// A clause that names the setting, both values and where they come from.
    pub(crate) fn between(&self, first: &str, second: &str) -> String {
        let Self {
            setting,
            values: [ours, theirs],
        } = self;
        format!("{setting} is {ours} in {first} but {theirs} in {second}")
    }
}

fn given(value: Option<impl Display>) -> String {
    value.map_or_else(|| "not given".into(), |value| value.to_string())
}

impl Options {
    /// The first setting that changes the estimate or the replicas and differs in `other`.
    pub(crate) fn difference(&self, other: &Self) -> Option<Difference> {
        let mut pairs = self.identity().into_iter().zip(other.identity());
        let ((setting, ours), (_, theirs)) = pairs.find(|(ours, theirs)| ours != theirs)?;
        Some(Difference {
            setting,
            values: [ours, theirs],
        })
    }

    fn identity(&self) -> [(&'static str, String); 9] {
        let replicas = match self.replicas {
            0 => "0 (for the sandwich interval)".into(),
            replicas => replicas.to_string(),
        };
        let plain = self
            .plain()
            .map(|(c0, k0, gamma)| format!("{c0},{k0},{gamma}"));
        [
            ("the formula", format!("'{}'", self.formula())),
            ("the family", self.family.to_string()),
            ("tau", given(self.tau)),
            ("the threshold", given(self.threshold)),
            (
                "the cluster column",
                given(self.cluster().map(|name| format!("'{name}'"))),
            ),
            (
                "the weights column",
                given(self.weights().map(|name| format!("'{name}'"))),
            ),
            ("plain", given(plain)),
            ("the seed", self.seed.to_string()),
            ("the number of replicas", replicas),
        ]
    }
}
