//! Fits a zero-inflated Poisson model to doctor visits. Run it in the repository's root.

use polyak_estimate::{Estimator, Samples, oracle::from_fn};

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string("tests/data/randhie.csv")?;
    let parse = |line: &str| line.split(',').map(str::parse).collect();
    let rows: Result<Vec<Vec<f64>>, _> = text.lines().skip(1).map(parse).collect();
    let rows = rows?;
    let people: Vec<u64> = rows.iter().map(|row| row[0] as u64).collect();

    let gradient = from_fn(4, |theta, row: &Vec<f64>, out| {
        let (visits, coins, illness) = (row[3], row[4], row[9]);
        let rate = (theta[0] + theta[1] * coins + theta[2] * illness).exp();
        let share = 1.0 / (1.0 + (-theta[3]).exp());
        let never = f64::from(visits == 0.0) * share / (share + (1.0 - share) * (-rate).exp());
        let slope = (1.0 - never) * (rate - visits);
        out.copy_from_slice(&[slope, slope * coins, slope * illness, share - never]);
    });
    let estimator = Estimator::new().clusters(&people);
    let solution = estimator.fit(&Samples::new(gradient, &rows), &[0.0; 4])?;
    println!("{solution}");
    Ok(())
}
