//! `polyak fit` under `--stream` or `--resume`: when to print, when to save and when to stop.

use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use polyak_regress::{Stream, StreamInput};
use polyak_report::number::count;
use polyak_table::Source;

use crate::args::OutputArgs;
use crate::console;
use crate::destination::Destination;
use crate::failure::{Failure, Result, Saved};
use crate::interrupt::Interrupt;
use crate::output::Printer;
use crate::progress::Bar;

pub(super) enum Rows<'a> {
    Source(Box<Source>),
    /// Files that the stream may have met before, and how to read each.
    Files(&'a [PathBuf], &'a dyn Fn(Source) -> Result<Source>),
}

pub(super) struct Run<'a> {
    stream: Stream,
    output: &'a OutputArgs,
    printer: Printer,
    saver: Option<Saver>,
    /// The rows that the stream had read before this run.
    earlier_rows: u64,
}

impl<'a> Run<'a> {
    pub(super) fn new(stream: Stream, output: &'a OutputArgs, printer: Printer) -> Self {
        Self {
            earlier_rows: rows_read(&stream),
            stream,
            output,
            printer,
            saver: None,
        }
    }

    /// Saves to `state` once in each `period`. It `continues` if that is the file resumed from.
    pub(super) fn saving(
        self,
        state: Option<Destination>,
        period: Duration,
        continues: bool,
    ) -> Self {
        let saver = state.map(|state| Saver {
            is_foreign: !continues && state.path().exists(),
            state,
            period,
            last_try: Instant::now(),
            rows_saved: self.earlier_rows,
        });
        Self { saver, ..self }
    }

    pub(super) fn read(mut self, rows: Rows, every: Option<NonZeroU64>) -> Result<()> {
        let interrupt = Interrupt::catch()?;
        let outcome = self.read_all(rows, every, &interrupt);
        match outcome {
            // Ctrl-C also stops whatever feeds the pipe, perhaps in the middle of a line.
            _ if interrupt.is_requested() => {
                console::tell(
                    "note",
                    format_args!(
                        "interrupted after {} rows of this input",
                        count(self.new_rows())
                    ),
                );
                self.finish()
            }
            Ok(()) => self.finish(),
            Err(Failure::ClosedPipe) => {
                if let Some(Saver { state, .. }) = &self.saver {
                    let (name, rows) = (state.name(), count(self.new_rows()));
                    console::tell(
                        "warning",
                        format_args!(
                            "standard output was closed, so the stream stopped early: {name} has only the first {rows} rows of this input"
                        ),
                    );
                }
                self.finish()
            }
            Err(failure) => Err(self.abandon(failure)),
        }
    }

    fn read_all(
        &mut self,
        rows: Rows,
        every: Option<NonZeroU64>,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let watched = |source: Source| {
            let interrupt = interrupt.clone();
            source.watch(move |_| match interrupt.is_requested() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        };
        let (files, configure) = match rows {
            Rows::Source(source) => {
                return self.read_rows(&mut watched(*source).into(), every, interrupt);
            }
            Rows::Files(files, configure) => (files, configure),
        };
        for file in files.iter().take_while(|_| !interrupt.is_requested()) {
            let mut input = self
                .stream
                .open(file, |source| configure(source).map(watched))?;
            self.read_rows(&mut input, every, interrupt)?;
            let name = if file == "-" {
                "standard input".into()
            } else {
                file.display().to_string()
            };
            if input.is_repeat() {
                console::tell(
                    "note",
                    format_args!(
                        "the state already has the rows of {name}, so they were not added again"
                    ),
                );
            } else if input.rows_skipped() > 0 {
                let rows = count(input.rows_skipped());
                console::tell(
                    "note",
                    format_args!(
                        "the state already had the first {rows} used rows of {name}, so only the rest were added"
                    ),
                );
            }
        }
        Ok(())
    }

    fn read_rows(
        &mut self,
        input: &mut StreamInput,
        every: Option<NonZeroU64>,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let bar = Bar::new();
        let mut more = true;
        while more && !interrupt.is_requested() {
            let used = self.stream.rows_used();
            let until_table = every.map_or(u64::MAX, |every| every.get() - used % every);
            more = self
                .stream
                .read_input(input, until_table.try_into().unwrap_or(usize::MAX))?;
            bar.show("streaming", self.stream.rows_used(), None);
            if let Some(saver) = self
                .saver
                .as_mut()
                .filter(|saver| saver.is_due(&self.stream))
                && let Err(error) = saver.save(&self.stream)
            {
                bar.aside(|| {
                    console::tell(
                        "warning",
                        format_args!("{error}; the fit goes on, and will try again"),
                    )
                });
            }
            if self.stream.rows_used().checked_sub(used) == Some(until_table) {
                bar.aside(|| self.print_so_far())?;
            }
        }
        Ok(())
    }

    fn print_so_far(&mut self) -> Result<()> {
        match self.stream.result() {
            Ok(fit) => self.printer.print(&self.output.view(&fit)?),
            Err(error) if self.stream.in_pilot() => {
                let rows = count(self.stream.rows_used());
                console::tell("note", format!("no result yet after {rows} rows: {error}"));
                Ok(())
            }
            Err(error) => Err(error.into()),
        }
    }

    fn finish(mut self) -> Result<()> {
        match self.stream.result() {
            Ok(fit) => {
                let saved = self.save();
                self.printer.finish(&self.output.view(&fit)?, saved)
            }
            Err(error) => {
                // More rows may mend a pilot that cannot be fitted yet, so it is worth keeping.
                let is_free = self.saver.as_ref().is_some_and(|saver| !saver.is_foreign);
                if is_free && self.stream.in_pilot() && self.new_rows() > 0 {
                    self.save()?;
                }
                Err(self.abandon(error.into()))
            }
        }
    }

    /// Leaves an untouched state alone, so that the mended input can be given again. Of a state
    /// that this run has already advanced, the user must know where it stands.
    fn abandon(self, failure: Failure) -> Failure {
        let is_advanced = |saver: &Saver| saver.rows_saved > self.earlier_rows;
        let Some(mut saver) = self.saver.filter(is_advanced) else {
            return failure;
        };
        // If the fit itself failed this fails too, and the last good state stays.
        let _ = saver.save(&self.stream);
        let name = saver.state.name();
        let rows = count(saver.rows_saved - self.earlier_rows);
        Failure::Failed(format!(
            "{failure}\n{name} includes the first {rows} rows of this input; \
             give it the rest with --resume"
        ))
    }

    fn save(&mut self) -> Saved {
        let saver = self.saver.as_mut();
        saver.map_or(Ok(()), |saver| saver.save(&self.stream))
    }

    fn new_rows(&self) -> u64 {
        rows_read(&self.stream) - self.earlier_rows
    }
}

struct Saver {
    state: Destination,
    /// The file holds something other than an earlier part of this stream.
    is_foreign: bool,
    period: Duration,
    last_try: Instant,
    rows_saved: u64,
}

impl Saver {
    fn is_due(&self, stream: &Stream) -> bool {
        rows_read(stream) > self.rows_saved && self.last_try.elapsed() >= self.period
    }

    fn save(&mut self, stream: &Stream) -> Saved {
        let saved = stream.save(self.state.path());
        self.last_try = Instant::now();
        saved.inspect(|()| self.rows_saved = rows_read(stream))
    }
}

fn rows_read(stream: &Stream) -> u64 {
    stream.rows_used() + stream.rows_dropped()
}
