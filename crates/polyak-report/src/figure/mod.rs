//! Figures, drawn as SVG.

mod axis;
mod canvas;
mod chart;
mod field;
mod histogram;
mod intervals;
mod series;
mod style;

pub use axis::Axis;
pub use chart::Chart;
pub use field::Field;
pub use intervals::IntervalPlot;
pub use series::Series;
pub use style::Color;

use crate::markup::Element;

/// A finished drawing with its caption, ready for a [`Section`](crate::Section).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure {
    svg: String,
    caption: Option<String>,
}

impl Figure {
    /// Sets the text under the drawing.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self {
            caption: Some(caption.into()),
            ..self
        }
    }

    /// The drawing as an SVG document.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    pub(crate) fn html(&self) -> Element {
        let caption = self
            .caption
            .as_ref()
            .map(|caption| Element::new("figcaption").text(caption));
        Element::new("figure").markup(&self.svg).children(caption)
    }
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        Self {
            svg: chart.to_svg(),
            caption: None,
        }
    }
}

impl From<IntervalPlot> for Figure {
    fn from(plot: IntervalPlot) -> Self {
        Self {
            svg: plot.to_svg(),
            caption: None,
        }
    }
}
