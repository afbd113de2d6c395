//! What a chart shows.

use super::axis::Scale;
use super::canvas::{Point, rectangle};
use super::histogram;
use super::style::{Color, Pen};
use crate::markup::Element;

const BAND_OPACITY: f64 = 0.17;
const BAR_OPACITY: f64 = 0.55;

/// Points, a line, a band or a histogram on a [`Chart`](crate::Chart). A series with an empty
/// label stays out of the legend. Values that the axes cannot show, such as NaN, are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub(super) label: String,
    pub(super) color: Option<Color>,
    pub(super) pen: Pen,
    shape: Shape,
    points: Vec<Point>,
    /// The lower and upper end that go with each point.
    spans: Vec<(f64, f64)>,
    joined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Points,
    Line,
    Band,
    Histogram,
    Horizontal(f64),
    Vertical(f64),
    HorizontalBand(f64, f64),
    PowerLaw { slope: f64, through: Point },
}

impl Series {
    fn new(
        label: impl Into<String>,
        shape: Shape,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self {
            label: label.into(),
            color: None,
            pen: Pen::new(Color::Blue),
            shape,
            points: points.into_iter().collect(),
            spans: Vec::new(),
            joined: false,
        }
    }

    /// A marker at each (x, y).
    pub fn points(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, Shape::Points, points)
    }

    /// A line through each (x, y) in turn.
    pub fn line(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, Shape::Line, points)
    }

    /// The shaded area through each (x, low, high).
    pub fn band(label: impl Into<String>, band: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let (points, spans): (Vec<_>, _) = band
            .into_iter()
            .map(|(x, low, high)| ((x, high), (low, high)))
            .unzip();
        Self {
            spans,
            ..Self::new(label, Shape::Band, points)
        }
    }

    /// A line across the chart at height `y`.
    pub fn horizontal(label: impl Into<String>, y: f64) -> Self {
        Self::new(label, Shape::Horizontal(y), [])
    }

    /// A line up the chart at `x`.
    pub fn vertical(label: impl Into<String>, x: f64) -> Self {
        Self::new(label, Shape::Vertical(x), [])
    }

    /// A shaded strip across the chart. An infinite end runs off the edge.
    pub fn horizontal_band(label: impl Into<String>, low: f64, high: f64) -> Self {
        Self::new(label, Shape::HorizontalBand(low, high), [])
    }

    /// The curve y ∝ xˢˡᵒᵖᵉ through a point, across the chart: a straight line on log-log axes.
    pub fn power_law(label: impl Into<String>, slope: f64, through: (f64, f64)) -> Self {
        Self::new(label, Shape::PowerLaw { slope, through }, [])
    }

    /// The histogram of `values`, scaled to an area of one, in about √n bins and at most 40.
    pub fn histogram(label: impl Into<String>, values: &[f64]) -> Self {
        Self::new(label, Shape::Histogram, histogram::outline(values))
    }

    /// Gives the points error bars that reach this far to either side.
    #[must_use]
    pub fn errors(self, errors: impl IntoIterator<Item = f64>) -> Self {
        let spans: Vec<_> = self
            .points
            .iter()
            .zip(errors)
            .map(|((_, y), error)| (y - error, y + error))
            .collect();
        self.intervals(spans)
    }

    /// Gives the points error bars from (low, high).
    #[must_use]
    pub fn intervals(self, intervals: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            spans: intervals.into_iter().take(self.points.len()).collect(),
            ..self
        }
    }

    /// Joins the points with a line.
    #[must_use]
    pub fn joined(self) -> Self {
        Self {
            joined: true,
            ..self
        }
    }

    /// Dashes the line.
    #[must_use]
    pub fn dashed(mut self) -> Self {
        self.pen.dashed = true;
        self
    }

    /// Draws a fine line and small markers, for many paths or a cloud of points.
    #[must_use]
    pub fn thin(mut self) -> Self {
        self.pen.thin = true;
        self
    }

    /// Leaves the markers unfilled.
    #[must_use]
    pub fn hollow(mut self) -> Self {
        self.pen.hollow = true;
        self
    }

    /// Sets the colour. Otherwise the chart takes the first that no earlier series has.
    #[must_use]
    pub fn color(self, color: Color) -> Self {
        Self {
            color: Some(color),
            ..self
        }
    }

    pub(super) fn is_area(&self) -> bool {
        matches!(
            self.shape,
            Shape::Band | Shape::HorizontalBand(..) | Shape::Histogram
        )
    }

    pub(super) fn is_histogram(&self) -> bool {
        self.shape == Shape::Histogram
    }

    /// The values that the horizontal axis should take in.
    pub(super) fn xs(&self) -> Vec<f64> {
        match self.shape {
            Shape::Vertical(x)
            | Shape::PowerLaw {
                through: (x, _), ..
            } => vec![x],
            _ => self.points.iter().map(|point| point.0).collect(),
        }
    }

    /// The values that the vertical axis should take in.
    pub(super) fn ys(&self) -> Vec<f64> {
        match self.shape {
            Shape::Horizontal(y)
            | Shape::PowerLaw {
                through: (_, y), ..
            } => vec![y],
            Shape::HorizontalBand(low, high) => vec![low, high],
            _ => {
                let ends = self.spans.iter().flat_map(|&(low, high)| [low, high]);
                self.points
                    .iter()
                    .map(|point| point.1)
                    .chain(ends)
                    .collect()
            }
        }
    }

    pub(super) fn draw(&self, x: &Scale, y: &Scale) -> Vec<Element> {
        let pen = self.pen;
        let place = |(a, b): Point| (x.shows(a) && y.shows(b)).then(|| (x.pixel(a), y.pixel(b)));
        let placed = || self.points.iter().copied().filter_map(place);
        let spans = self.points.iter().zip(&self.spans);
        let spans = spans
            .filter(|(point, (low, high))| {
                place(**point).is_some() && !low.is_nan() && !high.is_nan()
            })
            .map(|(point, &(low, high))| (x.pixel(point.0), y.pixel(low), y.pixel(high)));
        match self.shape {
            Shape::Points | Shape::Line => {
                let line = (self.joined || self.shape == Shape::Line).then(|| pen.line(placed()));
                let bars = spans.map(|(x, low, high)| error_bar(pen.color, x, low, high));
                let markers = placed()
                    .filter(|_| self.shape == Shape::Points)
                    .map(|point| pen.marker(point));
                line.into_iter().chain(bars).chain(markers).collect()
            }
            Shape::Band => {
                let (lower, upper): (Vec<_>, Vec<_>) =
                    spans.map(|(x, low, high)| ((x, low), (x, high))).unzip();
                vec![pen.area(
                    lower.into_iter().chain(upper.into_iter().rev()),
                    BAND_OPACITY,
                )]
            }
            Shape::Histogram => vec![pen.area(
                self.points.iter().map(|&(a, b)| (x.pixel(a), y.pixel(b))),
                BAR_OPACITY,
            )],
            Shape::Horizontal(at) => vec![pen.line([(x.start, y.pixel(at)), (x.end, y.pixel(at))])],
            Shape::Vertical(at) => vec![pen.line([(x.pixel(at), y.start), (x.pixel(at), y.end)])],
            Shape::HorizontalBand(low, high) => {
                vec![pen.area(
                    rectangle((x.start, y.pixel(low)), (x.end, y.pixel(high))),
                    BAND_OPACITY,
                )]
            }
            Shape::PowerLaw { slope, through } => {
                let xs = (0..=48).map(|step| x.value_at(f64::from(step) / 48.0));
                vec![
                    pen.line(
                        xs.filter_map(|a| place((a, through.1 * (a / through.0).powf(slope)))),
                    ),
                ]
            }
        }
    }

    /// The sample in the legend, 22 pixels wide.
    pub(super) fn swatch(&self, (x, y): Point) -> Vec<Element> {
        let line = self.pen.line([(x, y), (x + 22.0, y)]);
        let patch = rectangle((x, y - 5.0), (x + 22.0, y + 5.0));
        match self.shape {
            Shape::Points => self
                .joined
                .then_some(line)
                .into_iter()
                .chain([self.pen.marker((x + 11.0, y))])
                .collect(),
            Shape::Histogram => vec![self.pen.area(patch, BAR_OPACITY)],
            Shape::Band | Shape::HorizontalBand(..) => vec![self.pen.area(patch, BAND_OPACITY)],
            _ => vec![line],
        }
    }
}

fn error_bar(color: Color, x: f64, low: f64, high: f64) -> Element {
    let cap = |y| [(x, y), (x - 3.0, y), (x + 3.0, y), (x, y)];
    Pen {
        thin: true,
        ..Pen::new(color)
    }
    .line(cap(low).into_iter().chain(cap(high)))
}
