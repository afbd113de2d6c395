//! Rows from columns in memory.

use std::convert::Infallible;

use crate::error::{Error, check_length};
use crate::rows::{Chunk, Rows};

/// The usual length of a chunk, and the most that it grows to keep a level whole.
const CHUNK_ROWS: usize = 2048;
const LONGEST_CHUNK: usize = 1 << 16;

/// [`Rows`] over borrowed columns, in any order. It sorts an index of them, at 8 bytes a row.
#[derive(Debug, Clone)]
pub struct Slices<'a> {
    y: &'a [f64],
    x: Vec<&'a [f64]>,
    factors: Vec<&'a [u32]>,
    offsets: Option<&'a [f64]>,
    weights: Option<&'a [f64]>,
    levels: Vec<usize>,
    order: Vec<usize>,
    /// Where each chunk starts in `order`, and then its length.
    starts: Vec<usize>,
}

impl<'a> Slices<'a> {
    /// The outcomes, the columns of x, and each factor's levels, counted from 0.
    ///
    /// # Errors
    ///
    /// If the slices differ in length, or a code is so far above the number of rows that it must be
    /// an identifier. Every level up to the last takes memory, so number them without large gaps.
    pub fn new(
        y: &'a [f64],
        x: &[&'a [f64]],
        factors: &[&'a [u32]],
    ) -> Result<Self, Error<Infallible>> {
        let n = y.len();
        x.iter()
            .try_for_each(|column| check_length("values in a column", column.len(), n))?;
        factors
            .iter()
            .try_for_each(|codes| check_length("codes in a factor", codes.len(), n))?;
        let count = |codes: &&[u32]| codes.iter().max().map_or(0, |&code| code as usize + 1);
        let most = n.saturating_mul(16).max(1 << 24);
        if let Some((factor, levels)) = factors
            .iter()
            .map(count)
            .enumerate()
            .find(|&(_, levels)| levels > most)
        {
            return Err(Error::Code {
                factor,
                code: (levels - 1) as u32,
                levels: most,
            });
        }
        let main = factors.iter().rev().max_by_key(|codes| count(codes));
        let level = |row: usize| main.map(|codes| codes[row]);
        let mut order = Vec::from_iter(0..n);
        order.sort_by_key(|&row| level(row));
        let (mut starts, mut start) = (vec![0], 0);
        for end in 1..=n {
            let level_ends = || level(order[end]) != level(order[end - 1]);
            if end == n
                || end - start >= LONGEST_CHUNK
                || (end - start >= CHUNK_ROWS && level_ends())
            {
                starts.push(end);
                start = end;
            }
        }
        Ok(Self {
            y,
            x: x.to_vec(),
            factors: factors.to_vec(),
            offsets: None,
            weights: None,
            levels: factors.iter().map(count).collect(),
            order,
            starts,
        })
    }

    /// Gives each row a weight, of which only the ratios matter.
    ///
    /// # Errors
    ///
    /// If there is not one for each row.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self, Error<Infallible>> {
        check_length("weights", weights.len(), self.y.len())?;
        Ok(Self {
            weights: Some(weights),
            ..self
        })
    }

    /// Adds an offset to each row's predictor.
    ///
    /// # Errors
    ///
    /// If there is not one for each row.
    pub fn with_offsets(self, offsets: &'a [f64]) -> Result<Self, Error<Infallible>> {
        check_length("offsets", offsets.len(), self.y.len())?;
        Ok(Self {
            offsets: Some(offsets),
            ..self
        })
    }

    /// Where each row of a chunk is in the slices. A chunk past the last has no rows.
    pub fn positions(&self, chunk: usize) -> &[usize] {
        match self.starts.get(chunk..) {
            Some(&[start, end, ..]) => &self.order[start..end],
            _ => &[],
        }
    }
}

impl Rows for Slices<'_> {
    type Error = Infallible;

    fn columns(&self) -> usize {
        self.x.len()
    }

    fn levels(&self) -> &[usize] {
        &self.levels
    }

    fn chunks(&self) -> usize {
        self.starts.len() - 1
    }

    fn read(&self, chunk: usize, out: &mut Chunk) -> Result<(), Infallible> {
        interleave(&self.x, self.positions(chunk), &mut out.x);
        self.read_codes(chunk, out)
    }

    fn read_codes(&self, chunk: usize, out: &mut Chunk) -> Result<(), Infallible> {
        let rows = self.positions(chunk);
        interleave(&[self.y], rows, &mut out.y);
        interleave(self.offsets.as_slice(), rows, &mut out.offsets);
        interleave(self.weights.as_slice(), rows, &mut out.weights);
        interleave(&self.factors, rows, &mut out.codes);
        Ok(())
    }
}

fn interleave<T: Copy + Default>(columns: &[&[T]], rows: &[usize], out: &mut Vec<T>) {
    out.resize(rows.len() * columns.len(), T::default());
    for (j, column) in columns.iter().enumerate() {
        for (out, &row) in out.chunks_exact_mut(columns.len()).zip(rows) {
            out[j] = column[row];
        }
    }
}
