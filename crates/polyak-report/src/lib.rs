//! Tables, SVG figures and self-contained HTML pages from plain data.
