#![doc = include_str!("../README.md")]

mod cell;
mod coefficients;
mod figure;
mod mark;
mod markup;
pub mod number;
mod page;
mod section;
mod side_by_side;
mod table;
mod text;

pub use cell::{Cell, CsvWriter};
pub use coefficients::{Coefficient, CoefficientTable};
pub use figure::{Axis, Chart, Color, Field, Figure, IntervalPlot, Series};
pub use mark::Mark;
pub use page::Page;
pub use section::Section;
pub use side_by_side::SideBySide;
pub use table::Table;
pub use text::printable;
