//! A fit in words, so that every front end says the same.

use crate::choice::{Family, IntervalKind};
use crate::result::Fit;
use crate::term::Term;
use crate::warning::WarningCode;

impl Fit {
    /// The model in one line, such as `Poisson regression: visits ~ age + plan`.
    pub fn title(&self) -> String {
        let model = match (
            self.options().family(),
            self.options().tau(),
            self.threshold(),
        ) {
            (_, Some(tau), _) => format!("Quantile regression at tau = {tau}"),
            (_, _, Some(threshold)) => {
                format!("Huber regression with threshold {}", short(threshold))
            }
            (Family::Logistic, ..) => "Logistic regression".to_owned(),
            (Family::Poisson, ..) => "Poisson regression".to_owned(),
            _ => "Linear regression".to_owned(),
        };
        format!("{model}: {}", self.options().formula())
    }

    /// The named lines that belong under a table whose intervals are of this `kind`: the rows,
    /// event, weights, clusters, gap and intervals. The wording is for readers, and may change.
    pub fn facts(&self, kind: IntervalKind) -> Vec<(&'static str, String)> {
        let options = self.options();
        let event = self
            .event()
            .map(|event| format!("{} is {event}", self.design().outcome_name()));
        let clusters = self
            .clusters()
            .zip(options.cluster())
            .map(|(clusters, column)| {
                format!(
                    "{}{} by {column}",
                    if clusters.exact { "" } else { "about " },
                    clusters.count
                )
            });
        let plain = options
            .plain()
            .map(|(c0, k0, gamma)| format!("plain, of {c0}/({k0} + k)^{gamma}"));
        let gap = match self.gap() {
            None => "not measured".to_owned(),
            Some(gap) => {
                let bound = (100.0 * gap).ceil().max(1.0) / 100.0;
                format!("within {bound} standard errors of the exact optimum")
            }
        };
        let intervals = match kind {
            IntervalKind::Sandwich => "sandwich (HC0)".to_owned(),
            _ => format!("{kind}, from {} bootstrap replicas", self.replica_count()),
        };
        let facts = [
            ("Rows", Some(self.rows_in_words())),
            ("Event", event),
            ("Weights", options.weights().map(str::to_owned)),
            ("Clusters", clusters),
            ("Steps", plain),
            ("Gap", Some(gap)),
            ("Intervals", Some(intervals)),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// The code of the first warning that puts this term in doubt, for the end of its row.
    pub fn warning_on(&self, term: &str) -> Option<WarningCode> {
        // These name the columns in which they saw the trouble, but concern every term.
        let general = [WarningCode::RowOrder, WarningCode::Outlier];
        let naming = self
            .warnings()
            .iter()
            .filter(|warning| warning.terms.iter().any(|name| name == term));
        naming
            .map(|warning| warning.code)
            .find(|code| !general.contains(code))
    }

    fn rows_in_words(&self) -> String {
        let blame = |(column, rows): &(String, u64)| match self.options().weights() {
            Some(weights) if weights == column => format!("{rows} without a positive {column}"),
            _ => format!("{rows} without {column}"),
        };
        let blamed: Vec<String> = self.dropped_by().iter().map(blame).collect();
        match self.rows_dropped() {
            0 => format!("{} used, none dropped", self.rows_used()),
            dropped => format!(
                "{} used, {dropped} dropped ({})",
                self.rows_used(),
                blamed.join(", ")
            ),
        }
    }
}

/// Four significant digits.
fn short(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

impl Family {
    /// What an [exponentiated](Term::exponentiated) coefficient is called, in the families where
    /// it means something: `odds ratio` or `rate ratio`.
    pub fn ratio_name(self) -> Option<&'static str> {
        match self {
            Self::Logistic => Some("odds ratio"),
            Self::Poisson => Some("rate ratio"),
            _ => None,
        }
    }
}

impl Term {
    /// The term as an odds or rate ratio: exp of the estimate and of the interval's ends, with the
    /// delta method's standard error and the same p-value. A number that overflows is withheld.
    #[must_use]
    pub fn exponentiated(&self) -> Self {
        let finite = |value: f64| value.is_finite().then_some(value);
        let [estimate, lower, upper] =
            [self.estimate, self.lower, self.upper].map(|value| finite(value?.exp()));
        let std_error = estimate
            .zip(self.std_error)
            .and_then(|(ratio, error)| finite(ratio * error));
        Self {
            estimate,
            std_error,
            lower,
            upper,
            ..self.clone()
        }
    }
}
