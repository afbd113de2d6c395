use std::hint::black_box;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

/// Enough independent sums to fill two pipelines, and few enough for sixteen registers.
const CHAINS: usize = 12;
const ROUNDS: usize = 1_000_000;

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    /// The floating-point operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let (factor, term) = black_box((simd.splat_f64s(0.5), simd.splat_f64s(1.0)));
        let mut chains = black_box([term; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = simd.mul_add_f64s(*chain, factor, term);
            }
        }
        black_box(chains);
        2 * S::F64_LANES * CHAINS * ROUNDS
    }
}

/// The fused multiply-adds of so many threads, in floating-point operations a second: the best of
/// four bursts. Threads that share a core reach no more than one does.
pub fn fma_peak(threads: usize) -> f64 {
    let pool = crate::pool(threads);
    let burst = |_| {
        let start = Instant::now();
        let done = pool.broadcast(|_| Arch::new().dispatch(MultiplyAdds));
        done.iter().sum::<usize>() as f64 / start.elapsed().as_secs_f64()
    };
    (0..4).map(burst).fold(0.0, f64::max)
}
