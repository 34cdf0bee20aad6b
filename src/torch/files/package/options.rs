//! The options for loading a package.

use crate::torch::files::boundary::{Failure, Result, bytes_argument, path_argument, to_path, to_text};
use crate::torch::files::dict::{bytes_of, entries};
use crate::torch::*;
use std::path::Path;

const KEYS: &str = "model, runners, parallel_instances, device_index, capturable or unpack_folder";
const MAX_COUNT: i64 = 1024;

pub struct Options<'a> {
    pub model: &'a str,
    pub unpack_folder: Option<&'a Path>,
    pub runners: usize,
    pub parallel_instances: usize,
    pub device_index: i32,
    pub is_capturable: bool,
}

impl<'a> Options<'a> {
    const DEFAULT: Self = Self {
        model: "model",
        unpack_folder: None,
        runners: 1,
        parallel_instances: 1,
        device_index: -1,
        is_capturable: false,
    };

    /// # Safety
    ///
    /// Both strings must be null or outlive `'a`.
    pub unsafe fn from_struct(given: &tl_package_options) -> Result<Self> {
        let mut options = Self::DEFAULT;
        options.runners = count(given.runners.into(), "runners")?;
        options.device_index = device_index(given.device_index.into())?;
        if !given.model.is_null() {
            // SAFETY: the caller vouches for the string.
            options.model = to_text(unsafe { bytes_argument(given.model, "model") }?, "the model's name")?;
        }
        if !given.unpack_folder.is_null() {
            // SAFETY: the caller vouches for the string.
            options.unpack_folder = Some(unsafe { path_argument(given.unpack_folder, "unpack_folder") }?);
        }
        Ok(options)
    }

    /// # Safety
    ///
    /// Everything that the value points to must be live.
    pub unsafe fn from_value(dict: &'a tl_value) -> Result<Self> {
        let mut options = Self::DEFAULT;
        if dict.tag == TL_VALUE_NONE {
            return Ok(options);
        }
        // SAFETY: the caller vouches for the entries, and each tag selects its field.
        unsafe {
            for (key, value) in entries(dict, "the options")? {
                let wrong_type = |wanted| Failure::new(TL_ERROR_TYPE, &format!("the option {key} must be {wanted}"));
                let integer =
                    || if value.tag == TL_VALUE_INT { Ok(value.payload.integer) } else { Err(wrong_type("an int")) };
                let text = || bytes_of(value).ok_or_else(|| wrong_type("a string"));
                match key {
                    "model" => options.model = to_text(text()?, "the model's name")?,
                    "unpack_folder" => options.unpack_folder = Some(to_path(text()?)?),
                    "runners" => options.runners = count(integer()?, "runners")?,
                    "parallel_instances" => options.parallel_instances = count(integer()?, "parallel instances")?,
                    "device_index" => options.device_index = device_index(integer()?)?,
                    "capturable" if value.tag == TL_VALUE_BOOL => options.is_capturable = value.payload.boolean,
                    "capturable" => return Err(wrong_type("a bool")),
                    _ => {
                        return Err(Failure::with_help(
                            TL_ERROR_VALUE,
                            &format!("there is no option \"{key}\""),
                            &format!("use {KEYS}"),
                        ));
                    }
                }
            }
        }
        if options.is_capturable && options.runners > 1 {
            let cause = "a capturable package has only one runner";
            return Err(Failure::with_help(TL_ERROR_VALUE, cause, "use the option parallel_instances instead"));
        }
        Ok(options)
    }
}

/// A count of 0 stands for the default.
fn count(number: i64, what: &str) -> Result<usize> {
    if !(0..=MAX_COUNT).contains(&number) {
        return Err(Failure::new(TL_ERROR_VALUE, &format!("{number} is not a number of {what}: use 1 to {MAX_COUNT}")));
    }
    Ok(number.max(1) as usize)
}

fn device_index(number: i64) -> Result<i32> {
    if !(-1..=i8::MAX.into()).contains(&number) {
        return Err(Failure::new(TL_ERROR_VALUE, &format!("{number} is not the index of a device")));
    }
    Ok(number as i32)
}
