use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyUntypedArrayMethods};
use polyak_saddle::oracle::{Draw, HessianProduct, Oracle};
use polyak_saddle::rand::Rng;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::settings::given;
use crate::oracle::{self, Gradient};

/// A gradient with `draw()`, and perhaps `hessian_product(theta, sample, direction)`.
pub(super) struct Problem {
    plain: oracle::Problem,
    product: Option<Py<PyAny>>,
}

impl Problem {
    pub(super) fn new(
        function: Py<PyAny>,
        draw: Py<PyAny>,
        dim: usize,
        settings: &Bound<PyDict>,
    ) -> PyResult<Self> {
        Ok(Self {
            plain: oracle::Problem {
                gradient: Gradient { function, dim },
                draw,
            },
            product: given(settings, "hessian_product")?.map(Bound::unbind),
        })
    }

    pub(super) fn has_products(&self) -> bool {
        self.product.is_some()
    }
}

impl Oracle for Problem {
    type Sample = Py<PyAny>;
    type Error = PyErr;

    fn dim(&self) -> usize {
        self.plain.dim()
    }

    fn gradient(&self, theta: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        self.plain.gradient(theta, sample, out)
    }

    fn gradients(&self, thetas: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        self.plain.gradients(thetas, sample, out)
    }
}

impl Draw for Problem {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> PyResult<Py<PyAny>> {
        self.plain.draw(rng)
    }
}

impl HessianProduct for Problem {
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &Py<PyAny>,
        direction: &[f64],
        out: &mut [f64],
    ) -> PyResult<()> {
        let missing = || PyValueError::new_err("no hessian_product was given");
        let product = self.product.as_ref().ok_or_else(missing)?;
        Python::attach(|py| {
            py.check_signals()?;
            let [theta, direction] = [theta, direction].map(|it| PyArray1::from_slice(py, it));
            let returned = product.bind(py).call1((theta, sample, direction))?;
            copy_vector("hessian_product", &returned, out)
        })
    }
}

/// Copies what the user's function `name` returned into `out`.
pub(super) fn copy_vector(name: &str, returned: &Bound<PyAny>, out: &mut [f64]) -> PyResult<()> {
    let vector: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
    if vector.shape() != [out.len()] {
        return Err(PyValueError::new_err(format!(
            "{name} returned an array of shape {:?}, but must return a vector of {} numbers",
            vector.shape(),
            out.len(),
        )));
    }
    match vector.as_slice() {
        Ok(entries) => out.copy_from_slice(entries),
        Err(_) => out
            .iter_mut()
            .zip(vector.as_array())
            .for_each(|(out, entry)| *out = *entry),
    }
    Ok(())
}
