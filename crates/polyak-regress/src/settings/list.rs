//! Each setting, listed once: its type, its default, and whether joined fits must agree on it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use crate::family::Family;
use crate::settings::choices::IntervalKind;

/// The seed of a fit that names none.
pub const DEFAULT_SEED: u64 = 1;

type Show<T> = fn(&T) -> String;

/// `Some((name, show))` marks a setting that changes the estimate or the replicas.
macro_rules! settings {
    ($($field:ident: $type:ty = $default:expr, $shared:expr;)*) => {
        #[derive(Debug, Clone, PartialEq)]
        pub(crate) struct Settings {
            $(pub(crate) $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// Names the first setting that keeps two fits from being joined, and its two values.
            pub(crate) fn difference(&self, here: &str, other: &Self, there: &str) -> Option<String> {
                $(let shared: Option<(&str, Show<$type>)> = $shared;
                if let Some((name, show)) = shared.filter(|_| self.$field != other.$field) {
                    let (ours, theirs) = (show(&self.$field), show(&other.$field));
                    return Some(format!("{name} is {ours} in {here} but {theirs} in {there}"));
                })*
                None
            }
        }
    };
}

settings! {
    formula: String = String::new(), Some(("the formula", |it| format!("'{it}'")));
    family: Family = Family::default(), Some(("the family", Family::to_string));
    tau: Option<f64> = None, Some(("tau", given));
    threshold: Option<f64> = None, Some(("the threshold", given));
    power: Option<f64> = None, Some(("the power", given));
    cluster: Option<String> = None, Some(("the cluster column", column));
    second_cluster: Option<String> = None, Some(("the second cluster column", column));
    dependent: bool = false, Some(("dependent", |it| given(&it.then_some("given"))));
    weights: Option<String> = None, Some(("the weights column", column));
    frequency: Option<String> = None, Some(("the frequency column", column));
    filter: Option<String> = None, Some(("the condition on rows", column));
    baselines: BTreeMap<String, String> = BTreeMap::new(), Some(("the choice of baselines", baselines));
    margins: bool = false, None;
    plain: Option<(f64, f64, f64)> = None, Some(("plain", schedule));
    seed: u64 = DEFAULT_SEED, Some(("the seed", u64::to_string));
    replicas: usize = 1000, Some(("the number of replicas", replicas));
    levels: BTreeMap<String, Vec<String>> = BTreeMap::new(), None;
    level: f64 = 0.95, None;
    interval: Option<IntervalKind> = None, None;
    memory: usize = 256 << 20, None;
    temp_dir: Option<PathBuf> = None, None;
    threads: Option<usize> = None, None;
}

fn given(value: &Option<impl Display>) -> String {
    value
        .as_ref()
        .map_or("not given".into(), |value| value.to_string())
}

fn column(name: &Option<String>) -> String {
    given(&name.as_ref().map(|name| format!("'{name}'")))
}

fn schedule(steps: &Option<(f64, f64, f64)>) -> String {
    given(&steps.map(|(c0, k0, gamma)| format!("{c0},{k0},{gamma}")))
}

fn baselines(chosen: &BTreeMap<String, String>) -> String {
    let pairs: Vec<String> = chosen
        .iter()
        .map(|(factor, level)| format!("{factor}={level}"))
        .collect();
    column(&(!pairs.is_empty()).then(|| pairs.join(", ")))
}

fn replicas(count: &usize) -> String {
    match count {
        0 => "0 (for the sandwich interval)".into(),
        _ => count.to_string(),
    }
}

impl Settings {
    pub(super) fn interval(&self) -> IntervalKind {
        self.interval.unwrap_or(match self.plain {
            Some(_) => IntervalKind::Basic,
            None => IntervalKind::Normal,
        })
    }
}
