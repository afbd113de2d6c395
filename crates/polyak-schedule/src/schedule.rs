use std::sync::Arc;

/// A sequence of step sizes. Step k takes θₖ₋₁ to θₖ, so SGD begins with α₁.
pub trait Schedule {
    /// The step size αₖ.
    fn step(&self, k: u64) -> f64;

    /// The sum of αₖ over `first ≤ k ≤ last`, or zero if that range is empty.
    fn partial_sum(&self, first: u64, last: u64) -> f64 {
        // Kahan's summation: late steps are many orders of magnitude below the total.
        let (mut sum, mut lost) = (0.0, 0.0);
        for k in first..=last {
            let term = self.step(k) - lost;
            let next = sum + term;
            if next.is_infinite() {
                return next;
            }
            lost = (next - sum) - term;
            sum = next;
        }
        sum
    }
}

macro_rules! forward_schedule {
    ($($pointer:ty),*) => {$(
        impl<S: Schedule + ?Sized> Schedule for $pointer {
            #[inline]
            fn step(&self, k: u64) -> f64 {
                (**self).step(k)
            }

            fn partial_sum(&self, first: u64, last: u64) -> f64 {
                (**self).partial_sum(first, last)
            }
        }
    )*};
}

forward_schedule!(&S, Box<S>, Arc<S>);
