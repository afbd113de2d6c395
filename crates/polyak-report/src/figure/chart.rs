//! Charts with two axes.

use super::axis::{Scale, extent};
use super::canvas::{
    AXIS_HEIGHT, Canvas, LINE, border, fit, label, rule, tick_label, upright_label, width_of,
};
use super::{Axis, Color, Field, Series};

/// Any number of [`Series`] on two axes, over an optional [`Field`], with a legend underneath.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    field: Option<Field>,
    width: f64,
    height: f64,
}

impl Chart {
    /// An empty chart of 520 by 340 pixels.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            series: Vec::new(),
            field: None,
            width: 520.0,
            height: 340.0,
        }
    }

    /// Adds a series. Shaded ones go behind the rest, and otherwise later ones go on top.
    #[must_use]
    pub fn with(mut self, mut series: Series) -> Self {
        let is_free = |color: &Color| {
            self.series
                .iter()
                .all(|earlier| earlier.pen.color != *color)
        };
        let free = Color::PALETTE.into_iter().find(is_free);
        series.pen.color = series
            .color
            .or(free)
            .unwrap_or(Color::PALETTE[self.series.len() % Color::PALETTE.len()]);
        self.series.push(series);
        self
    }

    /// Puts shaded contours behind the series. An axis with no range of its own takes the field's.
    #[must_use]
    pub fn field(mut self, field: Field) -> Self {
        self.x.range.get_or_insert(field.x);
        self.y.range.get_or_insert(field.y);
        Self {
            field: Some(field),
            ..self
        }
    }

    /// Sets the size in pixels, at least 240 by 140. The legend adds to the height.
    #[must_use]
    pub fn size(self, width: u32, height: u32) -> Self {
        Self {
            width: width.max(240).into(),
            height: height.max(140).into(),
            ..self
        }
    }

    /// The chart as an SVG document.
    pub fn to_svg(&self) -> String {
        let mut canvas = Canvas::new(&self.title, self.width);
        let (x, y) = self.draw_axes(&mut canvas);
        let mut parts = self
            .field
            .as_ref()
            .map_or_else(Vec::new, |field| field.draw(&x, &y));
        let (areas, lines): (Vec<_>, Vec<_>) =
            self.series.iter().partition(|series| series.is_area());
        parts.extend(
            areas
                .into_iter()
                .chain(lines)
                .flat_map(|series| series.draw(&x, &y)),
        );
        canvas.add_clipped((x.start, y.end), (x.end, y.start), parts);
        canvas.add([border((x.start, y.end), (x.end, y.start))]);
        if let Some(field) = &self.field {
            canvas.add(field.key(x.end + 10.0, &y));
        }
        let height = self.draw_legend(&mut canvas, y.start + AXIS_HEIGHT);
        canvas.finish(height)
    }

    fn draw_axes(&self, canvas: &mut Canvas) -> (Scale, Scale) {
        let bottom = canvas.top + self.height - 30.0 - AXIS_HEIGHT;
        let y = self.vertical_scale().across(bottom, canvas.top);
        let ticks = y.ticks((bottom - canvas.top) / 36.0);
        let left = 30.0 + width_of(ticks.iter().map(|tick| tick.label.as_str())).max(20.0);
        let right = self.width - self.field.as_ref().map_or(20.0, Field::key_width);
        let x = self
            .x
            .fit(self.series.iter().flat_map(Series::xs))
            .across(left, right.max(left + 40.0));
        for tick in ticks {
            let at = y.pixel(tick.value);
            canvas.add([
                rule((left, at), (x.end, at)),
                tick_label(&tick.label, (left - 6.0, at), "end"),
            ]);
        }
        canvas.add([upright_label(
            &self.y.label,
            (12.0, (bottom + y.end) / 2.0),
            self.height - 20.0,
        )]);
        canvas.horizontal_axis(&self.x.label, &x, bottom);
        (x, y)
    }

    fn vertical_scale(&self) -> Scale {
        let values = || self.series.iter().flat_map(Series::ys);
        let mut axis = self.y.clone();
        if axis.range.is_none() && self.series.iter().any(Series::is_histogram) {
            // Bars stand on the axis, with no margin under them.
            axis.range = extent(values()).map(|(low, high)| (low, 1.06 * high));
        }
        axis.fit(values())
    }

    /// Flows the entries into lines, and returns where they end.
    fn draw_legend(&self, canvas: &mut Canvas, top: f64) -> f64 {
        const INDENT: f64 = 12.0;
        let mut listed = vec![""];
        let (mut x, mut bottom) = (self.width, top);
        for series in &self.series {
            if listed.contains(&series.label.as_str()) {
                continue;
            }
            listed.push(&series.label);
            let text = fit(&series.label, self.width - INDENT - 28.0);
            let width = 28.0 + 0.9 * width_of([text.as_str()]);
            if x + width > self.width {
                (x, bottom) = (INDENT, bottom + LINE);
            }
            let y = bottom - LINE / 2.0;
            canvas.add(series.swatch((x, y)));
            canvas.add([label(&text, (x + 28.0, y), "start")]);
            x += width + 14.0;
        }
        bottom + 4.0
    }
}
