//! The progress bar. It is drawn on standard error, only on a terminal, and cleared when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use polyak_report::number;

const STEPS: u64 = 1000;

#[derive(Clone)]
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new() -> Self {
        Self(ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear))
    }

    /// Shows a stage, with a bar if it is known how much of it is done.
    pub(crate) fn show(&self, stage: impl ToString, rows: u64, fraction: Option<f64>) {
        if self.0.is_hidden() {
            return;
        }
        let template = match fraction {
            Some(_) => "{prefix:>9} [{bar:30}] {percent:>3}%  {msg} rows  {elapsed}",
            None => "{prefix:>9} {spinner} {msg} rows  {elapsed}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.0
                .set_style(style.progress_chars("=> ").tick_chars(r"|/-\ "));
        }
        self.0
            .set_position((fraction.unwrap_or(0.0) * STEPS as f64) as u64);
        self.0.set_prefix(stage.to_string());
        self.0.set_message(number::count(rows));
        self.0.tick();
    }

    /// Takes the bar off the screen while `print` runs.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}
