//! How many samples an interval of a wanted width needs.

use polyak_schedule::Schedule;

use super::Linearisation;
use super::coverage::{normal_multiplier, sd_along, share_within};
use crate::error::{Result, require, require_n, require_positive, require_vector};
use crate::matrix::dot;

/// The steps between two looks at whether the recursion is still finite.
const STAGE: u64 = 1 << 12;

impl<S: Schedule> Linearisation<S> {
    /// The n at which the interval uᵀθ̂ ± z·√(uᵀΣ∞u/n) of this `level` is `width` wide, for
    /// u = `direction`. This is what an exact fit needs, or a stream that tunes itself.
    ///
    /// # Errors
    /// Unless `width` is positive, 0 < `level` < 1, `direction` is a finite vector of length d
    /// along which there is noise, and the answer is below 10¹⁹.
    pub fn limit_n_for_width(&self, direction: &[f64], width: f64, level: f64) -> Result<u64> {
        require_vector("the direction", direction, self.dim())?;
        require_positive("the width", width)?;
        let sd = sd_along(direction, &self.sigma_infinity())?;
        let n = (2.0 * normal_multiplier(level)? * sd / width)
            .powi(2)
            .ceil();
        require("the number of samples needed", n, n < 1e19, "below 1e19")
            .map(|n| n.max(2.0) as u64)
    }

    /// The n, to within 1%, at which an interval `width` wide about uᵀθ̄ₙ covers uᵀθ* with
    /// probability `level`, under this schedule, averaging and [`start`](Self::start). `None` if
    /// `last_n` is too few.
    ///
    /// It is never below the [limit's](Self::limit_n_for_width): SGD does better only while it
    /// remembers a start that was right by luck.
    ///
    /// # Errors
    /// As for [`limit_n_for_width`](Self::limit_n_for_width) and [`sigma_n`](Self::sigma_n).
    pub fn n_for_width(
        &self,
        direction: &[f64],
        width: f64,
        level: f64,
        last_n: u64,
    ) -> Result<Option<u64>> {
        require_n(last_n)?;
        let mut n = self.limit_n_for_width(direction, width, level)?;
        let mut path = self.sigma_path();
        while n <= last_n && path.n() < last_n {
            // By stages, so that a recursion that overflows is refused without going all the way.
            while path.n() < n {
                let stage = n.min(path.n().saturating_add(STAGE));
                path.advance_to(stage)?.covariance()?;
            }
            let half_width = 0.5 * width * path.total_weight().sqrt();
            let bias = dot(direction, &path.mean()?);
            if share_within(half_width, bias, sd_along(direction, &path.covariance()?)?) >= level {
                return Ok(Some(n));
            }
            n = path.next_look(last_n);
        }
        Ok(None)
    }
}
