//! The rows in use, their curvatures at a point, and passes over them.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::census::Census;
use crate::error::{Error, FINITE, check_values};
use crate::family::Family;
use crate::frame::{Frame, dot, refill};
use crate::rows::{Chunk, Reading, Rows};

/// The coefficients, and the effects of the slots. The groups' effects follow from them.
#[derive(Clone)]
pub(crate) struct Point {
    pub(crate) coefficients: Vec<f64>,
    pub(crate) effects: Vec<f64>,
}

/// Where a pass takes the curvatures and residuals.
#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    /// At means close to the outcomes, as if all parameters were 0.
    Start,
    /// At a new point, whose groups' effects are found and kept.
    New(&'a Point),
    /// At the point of the last pass.
    Last(&'a Point),
}

pub(crate) struct Panel<'a, R> {
    pub(crate) rows: &'a R,
    pub(crate) family: Family,
    pub(crate) census: Census,
    /// The first row's x, and its y if the fit is linear. Measuring from them keeps the digits of
    /// columns that are far from zero.
    pub(crate) origin: Vec<f64>,
    pub(crate) y_origin: f64,
    /// The bits of each group's effect, which only its own chunk touches. Until the first point of
    /// a Poisson fit, each main level's mean outcome.
    group_effects: Vec<AtomicU64>,
    passes: AtomicUsize,
}

/// One chunk at a point. The lists are over the frame's rows.
#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) chunk: Chunk,
    pub(crate) frame: Frame,
    pub(crate) predictors: Vec<f64>,
    /// Times the weights.
    pub(crate) curvatures: Vec<f64>,
    /// The residuals over the curvatures.
    pub(crate) working: Vec<f64>,
    pub(crate) loss: f64,
    /// Room for whoever reads the sheet.
    pub(crate) table: Vec<f64>,
}

/// The fewest rows that are worth a task, and the most tasks in a pass.
const TASK_ROWS: u64 = 1 << 15;
const TASKS: u64 = 64;

impl<'a, R: Rows> Panel<'a, R> {
    pub(crate) fn new(rows: &'a R, family: Family) -> Result<Self, Error<R::Error>> {
        let (census, mut means) = Census::take(rows, family)?;
        means.resize(census.span(census.main).len(), 0.0);
        let (mut chunk, (index, row), d) = (Chunk::default(), census.first, rows.columns());
        chunk.load(rows, index, Reading::Whole)?;
        let y = chunk.y.get(row).filter(|_| family == Family::Linear);
        let mut origin = Vec::from_iter(chunk.x.iter().skip(row * d).take(d).copied());
        origin.resize(d, 0.0);
        Ok(Self {
            rows,
            family,
            origin,
            y_origin: y.copied().unwrap_or(0.0),
            group_effects: means
                .into_iter()
                .map(|mean| AtomicU64::new(mean.to_bits()))
                .collect(),
            passes: AtomicUsize::new(census.passes),
            census,
        })
    }

    pub(crate) fn passes(&self) -> usize {
        self.passes.load(Relaxed)
    }

    pub(crate) fn group_effect(&self, level: usize) -> f64 {
        f64::from_bits(self.group_effects[level].load(Relaxed))
    }

    /// One pass. Each task `add`s its sheets to a `new` sum of about `size` numbers, and the sums
    /// are `merge`d in order. The tasks depend on sizes alone, and so the bits do not depend on the
    /// threads. A pass that is `Reading::Codes` gets only the curvatures.
    pub(crate) fn fold<S: Send>(
        &self,
        (at, reading): (At<'_>, Reading),
        size: usize,
        new: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, &mut Sheet) + Sync,
        merge: impl Fn(&mut S, S),
    ) -> Result<S, Error<R::Error>> {
        self.passes.fetch_add(1, Relaxed);
        let chunks = self.rows.chunks();
        let tasks = (self.census.rows / TASK_ROWS.max(size as u64 / 4)).clamp(1, TASKS) as usize;
        let tasks = tasks.min(chunks);
        let run = |task: usize| {
            let (mut sum, mut sheet) = (new(), Sheet::default());
            for chunk in task * chunks / tasks..(task + 1) * chunks / tasks {
                self.fill(&mut sheet, chunk, at, reading)?;
                add(&mut sum, &mut sheet);
            }
            Ok(sum)
        };
        let mut total = None;
        for wave in Vec::from_iter(0..tasks).chunks(wave_width(size)) {
            #[cfg(feature = "threads")]
            let wave = rayon::iter::IntoParallelIterator::into_par_iter(wave);
            #[cfg(feature = "threads")]
            use rayon::iter::ParallelIterator;
            #[cfg(not(feature = "threads"))]
            let wave = wave.iter();
            for sum in wave.map(|&task| run(task)).collect::<Vec<Result<S, _>>>() {
                match &mut total {
                    Some(total) => merge(total, sum?),
                    None => total = Some(sum?),
                }
            }
        }
        Ok(total.unwrap_or_else(&new))
    }

    fn fill(
        &self,
        sheet: &mut Sheet,
        index: usize,
        at: At<'_>,
        reading: Reading,
    ) -> Result<(), Error<R::Error>> {
        let Sheet {
            chunk,
            frame,
            curvatures,
            ..
        } = sheet;
        let weights_suffice = reading == Reading::Codes && self.family == Family::Linear;
        chunk.load(
            self.rows,
            index,
            if weights_suffice {
                reading
            } else {
                Reading::Whole
            },
        )?;
        frame.select(chunk, &self.census);
        frame.y.iter_mut().for_each(|y| *y -= self.y_origin);
        curvatures.clone_from(&frame.weights);
        match at {
            _ if weights_suffice => {}
            At::Start => {
                check_values("a value of x", &chunk.x, FINITE)?;
                self.start(sheet);
            }
            At::New(point) => self.evaluate(sheet, point, true),
            At::Last(point) => self.evaluate(sheet, point, false),
        }
        Ok(())
    }

    /// The sheet's loss is here that of a perfect fit.
    fn start(&self, sheet: &mut Sheet) {
        let Sheet {
            chunk,
            frame,
            curvatures,
            working,
            loss,
            ..
        } = sheet;
        working.clear();
        *loss = 0.0;
        for run in &frame.runs {
            let mean = self.group_effect(run.level);
            for row in run.rows.clone() {
                let (z, curvature) = self.family.start(frame.y[row], mean);
                working.push(z - chunk.offset(frame.kept[row]));
                curvatures[row] *= curvature;
                *loss += frame.weights[row] * self.family.least_loss(frame.y[row]);
            }
        }
    }

    fn evaluate(&self, sheet: &mut Sheet, point: &Point, is_new: bool) {
        let Sheet {
            chunk,
            frame,
            predictors,
            curvatures,
            working,
            ..
        } = sheet;
        let (d, family) = (self.origin.len(), self.family);
        let predictor = |(row, &at): (usize, &usize)| {
            let x = chunk.x[at * d..][..d].iter().zip(&self.origin);
            let terms = x
                .zip(&point.coefficients)
                .map(|((x, origin), b)| (x - origin) * b);
            let effects = frame
                .slots(row)
                .iter()
                .map(|&slot| point.effects[slot as usize]);
            terms.sum::<f64>() + effects.sum::<f64>() + chunk.offset(at)
        };
        refill(predictors, frame.kept.iter().enumerate().map(predictor));
        for group in frame.groups() {
            let (y, weights) = (
                &frame.y[group.rows.clone()],
                &frame.weights[group.rows.clone()],
            );
            let predictors = &mut predictors[group.rows.clone()];
            let mut effect = self.group_effect(group.level);
            if is_new {
                effect = family.group_effect(y, weights, predictors, effect);
                self.group_effects[group.level].store(effect.to_bits(), Relaxed);
            }
            predictors.iter_mut().for_each(|z| *z += effect);
        }
        working.clear();
        let mut loss = 0.0;
        for ((h, &y), &z) in curvatures.iter_mut().zip(&frame.y).zip(&*predictors) {
            let (residual, curvature) = family.slopes(y, z);
            loss += *h * family.loss(y, z, residual);
            *h *= curvature;
            working.push(residual / curvature);
        }
        sheet.loss = loss;
    }

    /// What the origins add to every predictor.
    pub(crate) fn constant(&self, point: &Point) -> f64 {
        self.y_origin - dot(&self.origin, &point.coefficients)
    }
}

/// How many tasks run side by side: as many as keep the threads busy, within 64 MB of sums.
fn wave_width(size: usize) -> usize {
    #[cfg(feature = "threads")]
    let wanted = 2 * rayon::current_num_threads();
    #[cfg(not(feature = "threads"))]
    let wanted = 1;
    wanted.min((1 << 23) / size.max(1)).max(1)
}
