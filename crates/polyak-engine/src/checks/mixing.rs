//! Whether the steps are long enough to forget, in every direction.
//!
//! The replicas' weights in the two halves of a run are independent. So if a replica that lay high
//! in the first half's average lies as high in the second's, the steps have not pulled it back, and
//! they have not pulled the estimate away from its start either. The share that carries over is
//! called the persistence here. It is the slope of a regression across the replicas.

use super::history::{Snapshot, dot};
use super::{Cause, Evidence, Warning, normal_limit, worst};
use crate::confidence::student_multiplier;

/// The most persistence in a sound run. The paper's slowest steps, with γ = 0.9, give about 0.4.
const LIMIT: f64 = 0.5;
/// Where keys recur, both halves have the same weights, and a run that has converged gives 1.
const LIMIT_WITH_RECURRING_KEYS: f64 = 1.05;
/// The chance that noise alone passes the limit, in a run that lies right at it.
const CHANCE: f64 = 0.05;
/// The search over all directions costs O(Bd²), and needs many more replicas than coordinates.
const MOST_DIMENSIONS: usize = 500;

/// The replicas' centred averages over each half of the run, along one direction.
#[derive(Clone)]
pub(super) struct Halves {
    first: Vec<f64>,
    second: Vec<f64>,
}

impl Evidence {
    pub(super) fn slow_direction(&self) -> Option<Warning> {
        let (half, dim, replicas) = (self.halfway()?, self.dim, self.replica_count());
        // Two replicas always lie on a line.
        if replicas < 3 {
            return None;
        }
        let limit = match self.checks.keys.recurring {
            true => LIMIT_WITH_RECURRING_KEYS,
            false => LIMIT,
        };
        let judge = |halves: &Halves, coordinate: usize, fitted: usize, deviate: f64| {
            let freedom = (replicas - 1).saturating_sub(fitted).max(1) as f64;
            let (slope, std_error) = halves.persistence(freedom);
            (slope - student_multiplier(deviate, freedom) * std_error > limit)
                .then(|| Warning::new(Cause::SlowDirection, coordinate, slope, 0))
        };
        let (coordinates, halves): (Vec<usize>, Vec<Halves>) = (0..dim)
            .map(|j| (j, self.halves(half, j)))
            .filter(|(j, halves)| norm(&halves.first) > self.rounding(*j))
            .unzip();
        // With few replicas, a slope's error is large beside the limit, so chance must be rarer.
        let chance = if replicas < 20 { CHANCE / 10.0 } else { CHANCE };
        let deviate = normal_limit(chance, dim);
        let singly = halves.iter().zip(&coordinates);
        worst(singly.filter_map(|(halves, &j)| judge(halves, j, 1, deviate))).or_else(|| {
            // Nearly collinear columns hide a slow direction from every single coordinate.
            if !(2..=MOST_DIMENSIONS).contains(&dim) || replicas < 2 * dim + 10 {
                return None;
            }
            let floors = coordinates.iter().map(|&j| self.rounding(j));
            let slowest = slowest(&orthonormal(halves.iter().cloned().zip(floors)))?;
            let likeness = |it: &Halves| (dot(&it.first, &slowest.first) / norm(&it.first)).abs();
            let pairs = halves.iter().map(likeness).zip(&coordinates);
            let (_, &nearest) = pairs.max_by(|a, b| a.0.total_cmp(&b.0))?;
            // The greatest of d noisy eigenvalues lies about √(2d) standard errors too high.
            let deviate = normal_limit(chance, 1) + (2.0 * dim as f64).sqrt();
            judge(&slowest, nearest, dim, deviate)
        })
    }

    pub(super) fn halves(&self, half: &Snapshot, j: usize) -> Halves {
        let first = half.centred_replicas(j, self.dim);
        let mut second = self.now.centred_replicas(j, self.dim);
        let later_weight = self.now.weight - half.weight;
        for (whole, first) in second.iter_mut().zip(&first) {
            *whole += (*whole - first) * half.weight / later_weight;
        }
        Halves { first, second }
    }

    /// The norm up to which the replicas' spread in coordinate `j` may be rounding error.
    fn rounding(&self, j: usize) -> f64 {
        1e-13 * self.now.averages[j].abs() * (self.replica_count() as f64).sqrt()
    }
}

impl Halves {
    /// The slope of the second half on the first, and its standard error.
    pub(super) fn persistence(&self, freedom: f64) -> (f64, f64) {
        let Self { first, second } = self;
        let slope = dot(first, second) / dot(first, first);
        let residual = (dot(second, second) / dot(first, first) - slope * slope).max(0.0);
        (slope, (residual / freedom).sqrt())
    }

    fn add(&mut self, factor: f64, other: &Self) {
        let own = self.first.iter_mut().chain(&mut self.second);
        let others = other.first.iter().chain(&other.second);
        own.zip(others)
            .for_each(|(own, other)| *own += factor * other);
    }

    fn scale(&mut self, factor: f64) {
        let own = self.first.iter_mut().chain(&mut self.second);
        own.for_each(|own| *own *= factor);
    }
}

fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// Directions whose first halves are orthonormal, by Gram and Schmidt's method. A direction in which
/// the replicas differ by no more than its floor is flat, and is left out.
fn orthonormal(coordinates: impl Iterator<Item = (Halves, f64)>) -> Vec<Halves> {
    let mut basis: Vec<Halves> = Vec::new();
    for (mut direction, floor) in coordinates {
        let floor = floor.max(1e-9 * norm(&direction.first));
        for earlier in &basis {
            direction.add(-dot(&direction.first, &earlier.first), earlier);
        }
        let length = norm(&direction.first);
        if length > floor {
            direction.scale(length.recip());
            basis.push(direction);
        }
    }
    basis
}

/// The combination of `basis` with the greatest persistence, by power iteration.
fn slowest(basis: &[Halves]) -> Option<Halves> {
    let slope = |a: &Halves, b: &Halves| dot(&a.first, &b.second);
    let row = |a| basis.iter().map(move |b| slope(a, b).midpoint(slope(b, a)));
    let matrix: Vec<Vec<f64>> = basis.iter().map(|a| row(a).collect()).collect();
    let mut vector = vec![1.0; basis.len()];
    for _ in 0..60 {
        // The shift by 1 keeps the eigenvalues that noise has made negative from leading.
        let rows = matrix.iter().zip(&vector);
        let next: Vec<f64> = rows.map(|(row, own)| dot(row, &vector) + own).collect();
        let length = norm(&next);
        vector = next.iter().map(|entry| entry / length).collect();
    }
    let mut slowest = basis.first()?.clone();
    slowest.scale(0.0);
    for (share, direction) in vector.iter().zip(basis) {
        slowest.add(*share, direction);
    }
    Some(slowest)
}
