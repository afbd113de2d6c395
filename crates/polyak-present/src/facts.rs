//! The named lines under a table.

use polyak_regress::Fit;

use crate::View;

pub(crate) fn facts(view: &View) -> Vec<(&'static str, String)> {
    let mut facts = view.fit.facts(view.kind);
    if view.simultaneous {
        facts.retain(|(name, _)| *name != "Intervals");
        let source = match view.fit.replica_count() {
            0 => "by Bonferroni's rule".into(),
            replicas => format!("from {replicas} replicas"),
        };
        facts.push((
            "Intervals",
            format!("simultaneous over all terms, {source}"),
        ));
    }
    facts
}

/// Each factor whose first level some term leaves out, as in `region = north`.
pub(crate) fn baselines(fit: &Fit) -> Vec<String> {
    let groups = fit.design().groups();
    let baseline = |(factor, levels): (&str, &[String])| {
        let first = levels.first()?;
        let part = format!(":{factor}{first}:");
        let has_first = |name: &String| format!(":{name}:").contains(&part);
        groups
            .iter()
            .filter(|group| group.variables().iter().any(|it| it == factor))
            .any(|group| !fit.names()[group.columns()].iter().any(has_first))
            .then(|| format!("{factor} = {first}"))
    };
    let factors = fit.design().factors().into_iter();
    factors.filter_map(baseline).collect()
}
