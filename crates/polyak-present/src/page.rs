//! The HTML report and its words.

use polyak_regress::Term;
use polyak_report::{Chart, Mark, Page, Section, number};

use crate::{View, facts, figures, text};

/// More small charts than this would make a page that is slow to open and of no use to read.
const MOST_PANELS: usize = 200;

/// Where a report's numbers came from, which a fit does not know.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Origin {
    files: Vec<String>,
    states: Vec<String>,
    command: Option<String>,
}

impl Origin {
    /// Names the files whose rows were fitted.
    pub fn files(self, files: impl IntoIterator<Item = String>) -> Self {
        let files = files.into_iter().collect();
        Self { files, ..self }
    }

    /// Names the saved fits that were read.
    pub fn states(self, states: impl IntoIterator<Item = String>) -> Self {
        let states = states.into_iter().collect();
        Self { states, ..self }
    }

    /// Gives the command that repeats the fit.
    pub fn command(self, command: String) -> Self {
        let command = Some(command);
        Self { command, ..self }
    }
}

impl View<'_> {
    /// One self-contained page, with the tables and the figures.
    pub fn to_page(&self, origin: &Origin) -> String {
        render(self, origin)
    }
}

fn render(view: &View, origin: &Origin) -> String {
    let title = view.fit.title();
    let (model, formula) = title.split_once(": ").unwrap_or((&title, ""));
    let sections = [
        Some(table(view, origin)),
        margins(view),
        origin.command.as_deref().map(command),
        plot(view),
        // With absorbed effects, no estimate follows the rows as they come.
        view.fit.absorbed().is_none().then(|| paths(view)),
        replicas(view),
    ];
    sections
        .into_iter()
        .flatten()
        .fold(Page::new(model).subtitle(formula), Page::section)
        .to_html()
}

fn table(view: &View, origin: &Origin) -> Section {
    let mut section = Section::new("Coefficients").id("coefficients");
    for warning in view.warnings() {
        section = section.note(
            Mark::Warning,
            format!("Warning ({}): {}", warning.code, warning.message),
        );
    }
    let mut facts = facts::facts(view);
    for (name, list) in [("Files", &origin.files), ("Saved fits", &origin.states)] {
        facts.extend((!list.is_empty()).then(|| (name, list.join(", "))));
    }
    facts.push(("Seed", view.fit.options().seed().to_string()));
    if view.fit.warnings().is_empty() {
        facts.push(("Warnings", "none".into()));
    }
    let section = section
        .table(&text::coefficients(view).table())
        .facts(facts);
    text::answers(view).fold(section, |section, answer| section.table(&answer))
}

fn margins(view: &View) -> Option<Section> {
    let summary = "The change in the fitted outcome for one more unit of a column, through all its \
                   terms, or for a level in place of its baseline. Each is averaged over the rows.";
    let section = Section::new("Marginal effects").id("margins");
    Some(section.summary(summary).table(&text::margins(view)?))
}

fn plot(view: &View) -> Option<Section> {
    let summary = format!(
        "Each line is a {} interval, in the term's own units. The dashed line marks \
         no effect, and the intervals that reach it are grey.",
        number::percent(view.level)
    );
    Some(
        Section::new("Coefficient plot")
            .id("plot")
            .summary(summary)
            .figure(figures::coefficient_plot(view)?),
    )
}

fn paths(view: &View) -> Section {
    let section = Section::new("Path of the estimate").id("path");
    if view.fit.path().len() < 2 {
        return section.summary(
            "There is no path to show: this fit was merged, or had few enough rows to be solved \
             at once.",
        );
    }
    let summary = "Each coefficient as rows were added (blue), two standard errors to either side \
                   (shaded), and its final value (dashed). The dashed line should mostly lie in \
                   the band; in a stream, a path that drifts away means that the rows are in some \
                   order.";
    panels(section.summary(summary), view, |index, term| {
        figures::path(view.fit, index, term)
    })
}

fn replicas(view: &View) -> Option<Section> {
    let bootstrap = view.fit.bootstrap().ok()?;
    let summary = format!(
        "Each coefficient in the {} replicas, with its estimate (solid) and its {} \
         interval (dashed). Their spread is the standard error. A shape far from a bell means \
         that few rows decide the term.",
        view.fit.replica_count(),
        number::percent(view.level)
    );
    let section = Section::new("Distribution of the replicas")
        .id("replicas")
        .summary(summary);
    Some(panels(section, view, |index, term| {
        figures::histogram(&bootstrap, index, term)
    }))
}

/// Adds a chart for each term that has a standard error.
fn panels(section: Section, view: &View, draw: impl Fn(usize, &Term) -> Chart) -> Section {
    let mut terms = view
        .terms
        .iter()
        .enumerate()
        .filter(|(_, term)| term.std_error.is_some());
    let section = terms
        .by_ref()
        .take(MOST_PANELS)
        .fold(section, |section, (index, term)| {
            section.figure(draw(index, term))
        });
    match terms.count() {
        0 => section,
        rest => section.paragraph(format!("The other {rest} terms are not drawn.")),
    }
}

fn command(command: &str) -> Section {
    let summary = format!(
        "With the same input, polyak {} repeats these numbers.",
        env!("CARGO_PKG_VERSION")
    );
    Section::new("Command")
        .id("command")
        .summary(summary)
        .code(command)
}
