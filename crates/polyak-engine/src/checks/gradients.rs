//! The main path's gradients, summed over stretches of 1, 4, 16, … steps.
//!
//! If the gradients are uncorrelated, a stretch's variance is its length times one gradient's. More
//! than that shows dependence. Less is usual over long stretches, since the steps undo their noise.

use super::{Cause, Warning, exceeds_chance, normal_limit, worst};

/// The number of lengths of stretch.
pub(crate) const LEVELS: usize = 6;
/// A mean, a variance and a skewness need these, with their errors.
const POWERS: [i32; 5] = [1, 2, 3, 4, 6];
const LONGEST: u64 = length(LEVELS - 1);
/// The longest stretches watched in a doubling of the steps. Watching more would only cost time.
const WATCHED: u64 = 8;
/// A variance from fewer stretches is not used.
const FEWEST_STRETCHES: f64 = 6.0;
/// A variance that is too small by this factor lowers a coverage of 0.95 to 0.91.
const HARMFUL_INFLATION: f64 = 1.3;
/// The mean gradient's limit, in standard errors. A sound run stays well under 1.
const MEAN_LIMIT: f64 = 5.0;
/// A bias of this many standard errors lowers a coverage of 0.95 to 0.92.
const HARMFUL_BIAS: f64 = 0.5;

const fn length(level: usize) -> u64 {
    1 << (2 * level)
}

#[derive(Debug, Clone)]
pub(crate) struct GradientSums {
    /// The sum of the unfinished stretch, for each level and coordinate.
    pub(crate) open: Vec<f64>,
    /// The latest whole doubling of the steps, and the current one. Earlier ones hold the transient.
    pub(crate) windows: [Window; 2],
}

#[derive(Debug, Clone)]
pub(crate) struct Window {
    /// The finished stretches of each level.
    pub(crate) counts: [u64; LEVELS],
    /// The steps whose key was not that of the step before.
    pub(crate) new_keys: u64,
    /// The stretches' sums to the [`POWERS`], summed, for each level and coordinate.
    pub(crate) powers: [Vec<f64>; POWERS.len()],
}

impl GradientSums {
    pub(super) fn new(dim: usize) -> Self {
        let open = vec![0.0; LEVELS * dim];
        let window = Window {
            counts: [0; LEVELS],
            new_keys: 0,
            powers: POWERS.map(|_| open.clone()),
        };
        let windows = [window.clone(), window];
        Self { open, windows }
    }

    /// How many steps, from the `kept`-th after the burn-in on, have gradients not to be added.
    #[inline]
    pub(crate) fn unwatched(kept: u64) -> u64 {
        let Some(before) = kept.checked_sub(1) else {
            return 1;
        };
        if before < 2 * WATCHED * LONGEST {
            return 0;
        }
        let spacing = (1 << before.ilog2()) / WATCHED;
        match before & (spacing - 1) {
            0..LONGEST => 0,
            place => spacing - place,
        }
    }

    /// Adds the main path's gradient at the `kept`-th step, which is `slope`·`direction`.
    pub(crate) fn add(&mut self, kept: u64, new_key: bool, slope: f64, direction: &[f64]) {
        // With the length known, the compiler unrolls the short loops that would otherwise dominate.
        match direction.len() {
            1 => self.add_inline(kept, new_key, slope, &direction[..1]),
            2 => self.add_inline(kept, new_key, slope, &direction[..2]),
            3 => self.add_inline(kept, new_key, slope, &direction[..3]),
            4 => self.add_inline(kept, new_key, slope, &direction[..4]),
            5 => self.add_inline(kept, new_key, slope, &direction[..5]),
            _ => self.add_inline(kept, new_key, slope, direction),
        }
    }

    #[inline(always)]
    fn add_inline(&mut self, kept: u64, new_key: bool, slope: f64, direction: &[f64]) {
        let (dim, window) = (direction.len(), &mut self.windows[1]);
        window.new_keys += u64::from(new_key);
        window.counts[0] += 1;
        let (open, squares) = (&mut self.open[dim..2 * dim], &mut window.powers[1][..dim]);
        for ((along, open), square) in direction.iter().zip(open).zip(squares) {
            let gradient = slope * along;
            *open += gradient;
            *square += gradient * gradient;
        }
        if kept.is_multiple_of(length(1)) {
            self.finish_stretches(kept, dim);
        }
    }

    #[inline(always)]
    fn finish_stretches(&mut self, kept: u64, dim: usize) {
        let Window { counts, powers, .. } = &mut self.windows[1];
        for level in (1..LEVELS).take_while(|&level| kept.is_multiple_of(length(level))) {
            counts[level] += 1;
            let (open, longer) = self.open[level * dim..].split_at_mut(dim);
            let [sums, squares, cubes, fourths, sixths] =
                powers.each_mut().map(|it| &mut it[level * dim..][..dim]);
            for j in 0..dim {
                sums[j] += open[j];
                squares[j] += open[j].powi(2);
                cubes[j] += open[j].powi(3);
                fourths[j] += open[j].powi(4);
                sixths[j] += open[j].powi(6);
            }
            longer
                .iter_mut()
                .zip(&*open)
                .for_each(|(longer, open)| *longer += open);
            open.fill(0.0);
        }
    }

    pub(super) fn begin_window(&mut self) {
        self.windows.swap(0, 1);
        let window = &mut self.windows[1];
        (window.counts, window.new_keys) = ([0; LEVELS], 0);
        window.powers.iter_mut().for_each(|sums| sums.fill(0.0));
    }

    fn dim(&self) -> usize {
        self.open.len() / LEVELS
    }

    fn count(&self, level: usize) -> f64 {
        self.windows.iter().map(|it| it.counts[level] as f64).sum()
    }

    fn total(&self, power: i32, level: usize, j: usize) -> f64 {
        let (index, place) = (
            POWERS.partition_point(|&it| it < power),
            level * self.dim() + j,
        );
        self.windows.iter().map(|it| it.powers[index][place]).sum()
    }

    /// The mean of the stretches' sums. Single gradients are only summed in fours.
    fn mean_sum(&self, level: usize, j: usize) -> f64 {
        match level {
            0 => self.mean_sum(1, j) / length(1) as f64,
            _ => self.total(1, level, j) / self.count(level),
        }
    }

    /// The variance of the stretches' sums, over their length.
    fn variance(&self, level: usize, j: usize) -> f64 {
        let count = self.count(level);
        let centred = self.total(2, level, j) - count * self.mean_sum(level, j).powi(2);
        centred / (count - 1.0) / length(level) as f64
    }

    /// That variance's degrees of freedom, which are fewer where a few stretches make up most of it.
    fn freedom(&self, level: usize, j: usize) -> f64 {
        let effective = 3.0 * self.total(2, level, j).powi(2) / self.total(4, level, j);
        effective.min(self.count(level) - 1.0)
    }

    fn usable_levels(&self) -> impl Iterator<Item = usize> {
        (0..LEVELS).take_while(|&level| self.count(level) >= FEWEST_STRETCHES)
    }

    pub(super) fn cluster_length(&self) -> f64 {
        let new_keys: f64 = self.windows.iter().map(|it| it.new_keys as f64).sum();
        self.count(0) / new_keys.max(1.0)
    }

    /// Correlation in time, beyond any that the keys of adjacent samples allow for.
    pub(super) fn correlation(&self, clustered: bool) -> Option<Warning> {
        // A stretch much longer than a cluster cuts through little of it.
        let shortest = if clustered {
            4.0 * self.cluster_length()
        } else {
            1.0
        };
        let mut levels = self.usable_levels();
        let base = levels.find(|&level| length(level) as f64 >= shortest)?;
        let places = levels.flat_map(|level| (0..self.dim()).map(move |j| (level, j)));
        worst(places.filter_map(|(level, j)| {
            let ratio = self.variance(level, j) / self.variance(base, j);
            let found = ratio > HARMFUL_INFLATION
                && exceeds_chance(ratio, self.freedom(level, j), self.dim());
            found.then(|| Warning::new(Cause::Correlation, j, ratio, length(level)))
        }))
    }

    /// A mean gradient that is still far from zero. This needs no replicas.
    pub(super) fn mean(&self) -> Option<Warning> {
        worst((0..self.dim()).filter_map(|j| {
            let variances = self.usable_levels().map(|level| self.variance(level, j));
            let std_error = (variances.fold(0.0, f64::max) / self.count(0)).sqrt();
            let distance = self.mean_sum(0, j).abs() / std_error;
            (distance > MEAN_LIMIT).then(|| Warning::new(Cause::MeanGradient, j, distance, 0))
        }))
    }

    /// Adam settles (1 − β₂)·skewness/2 of a gradient's deviation away from the minimiser, since a
    /// large gradient inflates its own divisor. Over many `steps` that outgrows the standard error.
    pub(super) fn adam_bias(&self, decay: f64, steps: u64) -> Option<Warning> {
        let count = self.count(1);
        worst((0..self.dim()).filter_map(|j| {
            let [first, second, third, fourth, sixth] =
                POWERS.map(|it| self.total(it, 1, j) / count);
            let centred_third = (third - 3.0 * first * second + 2.0 * first.powi(3)).abs();
            let noise = ((sixth - 6.0 * fourth * second + 9.0 * second.powi(3)) / count).sqrt();
            // One gradient has twice the skewness of a sum of four.
            let to_bias = (1.0 - decay) * (steps as f64).sqrt() / second.powf(1.5);
            let least = centred_third - normal_limit(0.005, self.dim()) * noise;
            (least * to_bias > HARMFUL_BIAS)
                .then(|| Warning::new(Cause::AdamBias, j, centred_third * to_bias, 0))
        }))
    }
}
