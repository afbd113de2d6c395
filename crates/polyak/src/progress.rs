//! The progress bar. It is drawn on standard error, only on a terminal, and cleared when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use polyak_report::number;

const STEPS: u64 = 1000;

pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new() -> Self {
        let bar = ProgressBar::new(STEPS).with_style(style(""));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Shows a stage, with a bar if it is known how much of it is done.
    pub(crate) fn show(&self, stage: impl ToString, rows: u64, fraction: Option<f64>) {
        if self.0.is_hidden() {
            return;
        }
        let done = fraction.unwrap_or(0.0) * STEPS as f64;
        self.0.set_position(done as u64);
        self.0.set_prefix(stage.to_string());
        self.0.set_message(number::count(rows));
        self.0.set_style(style(match fraction {
            Some(_) => "{prefix:>10} [{bar:30}] {percent:>3}%  {msg} rows  {elapsed}",
            None => "{prefix:>10} {spinner} {msg} rows  {elapsed}",
        }));
        self.0.tick();
    }

    /// Takes the bar off the screen while `print` runs.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
        .tick_chars(r"|/-\ ")
}
