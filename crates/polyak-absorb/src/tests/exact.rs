//! The fit with all the dummies, which shares no code with the crate.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat, Scale, Side};

use super::data::{Cut, Data, count};
use crate::{Absorbed, Family, Partialled, Rows};

pub(super) struct Exact {
    /// The rows used.
    pub(super) kept: Vec<usize>,
    /// `None` for a collinear column.
    pub(super) coefficients: Vec<Option<f64>>,
    pub(super) predictors: Col<f64>,
    /// Each kept row's influence on the coefficients.
    pub(super) influences: Mat<f64>,
}

/// Drops every row that is alone or in a level without variation, until there is none.
fn prune(data: &Data, family: Family) -> Vec<usize> {
    let mut kept = Vec::from_iter((0..data.y.len()).filter(|&row| data.weights[row] > 0.0));
    loop {
        let before = kept.clone();
        kept.retain(|&row| {
            data.factors.iter().all(|codes| {
                let fellows = before.iter().filter(|&&other| codes[other] == codes[row]);
                let y = Vec::from_iter(fellows.map(|&other| data.y[other]));
                let all = |value: f64| y.iter().all(|&y| y == value);
                y.len() > 1
                    && !(family != Family::Linear && all(0.0))
                    && !(family == Family::Logistic && all(1.0))
            })
        });
        if kept == before {
            return kept;
        }
    }
}

impl Exact {
    pub(super) fn new(data: &Data, family: Family) -> Self {
        let kept = prune(data, family);
        let (data, n) = (data.select(&kept), kept.len());
        let (mut basis, mut columns) = (Vec::<Col<f64>>::new(), Vec::new());
        let mut add = |column: Col<f64>| {
            let mut own = column.clone();
            for unit in basis.iter().chain(&basis) {
                own -= unit * Scale(unit.transpose() * &own);
            }
            (own.norm_l2() > 1e-9 * column.norm_l2()).then(|| {
                basis.push(&own * Scale(1.0 / own.norm_l2()));
                columns.push(column);
                columns.len() - 1
            })
        };
        for codes in &data.factors {
            for level in 0..count(codes) {
                add(Col::from_fn(n, |row| {
                    f64::from(codes[row] as usize == level)
                }));
            }
        }
        let places = Vec::from_iter(data.x.iter().map(|x| add(Col::from_fn(n, |row| x[row]))));
        let design = Mat::from_fn(n, columns.len(), |row, j| columns[j][row]);

        let mut theta = Col::<f64>::zeros(columns.len());
        for _ in 0..50 {
            let predictors = &design * &theta + Col::from_fn(n, |row| data.offsets[row]);
            let mean_and_slope = |row: usize| match (family, predictors[row]) {
                (Family::Linear, z) => (z, 1.0),
                (Family::Poisson, z) => (z.exp(), z.exp()),
                (Family::Logistic, z) => (1.0 / (1.0 + (-z).exp()), 0.5 / (1.0 + z.cosh())),
            };
            let residuals = Col::from_fn(n, |row| {
                data.weights[row] * (data.y[row] - mean_and_slope(row).0)
            });
            let curvatures = Col::from_fn(n, |row| data.weights[row] * mean_and_slope(row).1);
            let hessian = design.transpose() * (curvatures.as_diagonal() * &design);
            let inverse = hessian.llt(Side::Lower).unwrap().inverse();
            let step = &inverse * (design.transpose() * &residuals);
            if step.norm_max() < 1e-9 {
                let all = residuals.as_diagonal() * &design * &inverse;
                return Self {
                    kept,
                    coefficients: places.iter().map(|place| place.map(|j| theta[j])).collect(),
                    predictors,
                    influences: Mat::from_fn(n, places.len(), |row, j| {
                        places[j].map_or(0.0, |j| all[(row, j)])
                    }),
                };
            }
            theta += &step * Scale(1.0 / step.norm_max().max(1.0));
        }
        panic!("the exact {family:?} fit has no finite optimum");
    }

    /// The sandwich error of a coefficient.
    pub(super) fn error(&self, column: usize) -> f64 {
        self.influences.col(column).norm_l2()
    }

    pub(super) fn assert_coefficients(&self, fit: &Absorbed) {
        assert!(fit.converged(), "the gap is {}", fit.gap());
        for (j, (&got, &want)) in fit
            .coefficients()
            .iter()
            .zip(&self.coefficients)
            .enumerate()
        {
            assert_eq!(fit.collinear()[j], want.is_none(), "column {j}");
            let distance = (got - want.unwrap_or(0.0)).abs();
            assert!(
                distance <= 1e-3 * self.error(j),
                "column {j}: {got} against {want:?}"
            );
        }
    }

    /// Holds the fit's rows, coefficients, effects and scores to the exact ones.
    pub(super) fn assert_matches(&self, fit: &Absorbed, rows: &Cut<'_>) {
        self.assert_coefficients(fit);
        assert!(!fit.separated().contains(&true));
        assert_eq!(fit.rows(), self.kept.len() as u64);
        let (data, d) = (rows.data, rows.columns());
        let (mut part, mut i) = (Partialled::default(), 0);
        for chunk in 0..rows.chunks() {
            fit.partialled(rows, chunk, &mut part).unwrap();
            for (k, position) in part.kept.iter().enumerate() {
                let row = chunk * rows.size + position;
                assert_eq!(row, self.kept[i]);
                let terms = data
                    .x
                    .iter()
                    .zip(fit.coefficients())
                    .map(|(x, b)| x[row] * b);
                let effects = data
                    .factors
                    .iter()
                    .enumerate()
                    .map(|(f, codes)| fit.effects(f)[codes[row] as usize]);
                let z = terms.chain(effects).sum::<f64>() + data.offsets[row];
                assert!(
                    (z - self.predictors[i]).abs() < 1e-3,
                    "row {row}: {z} against {}",
                    self.predictors[i]
                );
                assert!((z - part.predictors[k]).abs() < 1e-9);
                let influence = fit.inverse_hessian()
                    * Col::from_fn(d, |j| part.x[k * d + j] * part.residuals[k]);
                for j in 0..d {
                    assert!(
                        (influence[j] - self.influences[(i, j)]).abs() <= 1e-3 * self.error(j),
                        "row {row}"
                    );
                }
                i += 1;
            }
        }
        assert_eq!(i, self.kept.len());
    }
}
