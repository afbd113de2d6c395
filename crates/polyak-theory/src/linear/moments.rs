//! The second moments of the iterate x and of the weighted sum s of the iterates before it.

use faer::Mat;
use polyak_schedule::Schedule;

use super::drift::Drift;
use super::{Clock, Linearisation, finite_matrix};
use crate::error::{Result, require_n};

#[derive(Debug, Clone)]
pub(super) struct Moments<'a, S> {
    pub(super) linearisation: &'a Linearisation<S>,
    pub(super) clock: Clock,
    state: State<'a>,
}

#[derive(Debug, Clone)]
enum State<'a> {
    /// The upper triangle, where G is diagonal.
    Pairs(Vec<Entry>),
    Coupled(Box<Coupled<'a>>),
}

/// The moments of one pair (a, b) of coordinates, which depend on no other pair.
#[derive(Debug, Clone, Default)]
struct Entry {
    index: [usize; 2],
    curvature: [f64; 2],
    /// Cov(x_a, x_b).
    iterate: f64,
    /// Cov(x_a, s_b) and Cov(s_a, x_b).
    cross: [f64; 2],
    /// Cov(s_a, s_b), with what rounding has added to it: Σₙ − Σ∞ is a small difference.
    sum: f64,
    excess: f64,
}

impl Entry {
    /// What Cov(s_a, s_b) gains when the iterate joins the sum with this weight.
    #[inline]
    fn gain(&self, weight: f64) -> f64 {
        weight * (self.cross[0] + self.cross[1] + weight * self.iterate) - self.excess
    }

    #[inline]
    fn step(&mut self, weight: f64, step: f64, noise: f64) {
        let gain = self.gain(weight);
        let sum = self.sum + gain;
        (self.sum, self.excess) = (sum, (sum - self.sum) - gain);

        // 1 − αλ is never formed, since it would round a small step away.
        let [a, b] = self.curvature.map(|curvature| step * curvature);
        for (cross, shrink) in self.cross.iter_mut().zip([a, b]) {
            let joined = *cross + weight * self.iterate;
            *cross = joined - shrink * joined;
        }
        self.iterate += step * step * noise - (a + b - a * b) * self.iterate;
    }
}

/// The same moments as whole matrices, for a G that is not symmetric.
#[derive(Debug, Clone)]
struct Coupled<'a> {
    jacobian: &'a Mat<f64>,
    /// Cov(x, x), Cov(x, s) and Cov(s, s).
    iterate: Mat<f64>,
    cross: Mat<f64>,
    sum: Mat<f64>,
    /// Room for G·Cov(x, x) and G·Cov(x, s).
    pulled: [Mat<f64>; 2],
}

impl Coupled<'_> {
    /// Cov(s_a, s_b) once the iterate has joined the sum with this weight.
    fn joined(&self, weight: f64, a: usize, b: usize) -> f64 {
        let cross = self.cross[(a, b)] + self.cross[(b, a)];
        self.sum[(a, b)] + weight * (cross + weight * self.iterate[(a, b)])
    }

    fn step(&mut self, weight: f64, step: f64, noise: impl Fn(usize, usize) -> f64) {
        let (jacobian, dim) = (self.jacobian, self.jacobian.nrows());
        let pairs = || (0..dim).flat_map(|b| (0..dim).map(move |a| (a, b)));
        for (a, b) in pairs() {
            self.sum[(a, b)] = self.joined(weight, a, b);
        }
        for at in pairs() {
            self.cross[at] += weight * self.iterate[at];
        }
        for (pulled, moment) in self.pulled.iter_mut().zip([&self.iterate, &self.cross]) {
            for (a, b) in pairs() {
                pulled[(a, b)] = (0..dim).map(|c| jacobian[(a, c)] * moment[(c, b)]).sum();
            }
        }
        let [iterate, cross] = &self.pulled;
        for (a, b) in pairs() {
            let twice: f64 = (0..dim).map(|c| iterate[(a, c)] * jacobian[(b, c)]).sum();
            let once = iterate[(a, b)] + iterate[(b, a)];
            self.iterate[(a, b)] += step * (step * (twice + noise(a, b)) - once);
            self.cross[(a, b)] -= step * cross[(a, b)];
        }
    }
}

impl<'a, S: Schedule> Moments<'a, S> {
    pub(super) fn new(linearisation: &'a Linearisation<S>) -> Self {
        let dim = linearisation.dim();
        let state = match &linearisation.drift {
            Drift::Symmetric(hessian) => {
                let pairs = (0..dim).flat_map(|b| (0..=b).map(move |a| [a, b]));
                let entries = pairs.map(|index| Entry {
                    index,
                    curvature: index.map(|a| hessian.values[a]),
                    ..Entry::default()
                });
                State::Pairs(entries.collect())
            }
            Drift::General { matrix, .. } => {
                let zero = || Mat::zeros(dim, dim);
                State::Coupled(Box::new(Coupled {
                    jacobian: matrix,
                    iterate: zero(),
                    cross: zero(),
                    sum: zero(),
                    pulled: [zero(), zero()],
                }))
            }
        };
        Self {
            linearisation,
            clock: Clock::default(),
            state,
        }
    }

    /// Takes a step whose noise has the covariances `noise(a, b)`.
    #[inline]
    pub(super) fn step(&mut self, noise: impl Fn(usize, usize) -> f64) {
        let (weight, step) = self.clock.tick(self.linearisation);
        match &mut self.state {
            State::Pairs(entries) => {
                for entry in entries {
                    entry.step(weight, step, noise(entry.index[0], entry.index[1]));
                }
            }
            State::Coupled(moments) => moments.step(weight, step, noise),
        }
    }

    pub(super) fn covariance(&self) -> Result<Mat<f64>> {
        let (n, dim) = (self.clock.n(), self.linearisation.dim());
        require_n(n)?;
        let (last, total) = self.clock.weights(self.linearisation);
        let rotated = match &self.state {
            State::Pairs(entries) => Mat::from_fn(dim, dim, |a, b| {
                let entry = &entries[a.max(b) * (a.max(b) + 1) / 2 + a.min(b)];
                (entry.sum + entry.gain(last)) / total
            }),
            State::Coupled(moments) => {
                Mat::from_fn(dim, dim, |a, b| moments.joined(last, a, b) / total)
            }
        };
        finite_matrix(self.linearisation.drift.restore_matrix(rotated), n)
    }
}
