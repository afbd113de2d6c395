use pulp::Arch;

/// A set of vector instructions that this machine can run. All give the same bits.
#[derive(Debug, Clone, Copy)]
pub struct InstructionSet {
    name: &'static str,
    pub(super) arch: Arch,
}

impl InstructionSet {
    const SCALAR: Self = Self {
        name: "scalar",
        arch: Arch::Scalar,
    };

    /// The sets that this machine can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V4::try_new().map(|simd| Self {
                name: "AVX-512",
                arch: Arch::V4(simd),
            }),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V3::try_new().map(|simd| Self {
                name: "AVX2",
                arch: Arch::V3(simd),
            }),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(|simd| Self {
                name: "NEON",
                arch: Arch::Neon(simd),
            }),
            Some(Self::SCALAR),
        ];
        sets.into_iter().flatten().collect()
    }

    /// The fastest set, which a run takes unless told otherwise.
    pub fn best() -> Self {
        Self::available().first().copied().unwrap_or(Self::SCALAR)
    }

    /// "AVX-512", "AVX2", "NEON" or "scalar".
    pub fn name(&self) -> &'static str {
        self.name
    }
}
