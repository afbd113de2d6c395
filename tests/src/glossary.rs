/// The terms that the bootstrap paper's claims use without saying, with their meanings.
pub const GLOSSARY: [(&str, &str); 8] = [
    (
        "θₙ, θ̄ₙ, θ*",
        "SGD's iterate, the average of θ₀ to θₙ₋₁, and the minimiser. A ᵇ marks a bootstrap replica.",
    ),
    ("αₖ, γ", "The step size c₀/(k₀ + k)^γ, and its exponent."),
    (
        "G, Σ_ξ",
        "The Hessian and the covariance of the gradient noise η, both at θ*. H is the rest of the true gradient, and g the rest of the noise.",
    ),
    (
        "W, D",
        "√n(θ̄ₙ − θ*) = W + D, where W = −ΣQᵢηᵢ/√n is linear in the noise and D is the remainder.",
    ),
    ("Σₙ, Σ∞", "The covariance of W, and its limit G⁻¹Σ_ξG⁻¹."),
    (
        "Convex distance",
        "The largest gap between two laws' probabilities of a convex set. In one dimension the sets are intervals.",
    ),
    (
        "Problem Q",
        "The gradient is θ + η, with η uniform of variance 1, and c₀ = ½.",
    ),
    (
        "Problems N and S",
        "N adds H = εθ²/(1 + θ²) and g = ±ρθ/(1 + θ²) to Q, with ε = ρ = ½ and c₀ = ⅜. S is a milder N, scaled to meet the paper's strictest assumptions.",
    ),
];
