use std::convert::Infallible;
use std::marker::PhantomData;

use rand::Rng;

use crate::{Draw, HessianProduct, Markov, Oracle, Value};

/// A closure as an oracle, made by [`from_fn`] or [`try_from_fn`].
pub struct FromFn<F, S> {
    dim: usize,
    gradient: F,
    sample: PhantomData<fn(&S)>,
}

/// The oracle whose gradient `gradient(theta, sample, out)` writes into `out`.
#[expect(
    clippy::type_complexity,
    reason = "a closure's type has no shorter name"
)]
pub fn from_fn<S>(
    dim: usize,
    gradient: impl Fn(&[f64], &S, &mut [f64]),
) -> FromFn<impl Fn(&[f64], &S, &mut [f64]) -> Result<(), Infallible>, S> {
    try_from_fn(dim, move |theta: &[f64], sample: &S, out: &mut [f64]| {
        gradient(theta, sample, out);
        Ok(())
    })
}

/// Like [`from_fn`], for a gradient that can fail with your own error.
pub fn try_from_fn<S, E, F>(dim: usize, gradient: F) -> FromFn<F, S>
where
    F: Fn(&[f64], &S, &mut [f64]) -> Result<(), E>,
{
    FromFn {
        dim,
        gradient,
        sample: PhantomData,
    }
}

impl<F, S> FromFn<F, S> {
    /// Lets the oracle draw its own samples with `draw`.
    pub fn with_draw<D: Fn(&mut dyn Rng) -> S>(self, draw: D) -> WithDraw<Self, D> {
        WithDraw::new(self, draw)
    }

    /// Lets the oracle take its samples from a chain, whose state begins as `start` and is moved
    /// on by `transition`.
    pub fn with_chain<T>(self, start: &[f64], transition: T) -> WithDraw<Self, Chain<T>>
    where
        T: Fn(&mut dyn Rng, &mut [f64]) -> S,
    {
        let start = start.to_vec();
        WithDraw {
            oracle: self,
            draw: Chain { start, transition },
        }
    }
}

impl<S, E, F> Oracle for FromFn<F, S>
where
    F: Fn(&[f64], &S, &mut [f64]) -> Result<(), E>,
{
    type Sample = S;
    type Error = E;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline]
    fn gradient(&self, theta: &[f64], sample: &S, out: &mut [f64]) -> Result<(), E> {
        (self.gradient)(theta, sample, out)
    }
}

/// An oracle together with a closure that draws its samples.
#[derive(Debug, Clone)]
pub struct WithDraw<O, D> {
    oracle: O,
    draw: D,
}

impl<O, D> WithDraw<O, D> {
    /// Gives `oracle` the samples that `draw` makes.
    pub fn new<S>(oracle: O, draw: D) -> Self
    where
        D: Fn(&mut dyn Rng) -> S,
    {
        Self { oracle, draw }
    }
}

impl<O: Oracle, D> Oracle for WithDraw<O, D> {
    type Sample = O::Sample;
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle.gradient(theta, sample, out)
    }

    #[inline]
    fn gradients(
        &self,
        thetas: &[f64],
        sample: &O::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.gradients(thetas, sample, out)
    }
}

impl<O: Oracle, D: Fn(&mut dyn Rng) -> O::Sample> Draw for WithDraw<O, D> {
    fn draw<R: Rng + ?Sized>(&self, mut rng: &mut R) -> Result<O::Sample, O::Error> {
        Ok((self.draw)(&mut rng))
    }
}

/// A closure as a Markov chain, made by [`FromFn::with_chain`].
#[derive(Debug, Clone)]
pub struct Chain<T> {
    start: Vec<f64>,
    transition: T,
}

impl<O: Oracle, T: Fn(&mut dyn Rng, &mut [f64]) -> O::Sample> Markov for WithDraw<O, Chain<T>> {
    fn initial_state<R: Rng + ?Sized>(&self, _: &mut R) -> Result<Vec<f64>, O::Error> {
        Ok(self.draw.start.clone())
    }

    #[inline]
    fn transition<R: Rng + ?Sized>(
        &self,
        mut rng: &mut R,
        state: &mut [f64],
    ) -> Result<O::Sample, O::Error> {
        Ok((self.draw.transition)(&mut rng, state))
    }
}

impl<O: Value, D> Value for WithDraw<O, D> {
    fn value(&self, theta: &[f64], sample: &O::Sample) -> Result<f64, O::Error> {
        self.oracle.value(theta, sample)
    }
}

impl<O: HessianProduct, D> HessianProduct for WithDraw<O, D> {
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &O::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.hessian_product(theta, sample, direction, out)
    }
}
