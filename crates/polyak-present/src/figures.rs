//! The report's figures.

use polyak_regress::{Bootstrap, Fit, Term};
use polyak_report::{Axis, Chart, Color, IntervalPlot, Series};

use crate::View;

/// Three panels stand side by side.
const PANEL: (u32, u32) = (344, 220);
const PLOT_WIDTH: u32 = 1040;

/// The intercept is on another scale than the slopes, so it is drawn only when it stands alone.
pub(crate) fn coefficient_plot(view: &View) -> Option<IntervalPlot> {
    let mut terms = view.shown_terms();
    let hides_intercept = view.fit.design().has_intercept() && terms.len() > 1;
    terms.drain(..usize::from(hides_intercept));
    terms.retain(|term| term.estimate.is_some());
    let title = if hides_intercept {
        "Estimates and intervals, without the intercept"
    } else {
        "Estimates and intervals"
    };
    let plot = match view.ratio_name {
        Some(name) => IntervalPlot::new(title, Axis::log(name)).reference(1.0),
        None => IntervalPlot::new(title, Axis::linear("coefficient")).reference(0.0),
    };
    let add = |plot: IntervalPlot, term: &Term| {
        let [estimate, lower, upper] =
            [term.estimate, term.lower, term.upper].map(|value| value.unwrap_or(f64::NAN));
        plot.row(&term.name, estimate, lower, upper)
    };
    (!terms.is_empty()).then(|| terms.iter().fold(plot.width(PLOT_WIDTH), add))
}

pub(crate) fn path(fit: &Fit, index: usize, term: &Term) -> Chart {
    let points = fit.path().iter().map(|point| {
        (
            point.rows as f64,
            point.estimate[index],
            point.std_error[index],
        )
    });
    let band = points
        .clone()
        .map(|(rows, estimate, error)| (rows, estimate - 2.0 * error, estimate + 2.0 * error));
    let last = term.estimate.map(|estimate| {
        Series::horizontal("", estimate)
            .color(Color::Black)
            .dashed()
            .thin()
    });
    let chart = panel(term, Axis::log("rows"), Axis::linear("coefficient"))
        .with(Series::band("", band).color(Color::Blue))
        .with(
            Series::line("", points.map(|(rows, estimate, _)| (rows, estimate))).color(Color::Blue),
        );
    last.into_iter().fold(chart, Chart::with)
}

pub(crate) fn histogram(bootstrap: &Bootstrap, index: usize, term: &Term) -> Chart {
    let values: Vec<f64> = bootstrap
        .replicas()
        .chunks_exact(bootstrap.dim())
        .map(|replica| replica[index])
        .collect();
    let line = |at| Series::vertical("", at).color(Color::Black);
    let ends = [term.lower, term.upper]
        .into_iter()
        .flatten()
        .map(|end| line(end).dashed().thin());
    let chart = panel(term, Axis::linear("coefficient"), Axis::linear("density"))
        .with(Series::histogram("", &values));
    term.estimate
        .map(line)
        .into_iter()
        .chain(ends)
        .fold(chart, Chart::with)
}

fn panel(term: &Term, x: Axis, y: Axis) -> Chart {
    Chart::new(&term.name, x, y).size(PANEL.0, PANEL.1)
}
