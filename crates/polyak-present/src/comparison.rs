//! Several fits side by side.

use std::collections::HashSet;
use std::ops::Range;

use polyak_regress::{Fit, IntervalKind, Term};
use polyak_report::{Cell, SideBySide};

use crate::view::{Refusal, spelled};
use crate::{View, facts, text};

/// The p-values under which an estimate gets one, two and three stars.
const STARS: [f64; 3] = [0.05, 0.01, 0.001];
const IN_DOUBT: char = '†';

/// Fits that are to stand side by side, a column each.
#[derive(Debug, Clone)]
pub struct Comparison<'a> {
    columns: Vec<(String, View<'a>)>,
    omitted: Vec<String>,
    stars: bool,
}

impl<'a> Comparison<'a> {
    /// Each view under its name.
    pub fn new(columns: impl IntoIterator<Item = (impl Into<String>, View<'a>)>) -> Self {
        let named = |(name, view): (_, _)| (Into::into(name), view);
        Self {
            columns: columns.into_iter().map(named).collect(),
            omitted: Vec::new(),
            stars: false,
        }
    }

    /// Marks the estimates whose p-values are under 0.05, 0.01 and 0.001.
    #[must_use]
    pub fn stars(self, stars: bool) -> Self {
        Self { stars, ..self }
    }

    /// Leaves out the rows of a term or of a factor, and says only which fits have it.
    ///
    /// # Errors
    /// If none does.
    pub fn omit(mut self, term: impl Into<String>) -> Result<Self, Refusal> {
        let term = term.into();
        let mut views = self.columns.iter().map(|(_, view)| view);
        match views.clone().next() {
            Some(first) if views.all(|view| columns_of(view.fit, &term).is_none()) => {
                Err(Refusal(format!(
                    "{} names {term:?}, but no fit has a term or a factor of that name",
                    spelled(first.notation, "omit")
                )))
            }
            _ => {
                self.omitted.push(term);
                Ok(self)
            }
        }
    }

    /// The table, to be written in any format.
    pub fn table(&self) -> SideBySide {
        let mut table = SideBySide::new(self.columns.iter().map(|(name, _)| name));
        table.part("model", "");
        self.add_facts(&mut table, model);
        table.part("terms", "");
        for (column, view) in self.views() {
            self.add_terms(&mut table, column, &view.shown_terms());
        }
        self.add_further(&mut table, ("dispersion", ""), |view| {
            view.dispersion.as_slice()
        });
        let margins = ("margins", "Average marginal effects");
        self.add_further(&mut table, margins, |view| &view.margins);
        self.add_controls(&mut table);
        table.part("sample", "");
        self.add_facts(&mut table, sample);
        table.part("statistics", "");
        self.add_facts(&mut table, statistics);
        self.notes().into_iter().for_each(|note| table.note(note));
        table
    }

    /// Adds a part for estimates other than the terms, which may share their names.
    fn add_further(
        &self,
        table: &mut SideBySide,
        (key, heading): (&str, &str),
        terms_of: for<'v> fn(&'v View<'a>) -> &'v [Term],
    ) {
        table.part(key, heading);
        for (column, view) in self.views() {
            self.add_terms(table, column, terms_of(view));
        }
    }

    fn add_terms(&self, table: &mut SideBySide, column: usize, terms: &[Term]) {
        let view = &self.columns[column].1;
        let hidden = self.hidden_terms(view.fit);
        for term in terms.iter().filter(|it| !hidden.contains(&it.name)) {
            table.estimate(column, self.row(view, term));
        }
    }

    /// Says which fits have each term that is left out, and each absorbed factor.
    fn add_controls(&self, table: &mut SideBySide) {
        table.part("controls", "");
        for term in &self.omitted {
            for (column, view) in self.views() {
                table.fact(
                    column,
                    term,
                    yes_or_no(columns_of(view.fit, term).is_some()),
                );
            }
        }
        let absorbed = |view: &View<'a>| view.fit.options().formula().absorbed();
        for factor in self.views().flat_map(|(_, view)| absorbed(view)) {
            for (column, view) in self.views() {
                let is_absorbed = yes_or_no(absorbed(view).contains(factor));
                table.fact(column, format!("Absorbed: {factor}"), is_absorbed);
            }
        }
    }

    fn views(&self) -> impl Iterator<Item = (usize, &View<'a>)> {
        self.columns.iter().map(|(_, view)| view).enumerate()
    }

    /// Adds the rows that any fit has a cell for, in the order in which `list` names them all.
    fn add_facts<const N: usize>(&self, table: &mut SideBySide, list: fn(&View) -> Facts<N>) {
        let lists: Vec<_> = self.views().map(|(_, view)| list(view)).collect();
        for row in 0..N {
            for (column, list) in lists.iter().enumerate() {
                if let (name, Some(cell)) = &list[row] {
                    table.fact(column, *name, cell.clone());
                }
            }
        }
    }

    fn hidden_terms<'f>(&self, fit: &'f Fit) -> HashSet<&'f String> {
        let omitted = self.omitted.iter().filter_map(|it| columns_of(fit, it));
        omitted.flat_map(|columns| &fit.names()[columns]).collect()
    }

    fn row(&self, view: &View, term: &Term) -> polyak_report::Coefficient {
        let is_under = |bound: &&f64| self.stars && term.p_value.is_some_and(|p| p < **bound);
        let mut marks = "*".repeat(STARS.iter().filter(is_under).count());
        marks.extend(view.fit.warning_on(&term.name).map(|_| IN_DOUBT));
        text::row(term, false).note(marks)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.shared_notes(|view| {
            let shown = view.ratio_name.map(|name| format!("Terms are {name}s. "));
            let source = match view.kind {
                IntervalKind::Sandwich => "by the sandwich formula".into(),
                _ => format!("from {} replicas", view.fit.replica_count()),
            };
            let shown = shown.unwrap_or_default();
            vec![format!(
                "{shown}Robust standard errors are in brackets, {source}."
            )]
        });
        if self.stars {
            let [one, two, three] = STARS;
            notes.push(format!(
                "Stars: * p < {one}, ** p < {two}, *** p < {three}."
            ));
        }
        notes.extend(self.shared_notes(|view| {
            let baselines = view.baselines().into_iter();
            let baselines =
                baselines.map(|(factor, level)| format!("Baseline: {factor} = {level}."));
            let filter = view.fit.options().filter();
            let filter = filter.map(|it| format!("Only rows where {it}."));
            let is_corrected = view.fit.absorbed().is_some_and(|it| it.is_bias_corrected());
            let correction = "Terms are corrected for the bias that absorbed effects bring.";
            let correction = is_corrected.then(|| correction.into());
            baselines.chain(filter).chain(correction).collect()
        }));
        notes.extend(self.shared_notes(|view| {
            let warnings = view.warnings().into_iter().map(|warning| {
                let marked = |term: &String| view.fit.warning_on(term) == Some(warning.code);
                let mark = warning.terms.iter().any(marked).then_some(IN_DOUBT);
                let mark = mark.map(String::from).unwrap_or_default();
                format!("Warning{mark} ({}): {}", warning.code, warning.message)
            });
            warnings.collect()
        }));
        notes
    }

    /// Each fit's notes, once each. One that is not true of all the fits names those it is true of.
    fn shared_notes(&self, notes_of: impl Fn(&View) -> Vec<String>) -> Vec<String> {
        let mut notes: Vec<(String, Vec<&str>)> = Vec::new();
        for (name, view) in &self.columns {
            for note in notes_of(view) {
                match notes.iter_mut().find(|(known, _)| *known == note) {
                    Some((_, names)) => names.push(name),
                    None => notes.push((note, vec![name])),
                }
            }
        }
        let worded = |(note, names): (String, Vec<&str>)| match names.len() < self.columns.len() {
            true => format!("In {}: {note}", names.join(", ")),
            false => note,
        };
        notes.into_iter().map(worded).collect()
    }
}

/// Rows of the table by name, each with this fit's cell if it has one.
type Facts<const N: usize> = [(&'static str, Option<Cell>); N];

fn model(view: &View) -> Facts<3> {
    let fit = view.fit;
    let title = fit.title();
    let family = title.split_once(": ").map_or(&*title, |(family, _)| family);
    [
        ("Outcome", Some(fit.design().outcome_name().into())),
        ("Event", fit.event().map(Cell::from)),
        ("Model", Some(family.replace(" regression", "").into())),
    ]
}

fn sample(view: &View) -> Facts<7> {
    let (fit, options) = (view.fit, view.fit.options());
    [
        ("Weights", options.weights().map(Cell::from)),
        ("Frequency", options.frequency().map(Cell::from)),
        ("Clustered by", options.cluster().map(Cell::from)),
        ("Clusters", fit.clusters().map(|it| it.count.into())),
        (
            "Also clustered by",
            options.second_cluster().map(Cell::from),
        ),
        (
            "Those clusters",
            fit.second_clusters().map(|it| it.count.into()),
        ),
        ("Rows", Some(fit.rows_used().into())),
    ]
}

fn statistics(view: &View) -> Facts<4> {
    let [r_squared, log_likelihood, deviance, mean] = facts::statistics(view.fit)
        .map(|(_, value)| value.map(|(value, shown)| Cell::number(value, shown)));
    [
        ("R²", r_squared),
        ("Log-likelihood", log_likelihood),
        ("Deviance", deviance),
        ("Mean outcome", mean),
    ]
}

fn yes_or_no(is_so: bool) -> Cell {
    if is_so { "yes" } else { "no" }.into()
}

/// The places of the terms that a name stands for: its own, or those of a factor's levels.
fn columns_of(fit: &Fit, name: &str) -> Option<Range<usize>> {
    let groups = fit.design().groups();
    let group = groups.iter().find(|group| group.label() == name);
    let term = || fit.names().iter().position(|term| term == name);
    group
        .map(|group| group.columns())
        .or_else(|| term().map(|at| at..at + 1))
}
