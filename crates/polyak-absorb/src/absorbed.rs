//! The fit, and its rows with the effects removed.

use faer::{Mat, MatRef};

use crate::bias::correction;
use crate::census::{Census, DROPPED, GROUP};
use crate::error::{Error, check_length};
use crate::family::Family;
use crate::frame::{Frame, dot};
use crate::newton::Newton;
use crate::panel::{Panel, Point};
use crate::reduced::Plan;
use crate::rows::{Chunk, Reading, Rows};

/// Fits the columns together with one effect for each level of each factor.
///
/// Rows that are alone in a level are dropped first, and so are the levels whose effect would be
/// infinite, until none of either is left.
///
/// # Errors
///
/// If the rows cannot be read or are malformed, if none are left, or if their sums overflow.
pub fn fit<R: Rows>(rows: &R, family: Family) -> Result<Absorbed, Error<R::Error>> {
    fit_by(rows, family, Plan::new)
}

pub(crate) fn fit_by<R: Rows>(
    rows: &R,
    family: Family,
    plan: impl Fn(&Census) -> Plan,
) -> Result<Absorbed, Error<R::Error>> {
    let panel = Panel::new(rows, family)?;
    let mut newton = Newton::start(&panel, plan(&panel.census))?;
    let outcome = newton.run()?;
    let d = rows.columns();
    let projections = newton
        .projections
        .chunks_exact(d + 1)
        .flat_map(|row| &row[..d]);
    let mut absorbed = Absorbed {
        family,
        coefficients: newton.point.coefficients.clone(),
        collinear: newton.held.clone(),
        separated: outcome.separated,
        effects: effects(&panel, &newton.point),
        corrected: None,
        inverse: newton.inverse.clone(),
        projections: projections.copied().collect(),
        gap: outcome.gap,
        converged: outcome.converged,
        origin: panel.origin.clone(),
        census: Census::default(),
    };
    if family == Family::Logistic {
        let bias = correction(&panel, &newton, &absorbed.separated)?;
        newton.point = newton.moved(&bias, 0.0, 1.0);
        newton.held.fill(true);
        newton.run()?;
        absorbed.corrected = Some((bias, effects(&panel, &newton.point)));
    }
    absorbed.census = Census {
        passes: panel.passes(),
        ..panel.census
    };
    Ok(absorbed)
}

/// The effects of all levels, normalised as [`Absorbed::effects`] says.
fn effects<R: Rows>(panel: &Panel<'_, R>, point: &Point) -> Vec<f64> {
    let census = &panel.census;
    let effect = |(level, &slot): (usize, &u32)| match slot {
        DROPPED => f64::NAN,
        GROUP => panel.group_effect(level - census.starts[census.main]),
        _ => point.effects[slot as usize],
    };
    let mut effects = Vec::from_iter(census.slots.iter().enumerate().map(effect));
    let in_use = |factor| {
        let levels = census
            .span(factor)
            .filter(|&level| census.slots[level] != DROPPED);
        levels.map(|level| {
            (
                level,
                census.components.get(level).map_or(0, |&set| set as usize),
            )
        })
    };
    let mut constants = vec![panel.constant(point); census.component_count];
    for factor in 1..census.factors() {
        let mut firsts = vec![None; census.component_count];
        for (level, set) in in_use(factor) {
            effects[level] -= *firsts[set].get_or_insert(effects[level]);
        }
        for (constant, first) in constants.iter_mut().zip(firsts) {
            *constant += first.unwrap_or(0.0);
        }
    }
    in_use(0).for_each(|(level, set)| effects[level] += constants[set]);
    effects
}

/// A fit with absorbed effects.
///
/// Factors are named by their position, from 0. Asking about one that does not exist panics.
#[derive(Debug, Clone)]
pub struct Absorbed {
    family: Family,
    pub(crate) census: Census,
    coefficients: Vec<f64>,
    collinear: Vec<bool>,
    separated: Vec<bool>,
    effects: Vec<f64>,
    /// The correction of the coefficients, and the effects that go with it.
    corrected: Option<(Vec<f64>, Vec<f64>)>,
    inverse: Mat<f64>,
    origin: Vec<f64>,
    /// Each slot's effects on the columns.
    projections: Vec<f64>,
    gap: f64,
    converged: bool,
}

/// A chunk with the effects removed. All lists but the chunk's are over the rows kept.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Partialled {
    /// The chunk as it was read.
    pub chunk: Chunk,
    /// The positions in the chunk of the rows that were not dropped.
    pub kept: Vec<usize>,
    /// x̃, row after row: what the effects leave of x, in a regression weighted by the curvatures.
    /// It is exactly 0 in collinear columns.
    pub x: Vec<f64>,
    /// z, with the effects and the offset.
    pub predictors: Vec<f64>,
    /// The weight times y − μ. A row's score is this times x̃.
    pub residuals: Vec<f64>,
    /// h: the weight times dμ/dz.
    pub curvatures: Vec<f64>,
    frame: Frame,
}

impl Absorbed {
    /// The columns' coefficients, before any [`bias`](Self::bias) correction. A collinear one is 0.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// Whether the effects and the earlier columns explain each column.
    pub fn collinear(&self) -> &[bool] {
        &self.collinear
    }

    /// Whether each coefficient was still moving off when the loss had stopped falling. Its column
    /// then predicts some outcomes perfectly, and its true estimate is infinite.
    pub fn separated(&self) -> &[bool] {
        &self.separated
    }

    /// The effect of each level, or NaN if it has no rows left.
    ///
    /// The first factor carries the constant. In each [connected set](Self::components), the first
    /// level of every other factor is 0.
    pub fn effects(&self, factor: usize) -> &[f64] {
        &self.effects[self.census.span(factor)]
    }

    /// The connected set of each level, from 0, or `u32::MAX` if it has no rows left. Effects of
    /// different sets cannot be compared. It is `None` if there is one set, or one factor.
    pub fn components(&self, factor: usize) -> Option<&[u32]> {
        let sets = &self.census.components;
        (!sets.is_empty()).then(|| &sets[self.census.span(factor)])
    }

    /// How many rows were used.
    pub fn rows(&self) -> u64 {
        self.census.rows
    }

    /// How many rows were dropped for being alone in a level.
    pub fn singletons(&self) -> u64 {
        self.census.singletons
    }

    /// How many rows were dropped because all of a level's outcomes are 0, or in a logistic fit 1.
    pub fn without_variation(&self) -> u64 {
        self.census.without_variation
    }

    /// How many of a factor's levels have rows left.
    pub fn levels_used(&self, factor: usize) -> usize {
        let slots = &self.census.slots[self.census.span(factor)];
        slots.iter().filter(|&&slot| slot != DROPPED).count()
    }

    /// The length of the next Newton step, in model standard errors. It bounds the step of every
    /// combination of coefficients and effects. The dispersion is the deviance a row.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// Whether the [`gap`](Self::gap) is under 0.01.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// How many times the rows were read.
    pub fn passes(&self) -> usize {
        self.census.passes
    }

    /// For a logistic fit, what to add to the coefficients to remove the leading bias that comes of
    /// estimating the effects. It assumes independent rows, and that x does not depend on earlier
    /// outcomes. The other families need none.
    pub fn bias(&self) -> Option<&[f64]> {
        self.corrected.as_ref().map(|(bias, _)| &bias[..])
    }

    /// For a logistic fit, the [`effects`](Self::effects) fitted again with the corrected
    /// coefficients held fixed. Predict with the two together.
    pub fn corrected_effects(&self, factor: usize) -> Option<&[f64]> {
        self.corrected
            .as_ref()
            .map(|(_, effects)| &effects[self.census.span(factor)])
    }

    /// The inverse of H = Σh·x̃x̃ᵀ, with zeros for the collinear columns.
    pub fn inverse_hessian(&self) -> MatRef<'_, f64> {
        self.inverse.as_ref()
    }

    /// Reads a chunk of the rows that were fitted, and removes the effects from it.
    ///
    /// # Errors
    ///
    /// If the chunk cannot be read, or the rows have another shape than those fitted.
    pub fn partialled<R: Rows>(
        &self,
        rows: &R,
        chunk: usize,
        out: &mut Partialled,
    ) -> Result<(), Error<R::Error>> {
        let (census, d, factors) = (&self.census, self.origin.len(), self.census.factors());
        check_length("columns", rows.columns(), d)?;
        check_length("factors", rows.levels().len(), factors)?;
        for (factor, &levels) in rows.levels().iter().enumerate() {
            check_length("levels", levels, census.span(factor).len())?;
        }
        out.chunk.load(rows, chunk, Reading::Whole)?;
        let Partialled {
            chunk,
            kept,
            x,
            predictors,
            residuals,
            curvatures,
            frame,
        } = out;
        frame.select(chunk, census);
        kept.clone_from(&frame.kept);
        predictors.clear();
        residuals.clear();
        curvatures.clear();
        for ((&row, &y), weight) in kept.iter().zip(&frame.y).zip(&frame.weights) {
            let codes = chunk.codes[row * factors..][..factors]
                .iter()
                .zip(&census.starts);
            let effects = codes.map(|(&code, start)| self.effects[start + code as usize]);
            let z = dot(&chunk.x[row * d..][..d], &self.coefficients)
                + effects.sum::<f64>()
                + chunk.offset(row);
            let (residual, curvature) = self.family.slopes(y, z);
            predictors.push(z);
            residuals.push(weight * residual);
            curvatures.push(weight * curvature);
        }
        frame.columns(&chunk.x, &self.origin, d, x);
        frame.gather(-1.0, &self.projections, d, x);
        frame.centre(curvatures, d, x);
        for j in (0..d).filter(|&j| self.collinear[j]) {
            x.iter_mut()
                .skip(j)
                .step_by(d)
                .for_each(|value| *value = 0.0);
        }
        Ok(())
    }
}
