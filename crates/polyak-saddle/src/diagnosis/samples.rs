//! Drawing samples, and asking the oracle about them within the budget.

use polyak_oracle::Draw;

use super::Probe;
use crate::error::RunError;
use crate::linalg::{add_scaled, dot, moved, multiply, norm, scale};

/// The fewest values from which a mean with limits is made, whatever the budget.
const FEWEST: usize = 4;
/// Fresh samples that can be pooled are asked about in this many groups, to show their spread.
const GROUPS: usize = 40;

/// A sample that stands for `weight` of those drawn: one, unless they were pooled.
pub(super) struct Group<S> {
    pub(super) sample: S,
    pub(super) weight: usize,
}

/// Samples that are held, to be asked about again and again.
pub(super) struct Batch<S> {
    groups: Vec<Group<S>>,
    pub(super) size: usize,
}

impl<O: Draw> Probe<'_, O> {
    pub(super) fn draw(&self, weight: usize) -> Result<Group<O::Sample>, O::Error> {
        let draw = || self.given.oracle.draw(&mut *self.rng.borrow_mut());
        let sample = match self.given.pool {
            Some(pool) if weight > 1 => {
                let samples: Result<Vec<_>, _> = (0..weight).map(|_| draw()).collect();
                pool(&samples?)?
            }
            _ => draw()?,
        };
        Ok(Group { sample, weight })
    }

    pub(super) fn draw_batch(&self, size: usize) -> Result<Batch<O::Sample>, O::Error> {
        let weight = self.given.pool.map_or(1, |_| size);
        let groups = (0..size / weight).map(|_| self.draw(weight));
        let groups = groups.collect::<Result<_, _>>()?;
        Ok(Batch { groups, size })
    }

    /// Hands `count` fresh samples to `visit`, whatever the budget, and holds one at a time.
    pub(crate) fn for_each_sample(
        &self,
        count: usize,
        mut visit: impl FnMut(&O::Sample) -> Result<(), O::Error>,
    ) -> Result<(), RunError<O::Error>> {
        let visited = self.for_each_group(count, 0, 1, |group| visit(&group.sample));
        visited.map(drop).map_err(RunError::Oracle)
    }

    /// Hands `wanted` fresh samples to `visit`, or as many as the budget allows at `cost` gradients
    /// each. They come in equal groups of up to `largest`, whose weight is returned.
    pub(super) fn for_each_group(
        &self,
        wanted: usize,
        cost: usize,
        largest: usize,
        mut visit: impl FnMut(&Group<O::Sample>) -> Result<(), O::Error>,
    ) -> Result<usize, O::Error> {
        let weight = self.given.pool.map_or(1, |_| {
            (self.meter.grant(wanted, cost) / GROUPS).clamp(1, largest)
        });
        let mut group = self.draw(weight)?;
        visit(&group)?;
        for visited in 1..wanted / weight {
            if visited >= FEWEST && cost > 0 && !self.meter.allows(cost * weight) {
                break;
            }
            if weight > 1 {
                group = self.draw(weight)?;
            } else {
                let rng = &mut *self.rng.borrow_mut();
                self.given.oracle.redraw(rng, &mut group.sample)?;
            }
            visit(&group)?;
        }
        Ok(weight)
    }

    /// The gradients at `points`, which lie one after another.
    #[inline]
    pub(super) fn gradients(
        &self,
        points: &[f64],
        group: &Group<O::Sample>,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        let count = points.len() / self.point.len();
        self.meter.charge(count * group.weight)?;
        self.given.oracle.gradients(points, &group.sample, out)
    }

    /// The slope along the unit vector `direction`, at these distances along it.
    pub(super) fn slopes<const N: usize>(
        &self,
        direction: &[f64],
        distances: [f64; N],
        group: &Group<O::Sample>,
    ) -> Result<[f64; N], O::Error> {
        let mut slopes = distances;
        for slope in &mut slopes {
            *slope = dot(&self.gradient_at(*slope, direction, group)?, direction);
        }
        Ok(slopes)
    }

    pub(super) fn gradient_at(
        &self,
        distance: f64,
        direction: &[f64],
        group: &Group<O::Sample>,
    ) -> Result<Vec<f64>, O::Error> {
        let point: Vec<f64> = moved(self.point, distance, direction).collect();
        let mut gradient = vec![0.0; point.len()];
        self.gradients(&point, group, &mut gradient)?;
        Ok(gradient)
    }

    /// The gradients that one sample's product counts as.
    pub(super) fn product_cost(&self) -> usize {
        if self.given.exact.is_some() { 2 } else { 3 }
    }

    /// P^½HP^½ times the unit vector `direction`, for the optimiser's scaling P.
    #[inline]
    pub(super) fn product(
        &self,
        group: &Group<O::Sample>,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        let Some(roots) = &self.scale_roots else {
            return self.unscaled_product(group, direction, out);
        };
        let (direction, stretch) = self.in_parameters(direction);
        self.unscaled_product(group, &direction, out)?;
        multiply(out, roots);
        scale(out, stretch);
        Ok(())
    }

    #[inline]
    fn unscaled_product(
        &self,
        group: &Group<O::Sample>,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        let Some(exact) = self.given.exact else {
            return self.difference(group, direction, out);
        };
        self.meter.charge(2 * group.weight)?;
        exact(self.given.oracle, self.point, &group.sample, direction, out)
    }

    pub(super) fn batch_product(
        &self,
        batch: &Batch<O::Sample>,
        direction: &[f64],
    ) -> Result<Vec<f64>, O::Error> {
        let mut term = vec![0.0; direction.len()];
        batch.mean(direction.len(), |group, add| {
            self.product(group, direction, &mut term)
                .map(|()| add(&term))
        })
    }

    /// A unit vector of the scaled coordinates as one of the parameters, and its length there.
    pub(super) fn in_parameters(&self, direction: &[f64]) -> (Vec<f64>, f64) {
        let mut direction = direction.to_vec();
        let Some(roots) = &self.scale_roots else {
            return (direction, 1.0);
        };
        multiply(&mut direction, roots);
        let stretch = norm(&direction);
        scale(&mut direction, stretch.recip());
        (direction, stretch)
    }

    /// The way from the point to `theta`, in the scaled coordinates.
    pub(super) fn way_to(&self, theta: &[f64]) -> Vec<f64> {
        let way = moved(theta, -1.0, self.point);
        match &self.scale_roots {
            Some(roots) => way.zip(roots).map(|(way, root)| way / root).collect(),
            None => way.collect(),
        }
    }
}

impl<S> Batch<S> {
    /// The mean of the vectors that `measure` passes to its second argument, one for each group.
    pub(super) fn mean<E>(
        &self,
        length: usize,
        mut measure: impl FnMut(&Group<S>, &mut dyn FnMut(&[f64])) -> Result<(), E>,
    ) -> Result<Vec<f64>, E> {
        let (mut mean, share) = (vec![0.0; length], (self.groups.len() as f64).recip());
        for group in &self.groups {
            measure(group, &mut |term| add_scaled(&mut mean, share, term))?;
        }
        Ok(mean)
    }
}
