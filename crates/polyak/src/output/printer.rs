//! Sending results to standard output, standard error and files.

use polyak_present::View;
use polyak_regress::WarningCode;

use super::{Report, csv, effects, json};
use crate::args::Format;
use crate::console;
use crate::destination::Destination;
use crate::failure::{Result, Saved};

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) format: Format,
    /// Results come one after another, under `--every`.
    pub(crate) is_series: bool,
    /// CSV has rows for the fit of the model.
    pub(crate) with_statistics: bool,
}

pub(crate) struct Printer {
    layout: Layout,
    report: Option<Report>,
    effects: Option<Destination>,
    /// The rows used and dropped by the result printed last.
    printed: Option<(u64, u64)>,
    warned: Vec<(WarningCode, Vec<String>)>,
}

impl Printer {
    pub(crate) fn new(
        layout: Layout,
        report: Option<Report>,
        effects: Option<Destination>,
    ) -> Self {
        Self {
            layout,
            report,
            effects,
            printed: None,
            warned: Vec::new(),
        }
    }

    pub(crate) fn series(mut self, is_series: bool) -> Self {
        self.layout.is_series = is_series;
        self
    }

    /// Prints a result, unless it is the one printed last, and then the warnings that are new.
    pub(crate) fn print(&mut self, view: &View) -> Result<()> {
        let rows = (view.fit().rows_used(), view.fit().rows_dropped());
        let earlier = self.printed.replace(rows);
        if earlier == Some(rows) {
            return Ok(());
        }
        let printed = console::print(|out| match self.layout.format {
            Format::Table => write!(
                out,
                "{}{}",
                if earlier.is_some() { "\n" } else { "" },
                view.to_text()
            ),
            Format::Json => json::write(view, self.layout.is_series, out),
            Format::Csv => csv::write(view, self.layout, earlier.is_none(), out),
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

    /// Delivers the last result. Each of the state, the other files and the table is tried even if
    /// another fails, so that a full disk or a closed pipe loses as little as it can.
    pub(crate) fn finish(mut self, view: &View, saved: Saved) -> Result<()> {
        let reported = self
            .report
            .as_ref()
            .map_or(Ok(()), |report| report.write(view));
        let effects = self.effects.as_ref();
        let written = effects.map_or(Ok(()), |file| effects::write(view.fit(), file));
        let printed = self.print(view);
        saved?;
        reported.and(written).and(printed)
    }
}
