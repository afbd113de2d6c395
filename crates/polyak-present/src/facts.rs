//! The named lines under a table.

use polyak_regress::{AbsorbedFactor, Absorption, Fit};
use polyak_report::number;

use crate::View;

pub(crate) fn facts(view: &View) -> Vec<(&'static str, String)> {
    let fit = view.fit;
    let mut facts = fit.facts(view.kind);
    if view.simultaneous {
        facts.retain(|(name, _)| *name != "Intervals");
        let source = match fit.replica_count() {
            0 => "by Bonferroni's rule".into(),
            replicas => format!("from {replicas} replicas"),
        };
        let others = match view.margins.is_empty() && view.dispersion.is_none() {
            true => "",
            false => "; each other one holds alone",
        };
        let intervals = format!("simultaneous over all terms, {source}{others}");
        facts.push(("Intervals", intervals));
    }
    let baselines = view.baselines().into_iter();
    let baselines = baselines.map(|(factor, level)| format!("{factor} = {level}"));
    let statistics = statistics(fit).into_iter();
    let statistics = statistics.filter_map(|(name, value)| Some(format!("{name} {}", value?.1)));
    let of_the_model = [
        ("Absorbed", fit.absorbed().map(absorbed)),
        ("Baselines", listed(baselines)),
        ("Fit", listed(statistics)),
    ];
    let of_the_model = of_the_model.into_iter();
    // The lines on the method stay last.
    let at = facts.iter().position(|(name, _)| *name == "Gap");
    let at = at.unwrap_or(facts.len());
    facts.splice(
        at..at,
        of_the_model.filter_map(|(name, value)| Some((name, value?))),
    );
    facts
}

fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    items.reduce(|list, item| format!("{list}, {item}"))
}

fn absorbed(absorption: &Absorption) -> String {
    let factor = |it: &AbsorbedFactor| match it.levels_used() {
        1 => format!("{} (1 level)", it.name()),
        levels => format!("{} ({levels} levels)", it.name()),
    };
    let factors = listed(absorption.factors().iter().map(factor)).unwrap_or_default();
    match absorption.is_bias_corrected() {
        true => format!("{factors}; the terms are corrected for the bias that this brings"),
        false => factors,
    }
}

/// Each statistic's name, and its value and rounded text if the fit has it.
pub(crate) fn statistics(fit: &Fit) -> [(&'static str, Option<(f64, String)>); 4] {
    let statistics = fit.statistics();
    let rounded =
        |value: Option<f64>, digits| value.map(|it| (it, number::significant(it, digits)));
    [
        ("R²", rounded(statistics.r_squared, 4)),
        ("log-likelihood", rounded(statistics.log_likelihood, 6)),
        ("deviance", rounded(statistics.deviance, 6)),
        ("mean outcome", rounded(statistics.outcome_mean, 4)),
    ]
}

impl<'a> View<'a> {
    /// Each factor whose first level some term leaves out, with that level.
    pub fn baselines(&self) -> Vec<(&'a str, &'a str)> {
        let fit = self.fit;
        let groups = fit.design().groups();
        let baseline = |(factor, levels): (&'a str, &'a [String])| {
            let first = levels.first()?;
            let part = format!(":{factor}{first}:");
            let has_first = |name: &String| format!(":{name}:").contains(&part);
            groups
                .iter()
                .filter(|group| group.variables().iter().any(|it| it == factor))
                .any(|group| !fit.names()[group.columns()].iter().any(has_first))
                .then_some((factor, first.as_str()))
        };
        let factors = fit.design().factors().into_iter();
        factors.filter_map(baseline).collect()
    }
}
