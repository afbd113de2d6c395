use faer::Mat;

use super::TestProblem;
use crate::{Constants, KnownProblem};

impl TestProblem {
    /// Bounds on the eigenvalues of ∇²f over all θ.
    pub(super) fn curvature_range(&self) -> (f64, f64) {
        // The slope of x²/(1 + x²) is at most 3√3/8 in size.
        let bend = self.epsilon * 3.0 * 3.0_f64.sqrt() / 8.0;
        let spectrum = self.hessian.eigenvalues();
        let [lowest, highest] =
            [spectrum.first(), spectrum.last()].map(|end| end.copied().unwrap_or(0.0));
        (lowest - bend, highest + bend)
    }
}

impl KnownProblem for TestProblem {
    fn minimiser(&self) -> Vec<f64> {
        self.minimiser.clone()
    }

    fn hessian(&self) -> Mat<f64> {
        self.hessian.to_matrix()
    }

    fn noise_covariance(&self) -> Mat<f64> {
        let factor = self.noise_factor.to_matrix();
        &factor * factor.transpose()
    }

    fn constants(&self) -> Constants {
        let dim = self.minimiser.len() as f64;
        let gram = self.noise_factor.gram();
        let (spectrum, diagonal) = (gram.eigenvalues(), gram.diagonal());
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        let trace: f64 = diagonal.iter().sum();
        let largest = spectrum.last().copied().unwrap_or(0.0);
        let (excess_kurtosis, c1_xi) = match self.gaussian {
            true => (0.0, f64::INFINITY),
            false => (-1.2, (3.0 * dim * largest).sqrt()),
        };
        let fourth_moment =
            trace * trace + 2.0 * squares(&spectrum) + excess_kurtosis * squares(&diagonal);
        let (mu, l1) = self.curvature_range();
        Constants {
            mu,
            l1,
            l2: self.rho,
            l3: 2.0 * self.epsilon,
            beta: f64::INFINITY,
            c1_xi,
            c2_xi: 0.5 * self.rho * dim.sqrt(),
            sigma2: trace.sqrt(),
            sigma4: fourth_moment.powf(0.25),
        }
    }
}
