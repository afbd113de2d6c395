use faer::Mat;

/// A problem whose answer is known, so that a method can be checked against it.
pub trait KnownProblem {
    /// The minimiser θ*.
    fn minimiser(&self) -> Vec<f64>;

    /// G = ∇²f(θ*).
    fn hessian(&self) -> Mat<f64>;

    /// Σ_ξ, the covariance of the gradient at θ*.
    fn noise_covariance(&self) -> Mat<f64>;

    /// The constants with which the problem meets the assumptions.
    fn constants(&self) -> Constants;
}

impl<P: KnownProblem + ?Sized> KnownProblem for &P {
    fn minimiser(&self) -> Vec<f64> {
        (**self).minimiser()
    }

    fn hessian(&self) -> Mat<f64> {
        (**self).hessian()
    }

    fn noise_covariance(&self) -> Mat<f64> {
        (**self).noise_covariance()
    }

    fn constants(&self) -> Constants {
        (**self).constants()
    }
}

/// The constants of the bootstrap paper's A1 to A3 and A7, under the paper's names.
///
/// The noise is η(ξ) + g(θ, ξ), where g vanishes at θ*. An infinite bound means that none holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Constants {
    /// μ: f is μ-strongly convex (10).
    pub mu: f64,
    /// L₁: ∇f is L₁-Lipschitz (9).
    pub l1: f64,
    /// L₂: g is L₂-Lipschitz in θ (13).
    pub l2: f64,
    /// L₃: ‖∇²f(θ) − G‖ ≤ L₃‖θ − θ*‖ near θ* (15).
    pub l3: f64,
    /// β: the radius within which (15) holds; infinite if it holds everywhere.
    pub beta: f64,
    /// C₁,ξ: the bound on ‖η‖.
    pub c1_xi: f64,
    /// C₂,ξ: the bound on ‖g‖.
    pub c2_xi: f64,
    /// σ₂: the root mean square of ‖η‖.
    pub sigma2: f64,
    /// σ₄: the fourth root of the mean of ‖η‖⁴.
    pub sigma4: f64,
}

impl Constants {
    /// A1's constants, with all others infinite until you set them.
    pub fn new(mu: f64, l1: f64) -> Self {
        let unknown = f64::INFINITY;
        Self {
            mu,
            l1,
            l2: unknown,
            l3: unknown,
            beta: unknown,
            c1_xi: unknown,
            c2_xi: unknown,
            sigma2: unknown,
            sigma4: unknown,
        }
    }
}
