//! Named intervals, one under another.

use super::axis::Scale;
use super::canvas::{
    AXIS_HEIGHT, Canvas, border, horizontal_ticks, label, rectangle, rule, tick_label, width_of,
};
use super::style::Pen;
use super::{Axis, Color};
use crate::markup::Element;
use crate::text::shorten;
use crate::{number, printable};

const ROW_HEIGHT: f64 = 20.0;
const LONGEST_NAME: usize = 44;
/// With more rows than this, the ticks are repeated at the top.
const ONE_SCREEN: usize = 25;

/// A forest plot: one estimate and its interval on each line.
#[derive(Clone, Debug, PartialEq)]
pub struct IntervalPlot {
    title: String,
    axis: Axis,
    reference: Option<f64>,
    band: Option<(f64, f64)>,
    rows: Vec<Row>,
    width: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct Row {
    name: String,
    estimate: f64,
    lower: f64,
    upper: f64,
    color: Option<Color>,
    hollow: bool,
}

impl IntervalPlot {
    /// A plot with no rows yet.
    pub fn new(title: impl Into<String>, axis: Axis) -> Self {
        Self {
            title: title.into(),
            axis,
            reference: None,
            band: None,
            rows: Vec::new(),
            width: 520.0,
        }
    }

    /// Sets the width in pixels, which is otherwise 520. Long names widen the plot further.
    #[must_use]
    pub fn width(self, width: u32) -> Self {
        Self {
            width: width.into(),
            ..self
        }
    }

    /// Draws a dashed line at `value`. Intervals that hold it are grey and hollow, unless given a
    /// colour.
    #[must_use]
    pub fn reference(self, value: f64) -> Self {
        Self {
            reference: Some(value),
            ..self
        }
    }

    /// Shades the values from `low` to `high`. An infinite end runs off the edge.
    #[must_use]
    pub fn band(self, low: f64, high: f64) -> Self {
        Self {
            band: Some((low, high)),
            ..self
        }
    }

    /// Adds a row. If an end is NaN, only the estimate is drawn.
    #[must_use]
    pub fn row(mut self, name: impl Into<String>, estimate: f64, lower: f64, upper: f64) -> Self {
        self.rows.push(Row {
            name: name.into(),
            estimate,
            lower,
            upper,
            color: None,
            hollow: false,
        });
        self
    }

    /// Sets the colour of the row added last.
    #[must_use]
    pub fn color(mut self, color: Color) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.color = Some(color);
        }
        self
    }

    /// Leaves the marker of the row added last unfilled.
    #[must_use]
    pub fn hollow(mut self) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.hollow = true;
        }
        self
    }

    /// The plot as an SVG document.
    pub fn to_svg(&self) -> String {
        let names: Vec<String> = self
            .rows
            .iter()
            .map(|row| shorten(&printable(&row.name), LONGEST_NAME))
            .collect();
        let left = 20.0 + width_of(names.iter().map(String::as_str));
        let right = (left + 400.0).max(self.width - 20.0);
        let x = self.scale().across(left, right);
        let mut canvas = Canvas::new(&self.title, right + 20.0);
        if self.rows.len() > ONE_SCREEN {
            canvas.top += 16.0;
            let y = canvas.top - 10.0;
            canvas.add(
                horizontal_ticks(&x)
                    .iter()
                    .map(|tick| tick_label(&tick.label, (x.pixel(tick.value), y), "middle")),
            );
        }
        let top = canvas.top;
        let bottom = top + ROW_HEIGHT * (self.rows.len() as f64 + 0.5);
        canvas.horizontal_axis(&self.axis.label, &x, bottom);
        let mut parts = self.backdrop(&x, top, bottom);
        for (index, (row, name)) in self.rows.iter().zip(&names).enumerate() {
            let y = top + ROW_HEIGHT * (index as f64 + 0.75);
            canvas.add([
                rule((left, y), (right, y)),
                label(name, (left - 8.0, y), "end"),
            ]);
            parts.push(self.draw_row(row, &x, y));
        }
        canvas.add_clipped((left, top), (right, bottom), parts);
        canvas.add([border((left, top), (right, bottom))]);
        canvas.finish(bottom + AXIS_HEIGHT + 4.0)
    }

    fn scale(&self) -> Scale {
        let values = self
            .rows
            .iter()
            .flat_map(|row| [row.estimate, row.lower, row.upper]);
        let ends = self.band.into_iter().flat_map(|(low, high)| [low, high]);
        self.axis.fit(values.chain(ends).chain(self.reference))
    }

    fn backdrop(&self, x: &Scale, top: f64, bottom: f64) -> Vec<Element> {
        let shade = |(low, high)| {
            Pen::new(Color::Green).area(
                rectangle((x.pixel(low), top), (x.pixel(high), bottom)),
                0.17,
            )
        };
        let pen = Pen {
            dashed: true,
            thin: true,
            ..Pen::new(Color::Black)
        };
        let line = |value| pen.line([(x.pixel(value), top), (x.pixel(value), bottom)]);
        self.band
            .map(shade)
            .into_iter()
            .chain(self.reference.map(line))
            .collect()
    }

    fn draw_row(&self, row: &Row, x: &Scale, y: f64) -> Element {
        let holds = |value| !(value < row.lower || value > row.upper);
        let muted = row.color.is_none() && self.reference.is_some_and(holds);
        let color = row
            .color
            .unwrap_or(if muted { Color::Grey } else { Color::Blue });
        let pen = Pen {
            hollow: muted || row.hollow,
            ..Pen::new(color)
        };
        let [estimate, lower, upper] =
            [row.estimate, row.lower, row.upper].map(|value| number::significant(value, 4));
        let has_ends = !row.lower.is_nan() && !row.upper.is_nan();
        let ends = if has_ends {
            format!(" ({lower} to {upper})")
        } else {
            String::new()
        };
        Element::new("g")
            .child(Element::new("title").text(&format!("{}: {estimate}{ends}", row.name)))
            .children(
                has_ends.then(|| pen.line([(x.pixel(row.lower), y), (x.pixel(row.upper), y)])),
            )
            .children(
                x.shows(row.estimate)
                    .then(|| pen.marker((x.pixel(row.estimate), y))),
            )
    }
}
