//! The sums of one full pass.
//!
//! Each row gives c: its x and then its working residual, both centred within its group.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use crate::error::Error;
use crate::frame::add_scaled;
use crate::panel::{At, Panel, Sheet};
use crate::reduced::{Assembly, Storage};
use crate::rows::{Reading, Rows};

pub(crate) struct Sums {
    pub(crate) loss: f64,
    /// Σh
    pub(crate) curvature: f64,
    /// Σh·ccᵀ
    pub(crate) products: Mat<f64>,
    /// Σh·c over each slot's rows.
    pub(crate) by_slot: Vec<f64>,
    pub(crate) assembly: Option<Assembly>,
    /// Of each column before it is centred. Only the first pass takes them.
    pub(crate) spreads: Vec<Spread>,
    weighted: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    pub(crate) sum: f64,
    pub(crate) squares: f64,
    /// The greatest distance from the first row.
    pub(crate) reach: f64,
}

impl Sums {
    /// Takes the sums, and assembles the reduced matrix in `storage` if there is one.
    pub(crate) fn take<R: Rows>(
        panel: &Panel<'_, R>,
        at: At<'_>,
        storage: Option<Storage>,
    ) -> Result<Self, Error<R::Error>> {
        let (width, slots) = (panel.origin.len() + 1, panel.census.slot_count);
        let size = (slots + width) * width + storage.map_or(0, |storage| storage.size(slots));
        let new = || Self {
            loss: 0.0,
            curvature: 0.0,
            products: Mat::zeros(width, width),
            by_slot: vec![0.0; slots * width],
            assembly: storage.map(|storage| Assembly::new(storage, slots)),
            spreads: vec![Spread::default(); if matches!(at, At::Start) { width } else { 0 }],
            weighted: Vec::new(),
        };
        let add = |sums: &mut Self, sheet: &mut Sheet| sums.add(sheet, &panel.origin);
        panel.fold((at, Reading::Whole), size, new, add, Self::merge)
    }

    fn add(&mut self, sheet: &mut Sheet, origin: &[f64]) {
        let Sheet {
            chunk,
            frame,
            curvatures,
            working,
            table,
            ..
        } = sheet;
        let width = origin.len() + 1;
        self.loss += sheet.loss;
        self.curvature += curvatures.iter().sum::<f64>();
        frame.columns(&chunk.x, origin, width, table);
        for ((row, &working), h) in table
            .chunks_exact_mut(width)
            .zip(&*working)
            .zip(&*curvatures)
        {
            row[width - 1] = working;
            for (spread, &value) in self.spreads.iter_mut().zip(&*row) {
                spread.sum += h * value;
                spread.squares += h * value * value;
                spread.reach = spread.reach.max(value.abs());
            }
        }
        frame.centre(curvatures, width, table);
        frame.scatter(curvatures, table, width, &mut self.by_slot);
        self.weighted.clone_from(table);
        for (row, h) in self.weighted.chunks_exact_mut(width).zip(&*curvatures) {
            row.iter_mut().for_each(|value| *value *= h);
        }
        add_product(&mut self.products, &self.weighted, table);
        if let Some(assembly) = &mut self.assembly {
            assembly.add(frame, curvatures);
        }
    }

    fn merge(&mut self, other: Self) {
        self.loss += other.loss;
        self.curvature += other.curvature;
        self.products += other.products;
        add_scaled(&mut self.by_slot, 1.0, &other.by_slot);
        if let (Some(assembly), Some(other)) = (&mut self.assembly, other.assembly) {
            assembly.merge(other);
        }
        for (spread, other) in self.spreads.iter_mut().zip(other.spreads) {
            spread.sum += other.sum;
            spread.squares += other.squares;
            spread.reach = spread.reach.max(other.reach);
        }
    }

    pub(crate) fn are_finite(&self) -> bool {
        self.loss.is_finite()
            && self.products.is_all_finite()
            && self.spreads.iter().all(|spread| spread.squares.is_finite())
    }
}

/// Adds AᵀB to a square matrix, for row-major A and B of its width.
pub(crate) fn add_product(sum: &mut Mat<f64>, a: &[f64], b: &[f64]) {
    let width = sum.ncols();
    let view = |table| MatRef::from_row_major_slice(table, a.len() / width.max(1), width);
    matmul(sum, Accum::Add, view(a).transpose(), view(b), 1.0, Par::Seq);
}
