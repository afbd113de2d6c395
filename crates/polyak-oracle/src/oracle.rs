use rand::Rng;

/// A stochastic gradient F(θ, ξ), whose mean over the samples ξ is ∇f(θ).
///
/// Callers pass slices of length [`dim`](Self::dim). For a closure, see [`from_fn`](crate::from_fn).
pub trait Oracle {
    /// One observation ξ.
    type Sample;
    /// Your own error, or [`Infallible`](std::convert::Infallible).
    type Error;

    /// The number of coordinates of θ.
    fn dim(&self) -> usize;

    /// Overwrites `out` with F(θ, ξ).
    ///
    /// # Errors
    /// The oracle's own.
    fn gradient(
        &self,
        theta: &[f64],
        sample: &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), Self::Error>;

    /// The gradients of one sample at many points, which lie one after another in `thetas`.
    ///
    /// The engine calls this once a step, for the main path and all replicas. Override it when the
    /// points can share work.
    ///
    /// # Errors
    /// The oracle's own.
    #[inline]
    fn gradients(
        &self,
        thetas: &[f64],
        sample: &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), Self::Error> {
        let dim = self.dim().max(1);
        let mut points = thetas.chunks_exact(dim).zip(out.chunks_exact_mut(dim));
        points.try_for_each(|(theta, out)| self.gradient(theta, sample, out))
    }
}

/// An oracle that can draw its own samples.
pub trait Draw: Oracle {
    /// A fresh sample, whose randomness all comes from `rng`.
    ///
    /// # Errors
    /// The oracle's own.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Self::Sample, Self::Error>;

    /// Replaces `sample` by what [`draw`](Self::draw) would give. Override it to reuse buffers.
    ///
    /// # Errors
    /// The oracle's own.
    #[inline]
    fn redraw<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        sample: &mut Self::Sample,
    ) -> Result<(), Self::Error> {
        *sample = self.draw(rng)?;
        Ok(())
    }
}

/// An oracle whose samples come from a Markov chain, or any other sampler with a state.
///
/// The caller keeps the state, so that it can be saved and the oracle shared. Whole numbers up to
/// 2⁵³ are exact in it.
pub trait Markov: Oracle {
    /// The state before the first sample.
    ///
    /// # Errors
    /// The oracle's own.
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, Self::Error>;

    /// Moves `state` on, and gives that step's sample. Its randomness all comes from `rng`.
    ///
    /// # Errors
    /// The oracle's own.
    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, Self::Error>;
}

/// An oracle that knows the loss of which it is the gradient.
pub trait Value: Oracle {
    /// The loss of one sample at θ.
    ///
    /// # Errors
    /// The oracle's own.
    fn value(&self, theta: &[f64], sample: &Self::Sample) -> Result<f64, Self::Error>;
}

/// An oracle that can multiply a sample's Hessian by a vector.
pub trait HessianProduct: Oracle {
    /// Overwrites `out` with the derivative of F(·, ξ) at θ along `direction`.
    ///
    /// # Errors
    /// The oracle's own.
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &Self::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), Self::Error>;
}

/// An oracle that knows its mean.
pub trait ExactGradient: Oracle {
    /// Overwrites `out` with ∇f(θ).
    ///
    /// # Errors
    /// The oracle's own.
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), Self::Error>;
}

impl<O: Oracle + ?Sized> Oracle for &O {
    type Sample = O::Sample;
    type Error = O::Error;

    #[inline]
    fn dim(&self) -> usize {
        (**self).dim()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        (**self).gradient(theta, sample, out)
    }

    #[inline]
    fn gradients(
        &self,
        thetas: &[f64],
        sample: &O::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        (**self).gradients(thetas, sample, out)
    }
}

impl<O: Draw + ?Sized> Draw for &O {
    #[inline]
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<O::Sample, O::Error> {
        (**self).draw(rng)
    }

    #[inline]
    fn redraw<R: Rng + ?Sized>(&self, rng: &mut R, sample: &mut O::Sample) -> Result<(), O::Error> {
        (**self).redraw(rng, sample)
    }
}

impl<O: Value + ?Sized> Value for &O {
    fn value(&self, theta: &[f64], sample: &O::Sample) -> Result<f64, O::Error> {
        (**self).value(theta, sample)
    }
}

impl<O: HessianProduct + ?Sized> HessianProduct for &O {
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &O::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        (**self).hessian_product(theta, sample, direction, out)
    }
}

impl<O: ExactGradient + ?Sized> ExactGradient for &O {
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        (**self).exact_gradient(theta, out)
    }
}

impl<O: Markov + ?Sized> Markov for &O {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, O::Error> {
        (**self).initial_state(rng)
    }

    #[inline]
    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, O::Error> {
        (**self).transition(rng, state)
    }
}
