//! Rows kept in pages of 16 KiB, so that a bucket of the shuffle grows without being copied.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Dxsm;

use super::disk::Disk;
use super::store::Extent;
use crate::error::Result;

const PAGE_NUMBERS: usize = 2048;

/// Rows in memory. All pages but the last are full.
#[derive(Default)]
pub(super) struct PagedRows(pub(super) Vec<Vec<f64>>);

/// The size of a page, and the pages not in use. Reusing them keeps the peak memory flat.
pub(super) struct PagePool {
    pub(super) width: usize,
    /// A page holds two to this power rows.
    shift: u32,
    pub(super) spare: Vec<Vec<f64>>,
}

impl PagePool {
    pub(super) fn new(width: usize) -> Self {
        Self {
            width,
            shift: (PAGE_NUMBERS / width).max(1).ilog2(),
            spare: Vec::new(),
        }
    }

    pub(super) fn page_length(&self) -> usize {
        self.width << self.shift
    }

    pub(super) fn recycle(&mut self, pages: PagedRows) {
        self.spare.extend(pages.0.into_iter().map(|mut page| {
            page.clear();
            page
        }));
    }
}

impl PagedRows {
    pub(super) fn length(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The last page, which has room for a row.
    #[inline]
    pub(super) fn open_page(&mut self, pool: &mut PagePool) -> &mut Vec<f64> {
        if self
            .0
            .last()
            .is_none_or(|page| page.len() == pool.page_length())
        {
            // A first page starts empty, which keeps a small table small.
            let capacity = if self.0.is_empty() {
                0
            } else {
                pool.page_length()
            };
            self.0.push(
                pool.spare
                    .pop()
                    .unwrap_or_else(|| Vec::with_capacity(capacity)),
            );
        }
        let last = self.0.len() - 1;
        &mut self.0[last]
    }

    pub(super) fn load(&mut self, disk: &Disk, extent: Extent, pool: &mut PagePool) -> Result<()> {
        let mut done = 0;
        while done < extent.length {
            let page = self.open_page(pool);
            let (start, length) = (
                page.len(),
                (extent.length - done).min(pool.page_length() - page.len()),
            );
            page.resize(start + length, 0.0);
            disk.read(extent.position + done as u64, &mut page[start..])?;
            done += length;
        }
        Ok(())
    }

    /// Writes the rows over `extents`, which have just enough room.
    pub(super) fn save(&self, disk: &Disk, extents: &[Extent]) -> Result<()> {
        let mut pages = self.0.iter();
        let mut rest: &[f64] = &[];
        for extent in extents {
            let mut done = 0;
            while done < extent.length {
                if rest.is_empty() {
                    let Some(page) = pages.next() else { break };
                    rest = page;
                }
                let (now, later) = rest.split_at(rest.len().min(extent.length - done));
                disk.write(extent.position + done as u64, now)?;
                (done, rest) = (done + now.len(), later);
            }
        }
        Ok(())
    }

    /// Fisher and Yates's shuffle.
    pub(super) fn shuffle(&mut self, pool: &PagePool, seed: u64) {
        let mut rng = Pcg64Dxsm::seed_from_u64(seed);
        let width = pool.width;
        let locate = |row: usize| (row >> pool.shift, (row & ((1 << pool.shift) - 1)) * width);
        for last in (1..self.length() / width).rev() {
            let other = rng.random_range(0..=last as u64) as usize;
            let ((low_page, low), (high_page, high)) = (locate(other), locate(last));
            if let Ok([one, another]) = self.0.get_disjoint_mut([low_page, high_page]) {
                one[low..][..width].swap_with_slice(&mut another[high..][..width]);
            } else if low < high {
                let (one, another) = self.0[low_page].split_at_mut(high);
                one[low..][..width].swap_with_slice(&mut another[..width]);
            }
        }
    }
}
