//! The library's errors as the exceptions of `sameas.errors`.

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use sameas::Error;

use crate::cli::wording;

/// Raises the class of this name, with flags reworded as keywords.
pub fn exception(class: &str, message: &str) -> PyErr {
    let made = Python::attach(|py| {
        let errors = py.import("sameas.errors")?;
        errors.getattr(class)?.call1((errors.call_method1("as_keywords", (message,))?,)).map(PyErr::from_value)
    });
    made.unwrap_or_else(|error| error)
}

pub fn raised(error: Error) -> PyErr {
    let class = match error.cause() {
        Error::Io { file, source } if source.raw_os_error().is_some() => {
            let reason = source.to_string().split(" (os error").next().unwrap_or_default().to_owned();
            return PyOSError::new_err((source.raw_os_error(), reason, file.clone()));
        }
        Error::Io { .. } => return PyOSError::new_err(error.to_string()),
        Error::Usage(_) | Error::UnknownProperty { .. } => "UsageError",
        Error::Model(_) => "ModelError",
        Error::Remote(_) => "RemoteError",
        _ => "InputError",
    };
    exception(class, &wording::message(&error))
}
