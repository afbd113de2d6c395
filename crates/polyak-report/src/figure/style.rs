//! Colours and strokes.

use super::canvas::{Point, path};
use crate::markup::Element;

/// The colour of a series. The hues are Okabe and Ito's, which colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Color {
    /// First in the palette.
    Blue,
    /// Second in the palette.
    Orange,
    /// Third in the palette.
    Green,
    /// Fourth in the palette.
    Red,
    /// Fifth in the palette.
    Purple,
    /// Sixth in the palette.
    Sky,
    /// Last in the palette.
    Yellow,
    /// For what stays in the background.
    Grey,
    /// For references.
    Black,
}

impl Color {
    pub(super) const PALETTE: [Self; 7] = [
        Self::Blue,
        Self::Orange,
        Self::Green,
        Self::Red,
        Self::Purple,
        Self::Sky,
        Self::Yellow,
    ];

    pub(super) fn hex(self) -> &'static str {
        match self {
            Self::Blue => "#0072b2",
            Self::Orange => "#e69f00",
            Self::Green => "#009e73",
            Self::Red => "#d55e00",
            Self::Purple => "#cc79a7",
            Self::Sky => "#56b4e9",
            Self::Yellow => "#c9bb1e",
            Self::Grey => "#848d97",
            Self::Black => "#1f2328",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pen {
    pub(super) color: Color,
    pub(super) dashed: bool,
    pub(super) thin: bool,
    pub(super) hollow: bool,
}

impl Pen {
    pub(super) fn new(color: Color) -> Self {
        Self {
            color,
            dashed: false,
            thin: false,
            hollow: false,
        }
    }

    pub(super) fn line(self, points: impl IntoIterator<Item = Point>) -> Element {
        let line = Element::new("path")
            .set("d", path(points))
            .set("fill", "none")
            .set("stroke", self.color.hex())
            .set("stroke-width", if self.thin { 1.0 } else { 1.8 });
        if self.dashed {
            line.set("stroke-dasharray", "6 4")
        } else {
            line
        }
    }

    pub(super) fn area(self, outline: impl IntoIterator<Item = Point>, opacity: f64) -> Element {
        Element::new("path")
            .set("d", path(outline))
            .set("fill", self.color.hex())
            .set("fill-opacity", opacity)
    }

    pub(super) fn marker(self, (x, y): Point) -> Element {
        Element::new("circle")
            .at([
                ("cx", x),
                ("cy", y),
                ("r", if self.thin { 1.4 } else { 3.2 }),
            ])
            .set(
                "fill",
                if self.hollow {
                    "#fff"
                } else {
                    self.color.hex()
                },
            )
            .set("stroke", self.color.hex())
            .set("stroke-width", if self.thin { 0.6 } else { 1.4 })
    }
}
