/// The gradients of rows that can be read again. For a slice and an oracle, see
/// [`Samples`](crate::Samples).
///
/// The estimate is where they sum to zero. They are the gradients of each row's loss, such as minus
/// its log-likelihood, or any other estimating equations. Outside θ's domain, give NaN.
///
/// Rows are asked for in batches, by ascending indices, so they may lie on disk. Most batches are
/// runs of adjacent rows.
pub trait Gradients {
    /// Your own error, or [`Infallible`](std::convert::Infallible).
    type Error;

    /// The number d of coordinates of θ.
    fn dim(&self) -> usize;

    /// The number n of rows.
    fn rows(&self) -> usize;

    /// Overwrites `out` with the gradient at θ of each of these rows, one after another.
    ///
    /// # Errors
    /// Your own, which ends the fit.
    fn gradients(&self, theta: &[f64], rows: &[usize], out: &mut [f64]) -> Result<(), Self::Error>;

    /// Shows `visit` the [`gradients`](Self::gradients) at each point of `thetas`, in order.
    /// Override it to read a batch once for all the points.
    ///
    /// # Errors
    /// Your own, which ends the fit.
    fn gradients_at(
        &self,
        thetas: &[f64],
        rows: &[usize],
        visit: &mut dyn FnMut(&[f64]),
    ) -> Result<(), Self::Error> {
        let mut out = vec![0.0; rows.len() * self.dim()];
        for theta in thetas.chunks_exact(self.dim().max(1)) {
            self.gradients(theta, rows, &mut out)?;
            visit(&out);
        }
        Ok(())
    }

    /// Overwrites `out` with the sum of these rows' Hessians at θ, times `direction`. The default,
    /// `None`, has the gradients differenced instead.
    fn hessian_product(
        &self,
        _theta: &[f64],
        _rows: &[usize],
        _direction: &[f64],
        _out: &mut [f64],
    ) -> Option<Result<(), Self::Error>> {
        None
    }
}
