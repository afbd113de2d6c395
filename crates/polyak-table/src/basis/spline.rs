//! B-splines and natural cubic splines, with the columns of R's `bs` and `ns`.

use crate::limits::DEGREE;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SplineBasis {
    pub(crate) degree: usize,
    pub(crate) has_intercept: bool,
    /// The inner knots, between `degree + 1` copies of each boundary.
    knots: Vec<f64>,
    /// For a natural spline, two Householder vectors. Their reflections take the B-splines to two
    /// that bend at the boundaries, and then those that do not.
    reflections: Option<[Vec<f64>; 2]>,
}

impl SplineBasis {
    /// `None` unless the inner knots ascend strictly between the boundaries. Some may be equal.
    pub(crate) fn new(
        degree: usize,
        is_natural: bool,
        has_intercept: bool,
        inner: Vec<f64>,
        [low, high]: [f64; 2],
    ) -> Option<Self> {
        let is_valid = (1..=DEGREE).contains(&degree)
            && (degree == 3 || !is_natural)
            && low < high
            && (high - low).is_finite()
            && inner.is_sorted()
            && inner.iter().all(|&knot| low < knot && knot < high);
        let mut spline = is_valid.then(|| Self {
            degree,
            has_intercept,
            knots: [vec![low; degree + 1], inner, vec![high; degree + 1]].concat(),
            reflections: None,
        })?;
        if is_natural {
            let [first, mut second] = [low, high].map(|x| {
                let mut bends = vec![0.0; spline.size()];
                spline.write(x, 2, &mut bends);
                bends
            });
            let first = householder(first, 0);
            reflect(&first, 0, &mut second);
            spline.reflections = Some([first, householder(second, 1)]);
        }
        Some(spline)
    }

    pub(crate) fn is_natural(&self) -> bool {
        self.reflections.is_some()
    }

    pub(crate) fn inner_knots(&self) -> &[f64] {
        &self.knots[self.degree + 1..self.knots.len() - self.degree - 1]
    }

    pub(crate) fn boundary(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    pub(super) fn size(&self) -> usize {
        self.inner_knots().len() + self.degree + usize::from(self.has_intercept)
            - 2 * usize::from(self.is_natural())
    }

    /// Writes the functions at `x` if `order` is 0, or their slopes if it is 1. Beyond the boundaries,
    /// a natural spline is straight, and any other continues its last piece.
    pub(super) fn evaluate(&self, x: f64, order: usize, out: &mut [f64]) {
        out.fill(0.0);
        let Some(reflections) = &self.reflections else {
            return self.write(x, order, out);
        };
        let [low, high] = self.boundary();
        let (inside, mut all) = (x.clamp(low, high), vec![0.0; out.len() + 2]);
        if order == 0 && inside != x {
            self.write(inside, 1, &mut all);
            all.iter_mut().for_each(|slope| *slope *= x - inside);
        }
        self.write(inside, order, &mut all);
        for (pivot, vector) in reflections.iter().enumerate() {
            reflect(vector, pivot, &mut all);
        }
        out.copy_from_slice(&all[2..]);
    }

    /// Adds the B-splines' derivatives of this order to `out`, by the recurrence of Cox and de Boor.
    fn write(&self, x: f64, order: usize, out: &mut [f64]) {
        let first = self.inner_knots().partition_point(|&knot| knot <= x);
        let piece = first + self.degree;
        let mut local = [0.0; DEGREE + 1];
        local[0] = 1.0;
        for degree in 1..=self.degree {
            let mut carried = 0.0;
            for (at, value) in local[..degree].iter_mut().enumerate() {
                let (left, right) = (
                    self.knots[piece + 1 + at - degree],
                    self.knots[piece + 1 + at],
                );
                let share = *value / (right - left);
                let (falling, rising) = if degree + order > self.degree {
                    (-(degree as f64), degree as f64)
                } else {
                    (right - x, x - left)
                };
                (*value, carried) = (carried + falling * share, rising * share);
            }
            local[degree] = carried;
        }
        for (function, value) in (first..=piece).zip(local) {
            if let Some(column) = function.checked_sub(usize::from(!self.has_intercept)) {
                out[column] += value;
            }
        }
    }
}

/// The reflection that zeroes `column` below `pivot`, with the sign that LINPACK's QR gives it.
fn householder(mut column: Vec<f64>, pivot: usize) -> Vec<f64> {
    column[..pivot].fill(0.0);
    let norm = column
        .iter()
        .fold(0.0, |norm: f64, value| norm.hypot(*value));
    let norm = if column[pivot] < 0.0 { -norm } else { norm };
    column.iter_mut().for_each(|value| *value /= norm);
    column[pivot] += 1.0;
    column
}

fn reflect(vector: &[f64], pivot: usize, values: &mut [f64]) {
    let dot: f64 = vector
        .iter()
        .zip(&*values)
        .map(|(one, other)| one * other)
        .sum();
    let step = dot / vector[pivot];
    values
        .iter_mut()
        .zip(vector)
        .for_each(|(value, part)| *value -= step * part);
}
