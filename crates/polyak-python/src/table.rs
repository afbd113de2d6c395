//! Several fits side by side.

use polyak_present::{Comparison, View};
use polyak_regress::Notation;
use pyo3::prelude::*;

use crate::error::{Exception, Result};
use crate::fit::Fit;

/// The table as text, HTML, Markdown, LaTeX and CSV.
#[pyfunction]
pub(crate) fn table(
    fits: Vec<(String, PyRef<Fit>)>,
    omit: Vec<String>,
    stars: bool,
    ratios: bool,
) -> Result<[String; 5]> {
    let mut columns = Vec::new();
    for (name, fit) in &fits {
        let mut view = View::new(&fit.0, Notation::Keywords);
        if ratios {
            view.show_ratios()
                .map_err(|refusal| Exception::value(format!("{name}: {refusal}")))?;
        }
        columns.push((name, view));
    }
    let comparison = Comparison::new(columns).stars(stars);
    let table = omit.iter().try_fold(comparison, Comparison::omit)?.table();
    let mut csv = Vec::new();
    table.write_csv(&mut csv).map_err(Exception::os)?;
    Ok([
        table.to_text(),
        table.to_html(),
        table.to_markdown(),
        table.to_latex(),
        String::from_utf8_lossy(&csv).into_owned(),
    ])
}
