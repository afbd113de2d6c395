//! Solves with the reduced matrix S: the slots' Hessian once the groups are eliminated.
//!
//! With e a row's 0/1 vector over the slots, and p = Σh·e and w = Σh over a group,
//! S = Σh·eeᵀ − Σppᵀ/w. It is singular, which does not trouble conjugate gradients. They start with
//! the cheapest product and preconditioner, and move to dearer ones when they are slow.

mod assembly;
mod matrix;

pub(crate) use assembly::{Assembly, Storage};
use matrix::Matrix;

use crate::census::Census;
use crate::error::Error;
use crate::frame::add_scaled;
use crate::panel::{At, Panel, Sheet};
use crate::rows::{Reading, Rows};

/// The iterations after which a dearer method is tried, and after which the last one gives up.
const PATIENCE: usize = 15;
const STREAMED_ITERATIONS: usize = 2000;
const ITERATIONS: usize = 50_000;

/// What the solver may hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) storage: Storage,
    /// What to try if streaming is slow.
    pub(crate) fallback: Option<Storage>,
    /// The passes after which streaming counts as slow: about what the fallback would cost.
    pub(crate) patience: usize,
    /// The most entries of a sparse factor.
    pub(crate) fill: usize,
}

impl Plan {
    pub(crate) fn new(census: &Census) -> Self {
        let slots = census.slot_count;
        let pairs_a_row = census.pairs / (census.rows as f64).max(1e5);
        let stored = |limit| {
            if slots <= 1500 {
                Storage::Dense
            } else {
                Storage::Sparse(limit)
            }
        };
        Self {
            // Well-mixed levels fill a sparse matrix at once, so little is lost by trying.
            storage: if pairs_a_row <= 64.0 {
                stored((32 * slots).min(900_000))
            } else {
                Storage::Streamed
            },
            fallback: (pairs_a_row <= 2000.0).then(|| stored((16 * slots).max(1_800_000))),
            patience: PATIENCE + (2.0 * census.pairs / census.rows as f64).min(200.0) as usize,
            fill: (64 * slots).max(1 << 22),
        }
    }
}

pub(crate) struct Solver {
    pub(crate) plan: Plan,
    matrix: Matrix,
    /// Whether to factorise. It is unknown until the diagonal has proved slow.
    factorises: Option<bool>,
}

/// What is left of a solve.
pub(crate) struct Remainder {
    /// The right-hand sides less S times the solutions.
    pub(crate) residuals: Vec<f64>,
    /// For each column, an estimate of its error's square in the norm of S.
    pub(crate) errors: Vec<f64>,
    pub(crate) converged: bool,
}

impl Solver {
    pub(crate) fn new(plan: Plan) -> Self {
        Self {
            plan,
            matrix: Matrix::default(),
            factorises: None,
        }
    }

    /// Frees the matrix, before a pass assembles the next.
    pub(crate) fn forget(&mut self) {
        self.matrix = Matrix::default();
    }

    pub(crate) fn adopt(&mut self, assembly: Assembly) {
        self.matrix = Matrix::new(assembly);
        if !self.matrix.is_known() {
            self.plan.storage = Storage::Streamed;
        } else if self.factorises == Some(true) {
            self.matrix.factorise(self.plan.fill);
        }
    }

    /// Improves `solutions` until each column's error is within its tolerance.
    pub(crate) fn solve<R: Rows>(
        &mut self,
        (panel, at): (&Panel<'_, R>, At<'_>),
        sides: Vec<f64>,
        solutions: &mut [f64],
        tolerances: &[f64],
    ) -> Result<Remainder, Error<R::Error>> {
        let mut left = Remainder {
            residuals: sides,
            errors: Vec::new(),
            converged: false,
        };
        if solutions.iter().any(|&value| value != 0.0) {
            let product = self.times((panel, at), solutions, tolerances.len())?;
            add_scaled(&mut left.residuals, -1.0, &product);
        }
        loop {
            let (is_last, patience, most) = match self.matrix.is_known() {
                true => (self.factorises.is_some(), PATIENCE, ITERATIONS),
                false => (
                    self.plan.fallback.is_none(),
                    self.plan.patience,
                    STREAMED_ITERATIONS,
                ),
            };
            let iterations = if is_last { most } else { patience };
            self.iterate((panel, at), iterations, solutions, tolerances, &mut left)?;
            if left.converged || is_last {
                return Ok(left);
            }
            if self.matrix.is_known() {
                self.matrix.factorise(self.plan.fill);
                self.factorises = Some(self.matrix.is_factored());
            } else if let Some(storage) = self.plan.fallback.take() {
                let slots = panel.census.slot_count;
                self.plan.storage = storage;
                self.adopt(panel.fold(
                    (at, Reading::Codes),
                    storage.size(slots),
                    || Assembly::new(storage, slots),
                    |assembly, sheet| assembly.add(&sheet.frame, &sheet.curvatures),
                    Assembly::merge,
                )?);
            }
        }
    }

    /// Preconditioned conjugate gradients, for all columns with one product an iteration.
    fn iterate<R: Rows>(
        &self,
        rows: (&Panel<'_, R>, At<'_>),
        iterations: usize,
        solutions: &mut [f64],
        tolerances: &[f64],
        left: &mut Remainder,
    ) -> Result<(), Error<R::Error>> {
        let width = tolerances.len();
        let mut directions = self.matrix.precondition(&left.residuals, width);
        left.errors = column_dots(&left.residuals, &directions, width);
        let mut active = vec![true; width];
        for iteration in 0..=iterations {
            for (j, active) in active.iter_mut().enumerate() {
                *active &= left.errors[j] > tolerances[j];
            }
            left.converged = !active.contains(&true);
            if left.converged || iteration == iterations {
                break;
            }
            let products = self.times(rows, &directions, width)?;
            let mut lengths = column_dots(&directions, &products, width);
            for (j, length) in lengths.iter_mut().enumerate() {
                // A direction with no curvature is rounding error in the null space.
                active[j] &= *length > 0.0;
                *length = if active[j] {
                    left.errors[j] / *length
                } else {
                    0.0
                };
            }
            for (k, length) in (0..solutions.len()).zip(lengths.iter().cycle()) {
                solutions[k] += length * directions[k];
                left.residuals[k] -= length * products[k];
            }
            drop(products);
            let descents = self.matrix.precondition(&left.residuals, width);
            let errors = column_dots(&left.residuals, &descents, width);
            let ratio = |j: usize| {
                if active[j] {
                    errors[j] / left.errors[j]
                } else {
                    0.0
                }
            };
            let ratios = Vec::from_iter((0..width).map(ratio));
            for ((direction, descent), ratio) in directions
                .iter_mut()
                .zip(descents)
                .zip(ratios.iter().cycle())
            {
                *direction = descent + ratio * *direction;
            }
            left.errors = errors;
        }
        Ok(())
    }

    fn times<R: Rows>(
        &self,
        (panel, at): (&Panel<'_, R>, At<'_>),
        by_slot: &[f64],
        width: usize,
    ) -> Result<Vec<f64>, Error<R::Error>> {
        if let Some(product) = self.matrix.times(by_slot, width) {
            return Ok(product);
        }
        let add = |product: &mut Vec<f64>, sheet: &mut Sheet| {
            let Sheet {
                frame,
                curvatures,
                table,
                ..
            } = sheet;
            frame.columns(&[], &[], width, table);
            frame.gather(1.0, by_slot, width, table);
            frame.centre(curvatures, width, table);
            frame.scatter(curvatures, table, width, product);
        };
        let size = by_slot.len();
        let merge = |sum: &mut Vec<f64>, other: Vec<f64>| add_scaled(sum, 1.0, &other);
        panel.fold((at, Reading::Codes), size, || vec![0.0; size], add, merge)
    }
}

fn column_dots(a: &[f64], b: &[f64], width: usize) -> Vec<f64> {
    let mut dots = vec![0.0; width];
    for (a, b) in a.chunks_exact(width).zip(b.chunks_exact(width)) {
        for ((dot, a), b) in dots.iter_mut().zip(a).zip(b) {
            *dot += a * b;
        }
    }
    dots
}
