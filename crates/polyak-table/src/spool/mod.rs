//! A table read once, shuffled, and kept for many passes.

mod buckets;
mod disk;
mod paged;
mod sample;
mod shuffle;
mod sort;
mod stash;
mod store;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use shuffle::Shuffler;
pub use stash::Stash;
use store::Store;

use crate::block::Block;
use crate::counts::Counts;
use crate::design::{Cases, CodeValues, Design};
use crate::entries::Entries;
use crate::error::{ErrorKind, Result};
use crate::levels::{Levels, Register};
use crate::model::Model;
use crate::rows::{Pipeline, Purpose};
use crate::source::Source;
use crate::survey::Survey;

/// How a [`Spool`] orders and keeps its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpoolOptions {
    seed: u64,
    is_shuffled: bool,
    memory: usize,
    temp_dir: Option<PathBuf>,
}

impl Default for SpoolOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl SpoolOptions {
    /// A shuffle by seed 0, in 256 MiB and then the system's temporary folder.
    pub fn new() -> Self {
        Self {
            seed: 0,
            is_shuffled: true,
            memory: 256 << 20,
            temp_dir: None,
        }
    }

    /// Sets the seed of the shuffle.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps the rows in the source's order.
    #[must_use]
    pub fn file_order(self) -> Self {
        Self {
            is_shuffled: false,
            ..self
        }
    }

    /// Sets the bytes of rows that stay in memory, at least 64 KiB. A row takes 8 bytes for each
    /// variable, however many levels it has. Past this, all rows go to a temporary file.
    #[must_use]
    pub fn memory(self, bytes: usize) -> Self {
        Self {
            memory: bytes.max(64 << 10),
            ..self
        }
    }

    /// Sets the folder of the temporary file.
    #[must_use]
    pub fn temp_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            temp_dir: Some(folder.into()),
            ..self
        }
    }

    fn lend_folder(&self, mut source: Source) -> Source {
        source.temp_dir = source.temp_dir.or_else(|| self.temp_dir.clone());
        source
    }

    fn folder(&self) -> PathBuf {
        self.temp_dir.clone().unwrap_or_else(std::env::temp_dir)
    }

    fn shuffler(&self, width: usize) -> Shuffler {
        Shuffler::new(
            width,
            self.is_shuffled.then_some(self.seed),
            self.memory,
            self.folder(),
        )
    }
}

/// A table's used rows, without loss and in a uniformly random order, to be read in blocks any
/// number of times and from any number of threads.
///
/// The order depends on the number of rows and the seed. It depends on neither the thread count
/// nor the form of the input, and on the memory only if the rows take about 256 times as much.
pub struct Spool {
    design: Design,
    counts: Counts,
    code_values: CodeValues,
    store: Store,
    levels: Vec<Levels>,
    chunks: Vec<Range<u64>>,
    cut_levels: Vec<u32>,
    options: SpoolOptions,
}

fn registers(model: &Model) -> Vec<Register> {
    model
        .formula()
        .absorbed()
        .iter()
        .map(|name| Register::new(name))
        .collect()
}

impl Spool {
    fn new(
        design: Design,
        counts: Counts,
        code_values: CodeValues,
        store: Store,
        registers: Vec<Register>,
        options: &SpoolOptions,
    ) -> Self {
        let mut spool = Self {
            design,
            counts,
            code_values,
            store,
            levels: registers.into_iter().map(Register::finish).collect(),
            chunks: Vec::new(),
            cut_levels: Vec::new(),
            options: options.clone(),
        };
        spool.chunks = sort::even_chunks(0..spool.rows(), spool.block_rows() as u64).collect();
        spool
    }

    /// Reads all of `source`, on the current rayon pool. Every used row has a say in the types
    /// and levels.
    ///
    /// # Errors
    ///
    /// If the source cannot be read, breaks a rule or is past a [limit](crate::limits); if no row
    /// is used, the outcome is constant or a factor has one level; or if the disk is full.
    pub fn build(source: Source, model: &Model, options: &SpoolOptions) -> Result<Self> {
        let mut survey = Survey::for_source(model, &source);
        let mut pipeline = Pipeline::new(options.lend_folder(source), model, None)?;
        let (mut shuffler, mut registers) = (None, registers(model));
        pipeline.drain(|mut compact| {
            let shuffler =
                shuffler.get_or_insert_with(|| options.shuffler(compact.plan.layout.width));
            compact.register(&mut registers)?;
            survey.admit(&mut compact, u64::MAX, |rows| shuffler.extend(rows))
        })?;
        pipeline.move_notices(&mut survey.counts);
        let store = shuffler
            .unwrap_or_else(|| options.shuffler(1))
            .finish(&|| pipeline.report())?;
        let (design, code_values) =
            survey.conclude(|plan| sample::bases(plan, &store, survey.counts.used))?;
        Ok(Self::new(
            design,
            survey.counts,
            code_values,
            store,
            registers,
            options,
        ))
    }

    /// Reads all of `source` for a known design, such as that of [`Survey::design`]. There may be
    /// no rows.
    ///
    /// # Errors
    ///
    /// If the source cannot be read or breaks a rule, if a cell does not fit the design, or if the
    /// disk is full.
    pub fn with_design(source: Source, design: &Design, options: &SpoolOptions) -> Result<Self> {
        let mut pipeline = Pipeline::new(
            options.lend_folder(source),
            design.model(),
            Some(design.plan(Purpose::Fit)?),
        )?;
        let (mut shuffler, mut counts) =
            (options.shuffler(design.layout().width), Counts::default());
        let mut registers = registers(design.model());
        pipeline.drain(|mut compact| {
            compact.register(&mut registers)?;
            while compact.has_used_row(&mut counts)? {
                let rows = design.take_to_fit(&mut compact)?;
                shuffler.extend(rows)?;
                counts.used += (rows.len() / design.layout().width) as u64;
            }
            Ok(())
        })?;
        pipeline.move_notices(&mut counts);
        let store = shuffler.finish(&|| pipeline.report())?;
        Ok(Self::new(
            design.clone(),
            counts,
            CodeValues::default(),
            store,
            registers,
            options,
        ))
    }

    /// The columns of the model matrix.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The rows used and dropped.
    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// The levels of each [absorbed](crate::Formula::absorbed) factor, among these rows.
    pub fn levels(&self) -> &[Levels] {
        &self.levels
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.counts.used
    }

    /// The rows in each block but the last: a multiple of 256 that depends only on the number of
    /// columns, and makes a block about a megabyte.
    pub fn block_rows(&self) -> usize {
        ((1 << 17) / self.design.dim().next_power_of_two()).clamp(256, 4096)
    }

    /// The number of blocks.
    pub fn blocks(&self) -> usize {
        self.rows().div_ceil(self.block_rows() as u64) as usize
    }

    /// Whether the rows are in a temporary file.
    pub fn is_spilled(&self) -> bool {
        self.store.is_spilled()
    }

    /// The bytes of rows in memory.
    pub fn memory_used(&self) -> usize {
        self.store.memory_used()
    }

    /// Reads the block that starts at row `index * block_rows()`.
    ///
    /// # Errors
    ///
    /// If there is no such block, or the temporary file cannot be read.
    pub fn read(&self, index: usize, block: &mut Block) -> Result<()> {
        if index >= self.blocks() {
            return Err(ErrorKind::Setting
                .because(format!("there is no block {index} among {}", self.blocks())));
        }
        let size = self.block_rows() as u64;
        let first = index as u64 * size;
        self.read_rows(first..self.rows().min(first + size), block)
    }

    /// Reads any range of rows.
    ///
    /// # Errors
    ///
    /// If the range goes past the last row, or the temporary file cannot be read.
    pub fn read_rows(&self, rows: Range<u64>, block: &mut Block) -> Result<()> {
        self.check(&rows)?;
        block.reset(self.design.dim(), Some(self.design.layout()));
        block.reserve((rows.end - rows.start) as usize);
        self.store.visit(rows, |compact| {
            self.design.expand(compact, &self.code_values, block)
        })
    }

    /// As [`read_rows`](Self::read_rows), but the block's `x` stays empty.
    ///
    /// # Errors
    ///
    /// As for `read_rows`.
    pub fn read_without_x(&self, rows: Range<u64>, block: &mut Block) -> Result<()> {
        self.check(&rows)?;
        block.reset(self.design.dim(), Some(self.design.layout()));
        self.store.visit(rows, |compact| {
            self.design
                .expand_without_x(compact, &self.code_values, block)
        })
    }

    /// As [`read_rows`](Self::read_rows), with the model matrix in `entries` and not in the block. Its
    /// cost does not grow with the number of levels.
    ///
    /// # Errors
    ///
    /// As for `read_rows`.
    pub fn read_sparse(
        &self,
        rows: Range<u64>,
        block: &mut Block,
        entries: &mut Entries,
    ) -> Result<()> {
        self.check(&rows)?;
        block.reset(self.design.dim(), Some(self.design.layout()));
        entries.reset(self.design.entries_per_row());
        self.store.visit(rows, |compact| {
            self.design
                .expand_without_x(compact, &self.code_values, block);
            self.design
                .write_sparse(compact, &self.code_values, entries);
        })
    }

    /// Reads a range of rows for their [marginal effects](Design::margins).
    ///
    /// # Errors
    ///
    /// As for [`read_rows`](Self::read_rows).
    pub fn read_cases(&self, rows: Range<u64>, cases: &mut Cases) -> Result<()> {
        self.check(&rows)?;
        cases.reset(&self.design);
        self.store
            .visit(rows, |compact| cases.extend(compact, &self.code_values))
    }

    fn check(&self, rows: &Range<u64>) -> Result<()> {
        if rows.start > rows.end || rows.end > self.rows() {
            return Err(ErrorKind::Setting
                .because(format!("there are no rows {rows:?} among {}", self.rows())));
        }
        Ok(())
    }
}

impl fmt::Debug for Spool {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Spool")
            .field("design", &self.design)
            .field("counts", &self.counts)
            .finish_non_exhaustive()
    }
}
