//! The figures that checks draw of themselves.

use polyak_rates::{Curve, Estimate, Judgement};
use polyak_report::{Axis, Color, Figure, IntervalPlot, Series, number};

/// Error bars reach this many standard errors to either side.
const BAR: f64 = 2.0;
const BARS: &str = "Bars are ±2 standard errors.";

/// A curve's points with their error bars.
pub(crate) fn measured(label: &str, curve: &Curve) -> Series {
    curve.series(label)
}

/// A curve as a line.
pub(crate) fn line(label: &str, curve: &Curve) -> Series {
    Series::line(label, coordinates(curve))
}

/// Adds an estimate with its error bar.
pub(crate) fn row(plot: IntervalPlot, label: &str, estimate: Estimate) -> IntervalPlot {
    let (value, bar) = (estimate.value(), BAR * estimate.std_error());
    plot.row(label, value, value - bar, value + bar)
}

/// A figure whose caption says what its error bars are.
pub(crate) fn with_bars(figure: impl Into<Figure>) -> Figure {
    figure.into().caption(BARS)
}

fn coordinates(curve: &Curve) -> Vec<(f64, f64)> {
    let values = curve.points().into_iter().map(|point| point.value());
    curve.grid().iter().copied().zip(values).collect()
}

pub(super) struct SlopePlot {
    pub(super) curve: Curve,
    pub(super) controls: Vec<(String, Curve)>,
    pub(super) predictions: Vec<(String, Curve)>,
    pub(super) axes: (String, String),
}

impl SlopePlot {
    pub(super) fn new(curve: &Curve) -> Self {
        Self {
            curve: curve.clone(),
            controls: Vec::new(),
            predictions: Vec::new(),
            axes: ("n".to_owned(), "measured".to_owned()),
        }
    }

    pub(super) fn draw(&self, title: &str, judgement: &Judgement) -> Figure {
        let slope = |curve: &Curve| number::significant(curve.slope().value(), 3);
        let mut chart = judgement.chart(&self.curve, title, [&self.axes.0, &self.axes.1]);
        for ((name, curve), color) in self
            .predictions
            .iter()
            .zip([Color::Green, Color::Sky].into_iter().cycle())
        {
            chart = chart.with(line(name, curve).thin().color(color));
        }
        let colors = [Color::Orange, Color::Red, Color::Purple]
            .into_iter()
            .cycle();
        for ((name, curve), color) in self.controls.iter().zip(colors) {
            let label = format!("control: {name}, slope {}", slope(curve));
            chart = chart.with(measured(&label, curve).hollow().joined().color(color));
        }
        Figure::from(chart).caption(caption("Accepted slopes", judgement))
    }
}

/// A noisy measurement and its controls against the band. Exact ones read better in the table.
pub(super) fn against_controls(title: &str, judgement: &Judgement) -> Option<Figure> {
    if judgement.controls().is_empty() || judgement.estimate().std_error() == 0.0 {
        return None;
    }
    let (lower, upper) = judgement.limits();
    let mut plot = IntervalPlot::new(title, Axis::linear("")).band(lower, upper);
    plot = row(plot, "measured", judgement.estimate());
    for control in judgement.controls() {
        let label = format!("control: {}", control.name());
        plot = row(plot, &label, control.estimate())
            .hollow()
            .color(Color::Orange);
    }
    Some(Figure::from(plot).caption(caption("Accepted values (shaded)", judgement)))
}

fn caption(accepted: &str, judgement: &Judgement) -> String {
    let noisy = judgement.estimate().std_error() > 0.0;
    let bars = if noisy { BARS } else { "The values are exact." };
    format!("{accepted}: {}. {bars}", judgement.accepted())
}
