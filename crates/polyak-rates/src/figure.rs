//! Curves and their judgements, drawn by `polyak-report`.

use polyak_report::{Axis, Chart, Color, Series};

use crate::{Comparison, Curve, Judgement};

impl Curve {
    /// The points, with bars of ±2 standard errors.
    pub fn series(&self, label: impl Into<String>) -> Series {
        let points = self.points();
        let coordinates = self.grid().iter().zip(&points);
        Series::points(label, coordinates.map(|(&x, y)| (x, y.value())))
            .errors(points.iter().map(|point| 2.0 * point.std_error()))
    }
}

impl Judgement {
    /// The curve whose slope was judged, on logarithmic axes with these labels, against the claimed
    /// slope. [`Chart::to_svg`] finishes it.
    pub fn chart(&self, curve: &Curve, title: &str, axes: [&str; 2]) -> Chart {
        let band = self.band();
        let first = (curve.grid()[0], curve.point(0).value());
        // A bound starts at the first point, so that the others lie to one side of it.
        let (slope, through) = match (band.lower().is_finite(), band.upper().is_finite()) {
            (false, _) => (band.upper(), first),
            (_, false) => (band.lower(), first),
            _ => (band.lower().midpoint(band.upper()), centre(curve)),
        };
        let measured = format!("measured, slope {}: {}", self.estimate(), self.verdict());
        let claimed = format!("claimed slope: {}", band.tolerance(0.0));
        let claimed = Series::power_law(claimed, slope, through).dashed();
        log_log(title, axes)
            .with(curve.series(measured).color(Color::Blue))
            .with(claimed.color(Color::Black))
    }
}

impl Comparison {
    /// This run's curve over the baseline's, on logarithmic axes with these labels.
    /// [`Chart::to_svg`] finishes it.
    pub fn chart(&self, title: &str, axes: [&str; 2]) -> Chart {
        let (old, new) = (self.baseline(), self.curve());
        let baseline = old.series(format!("baseline, slope {}", old.slope()));
        let run = new.series(format!(
            "this run, slope {}, level × {}: {}",
            new.slope(),
            self.ratio(),
            self.change()
        ));
        log_log(title, axes)
            .with(baseline.hollow().joined().color(Color::Grey))
            .with(run.joined().color(Color::Blue))
    }
}

fn log_log(title: &str, [x, y]: [&str; 2]) -> Chart {
    Chart::new(title, Axis::log(x), Axis::log(y))
}

/// The point through which the fitted line passes.
fn centre(curve: &Curve) -> (f64, f64) {
    let log_x = curve.grid().iter().map(|x| x.ln()).sum::<f64>() / curve.grid().len() as f64;
    (log_x.exp(), curve.log_level().value().exp())
}
