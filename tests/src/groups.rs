/// The claims whose ids start with one word.
#[derive(Debug, Clone, Copy)]
pub struct Group {
    /// That word.
    pub name: &'static str,
    /// Their heading.
    pub title: &'static str,
    /// Whose results they check.
    pub about: &'static str,
}

/// Every group, in the order of the page.
pub const GROUPS: [Group; 6] = [
    Group {
        name: "bootstrap",
        title: "Error bars for SGD",
        about: "Sheshukova, Samsonov, Belomestny, Moulines, Shao, Zhang and Naumov, \"Gaussian \
                Approximation and Multiplier Bootstrap for Stochastic Gradient Descent\" \
                (arXiv:2502.06719). It studies the average of Ruppert and of Polyak and Juditsky, \
                with steps that fall as n^(−γ), and the bootstrap of Fang, Xu and Yang. Σₙ is the \
                linearised average's covariance after n steps, and Σ∞ its limit.",
    },
    Group {
        name: "saddle",
        title: "Escape from saddles",
        about: "Vlaski and Sayed, \"Second-Order Guarantees of Stochastic Gradient Descent in \
                Non-Convex Optimization\", and the diagnosis that is built on it. The step μ is \
                constant.",
    },
    Group {
        name: "regress",
        title: "The regression",
        about: "The self-tuning fit goes beyond the theorems, so these measurements are its evidence.",
    },
    Group {
        name: "estimate",
        title: "Any gradient, with nothing to tune",
        about: "These go beyond the papers' theorems.",
    },
    Group {
        name: "dependent",
        title: "Dependent samples",
        about: "The papers take the samples to be independent, so these go beyond their theorems.",
    },
    Group {
        name: "methods",
        title: "Other optimisers and intervals",
        about: "These go beyond the two papers.",
    },
];
