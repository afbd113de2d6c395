//! A fit in words, so that every front end says the same.

use crate::diagnose::{WarningCode, rounded};
use crate::fit::result::Fit;
use crate::fit::term::Term;
use crate::settings::IntervalKind;
use crate::variance::ClusterCount;

/// With fewer degrees of freedom, a 95% interval is over 5% longer than a normal one.
const FEW_DEGREES: f64 = 35.0;

impl Fit {
    /// The model in one line, such as `Poisson regression: visits ~ age + plan`.
    pub fn title(&self) -> String {
        let (objective, formula) = (&self.inner.objective, self.options().formula());
        let title = objective.loss.family.rules().properties().title;
        let tau = objective.tau().map(|tau| format!(" at tau = {tau}"));
        let threshold = self
            .threshold()
            .map(|it| format!(" with threshold {}", rounded(it, 4)));
        let power = self.options().power().map(|it| format!(" with power {it}"));
        format!(
            "{title} regression{}: {formula}",
            tau.or(threshold).or(power).unwrap_or_default()
        )
    }

    /// The named lines that belong under a table whose intervals are of this `kind`: the rows,
    /// condition, event, weights, frequency, clusters, gap and intervals. The wording is for readers, and may change.
    pub fn facts(&self, kind: IntervalKind) -> Vec<(&'static str, String)> {
        let options = self.options();
        let event = self
            .event()
            .map(|event| format!("{} is {event}", self.design().outcome_name()));
        let counted = |(it, column): (ClusterCount, &str)| {
            format!(
                "{}{} by {column}",
                if it.exact { "" } else { "about " },
                it.count
            )
        };
        let clusters = self
            .inner
            .cluster_counts()
            .map(counted)
            .reduce(|first, second| format!("{first}, and {second}"));
        let filter = options
            .filter()
            .map(|it| format!("{it} ({} rows left out)", self.rows_filtered()));
        let plain = options
            .plain()
            .map(|(c0, k0, gamma)| format!("plain, of {c0}/({k0} + k)^{gamma}"));
        let blocks = self
            .inner
            .effective
            .clusters()
            .filter(|_| options.dependent());
        let blocks =
            blocks.map(|it| format!("in time, allowed for by {} blocks of rows", it.count));
        let gap = self.convergence().map_or("not measured".to_owned(), |it| {
            let bound = (100.0 * it.gap).ceil().max(1.0) / 100.0;
            match it.passes {
                0 => format!(
                    "about {bound} standard errors from the exact optimum, by the stream's estimate"
                ),
                _ => format!("within {bound} standard errors of the exact optimum"),
            }
        });
        let (name, caveat) = match kind {
            _ if !self.has_few_degrees(kind) => (kind.as_str(), ""),
            IntervalKind::Normal => ("t", ""),
            _ if kind.is_corrected() => (kind.as_str(), ""),
            _ => (kind.as_str(), "; too short where df is small"),
        };
        let intervals = match kind {
            IntervalKind::Sandwich if clusters.is_some() => {
                "t, from the clustered sandwich (CR1)".to_owned()
            }
            IntervalKind::Sandwich if options.absorbs() => "sandwich (HC1)".to_owned(),
            IntervalKind::Sandwich => "sandwich (HC0)".to_owned(),
            _ if self.inner.is_linearised => format!(
                "{name}, from {} linearised replicas, which take no steps of SGD{caveat}",
                self.replica_count()
            ),
            _ => format!(
                "{name}, from {} bootstrap replicas{caveat}",
                self.replica_count()
            ),
        };
        let facts = [
            ("Rows", Some(self.rows_in_words())),
            ("Where", filter),
            ("Event", event),
            ("Weights", options.weights().map(str::to_owned)),
            ("Frequency", options.frequency().map(str::to_owned)),
            ("Clusters", clusters),
            ("Dependence", blocks),
            ("Steps", plain),
            ("Gap", Some(gap)),
            ("Intervals", Some(intervals)),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// Whether a table with intervals of this kind should show the
    /// [degrees of freedom](crate::Term::degrees_of_freedom), since some term has few.
    pub fn has_few_degrees(&self, kind: IntervalKind) -> bool {
        let is_few = |term: &Term| term.degrees_of_freedom.is_some_and(|it| it < FEW_DEGREES);
        self.terms_at(self.options().level(), kind)
            .is_ok_and(|terms| terms.iter().any(is_few))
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
        let blame = |(column, rows): &(String, u64)| match [
            self.options().weights(),
            self.options().frequency(),
        ]
        .contains(&Some(column))
        {
            true => format!("{rows} without a positive {column}"),
            false => format!("{rows} without {column}"),
        };
        let mut blamed: Vec<String> = self.dropped_by().iter().map(blame).collect();
        let absorbed = self.absorbed().into_iter().flat_map(|it| {
            [
                (it.singletons, "alone in a level"),
                (it.without_variation, "in levels whose outcome never varies"),
            ]
        });
        blamed.extend(
            absorbed
                .filter(|&(rows, _)| rows > 0)
                .map(|(rows, why)| format!("{rows} {why}")),
        );
        match self.rows_dropped() + self.absorbed().map_or(0, |it| it.rows_left_out()) {
            0 => format!("{} used, none dropped", self.rows_used()),
            dropped => format!(
                "{} used, {dropped} dropped ({})",
                self.rows_used(),
                blamed.join(", ")
            ),
        }
    }
}
