//! A fit in words, so that every front end says the same.

use crate::diagnose::{WarningCode, rounded};
use crate::fit::result::Fit;
use crate::settings::IntervalKind;

impl Fit {
    /// The model in one line, such as `Poisson regression: visits ~ age + plan`.
    pub fn title(&self) -> String {
        let (objective, formula) = (&self.inner.objective, self.options().formula());
        let title = objective.family.rules().properties().title;
        let tau = objective.tau().map(|tau| format!(" at tau = {tau}"));
        let threshold = self
            .threshold()
            .map(|it| format!(" with threshold {}", rounded(it, 4)));
        format!(
            "{title} regression{}: {formula}",
            tau.or(threshold).unwrap_or_default()
        )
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
