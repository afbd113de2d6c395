//! Rows that can be read again.

use std::ops::Range;

use crate::error::{Error, check_length};

/// Rows in chunks, each of which can be read any number of times and is always the same.
///
/// Any order is valid. It is fastest when each level of the factor with the most levels (the first
/// of equals) lies in one run of one chunk. A few thousand rows make a good chunk.
pub trait Rows: Sync {
    /// Why a chunk could not be read. It also serves to stop a fit.
    type Error: Send;

    /// How many columns x has, not counting an intercept.
    fn columns(&self) -> usize;

    /// How many levels each factor has. A level may have no rows.
    fn levels(&self) -> &[usize];

    /// How many chunks there are.
    fn chunks(&self) -> usize;

    /// Puts a chunk's rows in `out`, which arrives empty.
    ///
    /// # Errors
    ///
    /// Any error ends the fit, and is returned in [`Error::Rows`].
    fn read(&self, chunk: usize, out: &mut Chunk) -> Result<(), Self::Error>;

    /// As [`read`](Self::read), but x may be left empty, as it will not be used.
    ///
    /// # Errors
    ///
    /// As for `read`.
    fn read_codes(&self, chunk: usize, out: &mut Chunk) -> Result<(), Self::Error> {
        self.read(chunk, out)
    }

    /// Whether a weight counts trials or repeats of its row. If not, only the weights' ratios
    /// matter. Only the [`gap`](crate::Absorbed::gap) and the logistic
    /// [`bias`](crate::Absorbed::bias) depend on it.
    fn weights_are_counts(&self) -> bool {
        false
    }
}

/// Some rows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Chunk {
    /// The columns, row after row, with no intercept.
    pub x: Vec<f64>,
    /// The outcomes.
    pub y: Vec<f64>,
    /// Added to the predictors. Empty for none.
    pub offsets: Vec<f64>,
    /// Empty for equal weights. A row of weight 0 is treated as absent.
    pub weights: Vec<f64>,
    /// Each factor's level, counted from 0, row after row.
    pub codes: Vec<u32>,
}

/// What a pass needs of each row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Whole,
    Codes,
}

impl Chunk {
    /// Reads a chunk, and checks all that indexing relies on.
    pub(crate) fn load<R: Rows>(
        &mut self,
        rows: &R,
        chunk: usize,
        reading: Reading,
    ) -> Result<(), Error<R::Error>> {
        for list in [
            &mut self.x,
            &mut self.y,
            &mut self.offsets,
            &mut self.weights,
        ] {
            list.clear();
        }
        self.codes.clear();
        match reading {
            Reading::Whole => rows.read(chunk, self),
            Reading::Codes => rows.read_codes(chunk, self),
        }
        .map_err(Error::Rows)?;

        let (n, levels) = (self.y.len(), rows.levels());
        if reading == Reading::Whole {
            check_length("values of x", self.x.len(), n * rows.columns())?;
        }
        for (what, list) in [("offsets", &self.offsets), ("weights", &self.weights)] {
            if !list.is_empty() {
                check_length(what, list.len(), n)?;
            }
        }
        check_length("codes", self.codes.len(), n * levels.len())?;
        for (factor, &count) in levels.iter().enumerate() {
            let codes = self.codes.chunks_exact(levels.len()).map(|row| row[factor]);
            if let Some(code) = codes.max().filter(|&code| code as usize >= count) {
                return Err(Error::Code {
                    factor,
                    code,
                    levels: count,
                });
            }
        }
        Ok(())
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    pub(crate) fn offset(&self, row: usize) -> f64 {
        self.offsets.get(row).copied().unwrap_or(0.0)
    }

    /// Each run of rows that share a level of `factor`, with that level.
    pub(crate) fn runs(
        &self,
        factor: usize,
        factors: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let code = move |row: usize| self.codes[row * factors + factor];
        let (mut start, n) = (0, self.y.len());
        std::iter::from_fn(move || {
            let level = (start < n).then(|| code(start))?;
            let end = (start..n).find(|&row| code(row) != level).unwrap_or(n);
            Some((level as usize, std::mem::replace(&mut start, end)..end))
        })
    }
}
