//! Sending results to standard output, standard error and the report.

use polyak_present::View;
use polyak_regress::WarningCode;

use super::{Report, csv, json};
use crate::args::Format;
use crate::console;
use crate::failure::{Result, Saved};

pub(crate) struct Printer {
    format: Format,
    report: Option<Report>,
    /// Results come one after another, under `--every`.
    is_series: bool,
    /// The rows used and dropped by the result printed last.
    printed: Option<(u64, u64)>,
    warned: Vec<(WarningCode, Vec<String>)>,
}

impl Printer {
    pub(crate) fn new(format: Format, report: Option<Report>, is_series: bool) -> Self {
        Self {
            format,
            report,
            is_series,
            printed: None,
            warned: Vec::new(),
        }
    }

    /// Prints a result, unless it is the one printed last, and then the warnings that are new.
    pub(crate) fn print(&mut self, view: &View) -> Result<()> {
        let rows = (view.fit().rows_used(), view.fit().rows_dropped());
        let earlier = self.printed.replace(rows);
        if earlier == Some(rows) {
            return Ok(());
        }
        let printed = console::print(|out| match self.format {
            Format::Table => write!(
                out,
                "{}{}",
                if earlier.is_some() { "\n" } else { "" },
                view.to_text()
            ),
            Format::Json => json::write(view, self.is_series, out),
            Format::Csv => csv::write(view, self.is_series, earlier.is_none(), out),
        });
        for warning in view.fit().warnings() {
            // A series repeats a finding with new numbers, while each notice has words of its own.
            let subject = match warning.code {
                WarningCode::Reading => (warning.code, vec![warning.message.clone()]),
                _ => (warning.code, warning.terms.clone()),
            };
            if !self.warned.contains(&subject) {
                console::tell(&format!("warning [{}]", warning.code), &warning.message);
                self.warned.push(subject);
            }
        }
        printed
    }

    /// Delivers the last result. Each of the state, the report and the table is tried even if
    /// another fails, so that a full disk or a closed pipe loses as little as it can.
    pub(crate) fn finish(mut self, view: &View, saved: Saved) -> Result<()> {
        let reported = self
            .report
            .as_ref()
            .map_or(Ok(()), |report| report.write(view));
        let printed = self.print(view);
        saved?;
        reported.and(printed)
    }
}
