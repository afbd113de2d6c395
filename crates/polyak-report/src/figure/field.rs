//! Shaded contours of a function of two variables.

use std::collections::BTreeMap;

use super::axis::{Scale, Tick, even_ticks, extent};
use super::canvas::{Point, border, path, rectangle, tick_label, upright_label, width_of};
use crate::markup::Element;

/// Samples along each side.
const SIDE: i32 = 81;
/// About how many contours are drawn.
const LEVELS: f64 = 24.0;

type Node = (i32, i32);
/// Two neighbouring nodes that a contour passes between: the one above it, then the one below.
type Crossing = (Node, Node);

/// A landscape behind a [`Chart`](crate::Chart): dark where it is low, light where it is high.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    label: String,
    pub(super) x: (f64, f64),
    pub(super) y: (f64, f64),
    values: Vec<f64>,
}

impl Field {
    /// Evaluates `f(x, y)` on a grid of 81 by 81 points over the two ranges. `label` names the
    /// colour bar. Where `f` is not finite the field is blank.
    pub fn sample(
        label: impl Into<String>,
        x: (f64, f64),
        y: (f64, f64),
        mut f: impl FnMut(f64, f64) -> f64,
    ) -> Self {
        let values = (0..SIDE * SIDE)
            .map(|index| f(along(x, index % SIDE), along(y, index / SIDE)))
            .collect();
        Self {
            label: label.into(),
            x,
            y,
            values,
        }
    }

    fn range(&self) -> (f64, f64) {
        extent(self.values.iter().copied()).unwrap_or((0.0, 1.0))
    }

    /// Where each shade begins, from the lowest up, and its colour.
    fn shades(&self) -> Vec<(f64, String)> {
        let (low, high) = self.range();
        let above = even_ticks(low, high, LEVELS)
            .into_iter()
            .map(|tick| tick.value)
            .filter(|&level| level > low);
        let levels: Vec<f64> = [low].into_iter().chain(above).collect();
        let shade = |rank: usize| {
            let share = (rank as f64 / levels.len() as f64).sqrt();
            let [red, green, blue] = [(128.0, 255.0), (156.0, 253.0), (186.0, 245.0)]
                .map(|(dark, light): (f64, f64)| (dark + share * (light - dark)) as u8);
            format!("#{red:02x}{green:02x}{blue:02x}")
        };
        levels
            .iter()
            .enumerate()
            .map(|(rank, &level)| (level, shade(rank)))
            .collect()
    }

    /// The value at a node. All around the grid it is −∞, so that every contour closes.
    fn value(&self, (column, row): Node) -> f64 {
        let inside = (0..SIDE).contains(&column) && (0..SIDE).contains(&row);
        let value = inside.then(|| self.values[(row * SIDE + column) as usize]);
        value
            .filter(|value| value.is_finite())
            .unwrap_or(f64::NEG_INFINITY)
    }

    /// Marching squares: for each crossing, the next one along its contour.
    fn links(&self, level: f64) -> BTreeMap<Crossing, Crossing> {
        let is_above = |node| self.value(node) >= level;
        let mut links = BTreeMap::new();
        for (column, row) in (-1..SIDE).flat_map(|row| (-1..SIDE).map(move |column| (column, row)))
        {
            let corners = [
                (column, row),
                (column + 1, row),
                (column + 1, row + 1),
                (column, row + 1),
            ];
            let sides = (0..8).map(|side| (corners[side % 4], corners[(side + 1) % 4]));
            for (index, (from, to)) in sides.clone().take(4).enumerate() {
                if is_above(from)
                    && !is_above(to)
                    && let Some((below, above)) =
                        sides.clone().skip(index).find(|&(_, to)| is_above(to))
                {
                    links.insert((from, to), (above, below));
                }
            }
        }
        links
    }

    /// The closed outlines of where the field is at least `level`.
    fn outlines(&self, level: f64) -> Vec<Vec<Point>> {
        let locate = |(above, below): Crossing| {
            let share = (self.value(above) - level) / (self.value(above) - self.value(below));
            let between = |range, from, to| {
                along(range, from) + share * (along(range, to) - along(range, from))
            };
            (
                between(self.x, above.0, below.0),
                between(self.y, above.1, below.1),
            )
        };
        let mut links = self.links(level);
        let mut outlines = Vec::new();
        while let Some((first, mut next)) = links.pop_first() {
            let mut outline = vec![locate(first), locate(next)];
            while let Some(after) = links.remove(&next) {
                outline.push(locate(after));
                next = after;
            }
            outlines.push(outline);
        }
        outlines
    }

    pub(super) fn draw(&self, x: &Scale, y: &Scale) -> Vec<Element> {
        let trace =
            |outline: Vec<Point>| path(outline.into_iter().map(|(a, b)| (x.pixel(a), y.pixel(b))));
        let layer = |(level, shade)| {
            Element::new("path")
                .set(
                    "d",
                    self.outlines(level)
                        .into_iter()
                        .map(trace)
                        .collect::<String>(),
                )
                .set("fill", shade)
                .set("fill-rule", "evenodd")
                .set("stroke", "#5b7189")
                .set("stroke-opacity", 0.4)
                .set("stroke-width", 0.6)
        };
        self.shades().into_iter().map(layer).collect()
    }

    fn key_ticks(&self) -> Vec<Tick> {
        let (low, high) = self.range();
        even_ticks(low, high, 6.0)
    }

    pub(super) fn key_width(&self) -> f64 {
        50.0 + width_of(self.key_ticks().iter().map(|tick| tick.label.as_str()))
    }

    /// The colour bar, as tall as the plot.
    pub(super) fn key(&self, left: f64, plot: &Scale) -> Vec<Element> {
        let (low, high) = self.range();
        let scale = super::Axis::linear("")
            .range(low, high)
            .fit([low])
            .across(plot.start, plot.end);
        let right = left + 12.0;
        let patch = |(level, shade)| {
            let outline = rectangle((left, scale.pixel(level)), (right, scale.end));
            Element::new("path")
                .set("d", path(outline))
                .set("fill", shade)
        };
        let tick =
            |tick: Tick| tick_label(&tick.label, (right + 4.0, scale.pixel(tick.value)), "start");
        let middle = (
            left + self.key_width() - 22.0,
            (scale.start + scale.end) / 2.0,
        );
        let name = upright_label(&self.label, middle, scale.start - scale.end);
        let parts = self
            .shades()
            .into_iter()
            .map(patch)
            .chain(self.key_ticks().into_iter().map(tick));
        parts
            .chain([border((left, scale.start), (right, scale.end)), name])
            .collect()
    }
}

fn along((low, high): (f64, f64), index: i32) -> f64 {
    low + (high - low) * f64::from(index) / f64::from(SIDE - 1)
}
