//! Between NumPy's arrays and the libraries' slices and matrices.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use polyak_engine::faer::Mat;
use pyo3::prelude::*;

pub(crate) type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub(crate) type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// A copy of `values`, cut into rows of `width`.
pub(crate) fn rows<'py>(py: Python<'py>, values: &[f64], width: usize) -> PyResult<Matrix<'py>> {
    PyArray1::from_slice(py, values).reshape([values.len() / width.max(1), width])
}

pub(crate) fn from_mat<'py>(py: Python<'py>, matrix: &Mat<f64>) -> Matrix<'py> {
    let entries = numpy::ndarray::Array2::from_shape_fn(matrix.shape(), |at| matrix[at]);
    PyArray2::from_owned_array(py, entries)
}

pub(crate) fn to_mat(array: &PyReadonlyArray2<f64>) -> Mat<f64> {
    let array = array.as_array();
    Mat::from_fn(array.nrows(), array.ncols(), |i, j| array[(i, j)])
}
