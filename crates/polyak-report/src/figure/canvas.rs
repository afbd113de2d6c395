//! What all figures share: the document, its title, and the frame with its grid.

use super::axis::{Scale, Tick};
use crate::markup::Element;
use crate::printable;
use crate::text::{shorten, wrap};

pub(super) type Point = (f64, f64);

/// A generous mean width of a character, since the reader's font is not known.
pub(super) const CHARACTER: f64 = 6.9;
pub(super) const LINE: f64 = 18.0;
/// The room that the ticks and the label of a horizontal axis take.
pub(super) const AXIS_HEIGHT: f64 = 42.0;
const INK: &str = "#1f2328";
const MUTED: &str = "#59636e";

pub(super) fn path(points: impl IntoIterator<Item = Point>) -> String {
    let mut steps: Vec<String> = points
        .into_iter()
        .map(|(x, y)| format!("{x:.1} {y:.1}"))
        .collect();
    steps.dedup();
    if steps.is_empty() {
        String::new()
    } else {
        format!("M{}", steps.join("L"))
    }
}

pub(super) fn rectangle((left, top): Point, (right, bottom): Point) -> [Point; 5] {
    [
        (left, top),
        (right, top),
        (right, bottom),
        (left, bottom),
        (left, top),
    ]
}

/// One line of text, centred vertically on `y`.
pub(super) fn label(text: &str, (x, y): Point, anchor: &str) -> Element {
    Element::new("text")
        .at([("x", x), ("y", y + 4.0)])
        .set("text-anchor", anchor)
        .text(&printable(text))
}

pub(super) fn upright_label(text: &str, (x, y): Point, room: f64) -> Element {
    label(&fit(text, room), (x, y), "middle")
        .set("transform", format_args!("rotate(-90 {x:.1} {y:.1})"))
}

pub(super) fn tick_label(text: &str, at: Point, anchor: &str) -> Element {
    label(text, at, anchor)
        .set("fill", MUTED)
        .set("font-size", 11)
}

pub(super) fn width_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> f64 {
    texts
        .into_iter()
        .map(|text| printable(text).chars().count())
        .max()
        .unwrap_or(0) as f64
        * CHARACTER
}

/// Shortens text to about `room` pixels. Prose is narrower than [`CHARACTER`] allows for.
pub(super) fn fit(text: &str, room: f64) -> String {
    shorten(&printable(text), (room / (0.87 * CHARACTER)) as usize)
}

pub(super) fn rule(from: Point, to: Point) -> Element {
    Element::new("path")
        .set("d", path([from, to]))
        .set("stroke", "#e6e9ed")
}

pub(super) fn border(from: Point, to: Point) -> Element {
    Element::new("path")
        .set("d", path(rectangle(from, to)))
        .set("fill", "none")
        .set("stroke", "#aab2bb")
}

/// As many ticks as leave room for their labels side by side.
pub(super) fn horizontal_ticks(scale: &Scale) -> Vec<Tick> {
    let length = scale.end - scale.start;
    let widest = width_of(
        scale
            .ticks(length / 60.0)
            .iter()
            .map(|tick| tick.label.as_str()),
    );
    scale.ticks(length / (1.25 * widest + 14.0).max(55.0))
}

pub(super) struct Canvas {
    title: String,
    width: f64,
    parts: Vec<Element>,
    /// Where the room under the title begins.
    pub(super) top: f64,
}

impl Canvas {
    pub(super) fn new(title: &str, width: f64) -> Self {
        let lines = wrap(
            &printable(title),
            ((width - 16.0) / (1.12 * CHARACTER)) as usize,
        );
        let parts = lines.iter().enumerate().map(|(row, line)| {
            label(line, (8.0, 14.0 + LINE * row as f64), "start")
                .set("font-size", 13)
                .set("font-weight", 600)
        });
        Self {
            title: title.to_owned(),
            width,
            parts: parts.collect(),
            top: 12.0 + LINE * lines.len() as f64,
        }
    }

    pub(super) fn add(&mut self, parts: impl IntoIterator<Item = Element>) {
        self.parts.extend(parts);
    }

    /// Adds parts that are cut off at the rectangle. An inner `svg` clips without needing an id,
    /// which would have to be unique on the page.
    pub(super) fn add_clipped(
        &mut self,
        (left, top): Point,
        (right, bottom): Point,
        parts: Vec<Element>,
    ) {
        let (width, height) = (right - left, bottom - top);
        let window = Element::new("svg")
            .at([
                ("x", left),
                ("y", top),
                ("width", width),
                ("height", height),
            ])
            .set(
                "viewBox",
                format_args!("{left:.1} {top:.1} {width:.1} {height:.1}"),
            );
        self.parts.push(window.children(parts));
    }

    /// Draws the grid lines from the top to `bottom`, and the ticks and the label under them.
    pub(super) fn horizontal_axis(&mut self, name: &str, scale: &Scale, bottom: f64) {
        for tick in horizontal_ticks(scale) {
            let x = scale.pixel(tick.value);
            self.add([
                rule((x, self.top), (x, bottom)),
                tick_label(&tick.label, (x, bottom + 11.0), "middle"),
            ]);
        }
        let middle = (scale.start + scale.end) / 2.0;
        self.add([label(
            &fit(name, 2.0 * (self.width - middle)),
            (middle, bottom + 30.0),
            "middle",
        )]);
    }

    pub(super) fn finish(self, height: f64) -> String {
        let size = [("width", self.width), ("height", height)];
        Element::new("svg")
            .set("xmlns", "http://www.w3.org/2000/svg")
            .at(size)
            .set("viewBox", format_args!("0 0 {:.1} {height:.1}", self.width))
            .set("role", "img")
            .set("font-family", "Helvetica, Arial, sans-serif")
            .set("font-size", 12)
            .set("fill", INK)
            .set("stroke-linejoin", "round")
            .child(Element::new("title").text(&self.title))
            .child(Element::new("rect").at(size).set("fill", "#fff"))
            .children(self.parts)
            .to_string()
    }
}
