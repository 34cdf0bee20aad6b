//! `run_saved_model [--tag TAG] [--signature NAME] MODEL OUT.npy [NAME=]IN.npy...` runs a SavedModel, such as one of
//! Keras's `model.export`, and writes the output whose name sorts first. Files given without `NAME=` are matched to the
//! model's inputs in the sorted order of the inputs' names.

#[path = "common/npy.rs"]
mod npy;

use prost::Message;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::slice;
use tensorlink_sys::tensorflow::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// NumPy's name for each dtype.
const DTYPES: [(&str, TF_DataType); 14] = [
    ("|b1", TF_BOOL),
    ("|u1", TF_UINT8),
    ("<u2", TF_UINT16),
    ("<u4", TF_UINT32),
    ("<u8", TF_UINT64),
    ("|i1", TF_INT8),
    ("<i2", TF_INT16),
    ("<i4", TF_INT32),
    ("<i8", TF_INT64),
    ("<f2", TF_HALF),
    ("<f4", TF_FLOAT),
    ("<f8", TF_DOUBLE),
    ("<c8", TF_COMPLEX64),
    ("<c16", TF_COMPLEX128),
];

// The fields of TensorFlow's messages that lead to a signature's tensors.
#[derive(Message)]
struct MetaGraph {
    #[prost(btree_map = "string, message", tag = "5")]
    signatures: BTreeMap<String, Signature>,
}

#[derive(PartialEq, Message)]
struct Signature {
    #[prost(btree_map = "string, message", tag = "1")]
    inputs: BTreeMap<String, TensorInfo>,
    #[prost(btree_map = "string, message", tag = "2")]
    outputs: BTreeMap<String, TensorInfo>,
}

#[derive(PartialEq, Message)]
struct TensorInfo {
    #[prost(string, tag = "1")]
    name: String,
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let mut option = |name, default: &str| {
        let at = arguments.iter().position(|word| word == name).filter(|at| at + 1 < arguments.len());
        at.and_then(|at| arguments.drain(at..at + 2).next_back()).unwrap_or(default.into())
    };
    let (tag, signature) = (option("--tag", "serve"), option("--signature", "serving_default"));
    let [model, output, inputs @ ..] = &arguments[..] else {
        eprintln!("usage: run_saved_model [--tag TAG] [--signature NAME] MODEL OUT.npy [NAME=]IN.npy...");
        return ExitCode::from(2);
    };
    match Model::load(model, &tag).and_then(|model| npy::write(output.as_ref(), &model.run(&signature, inputs)?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn named<'a, T>(all: &'a BTreeMap<String, T>, what: &str, name: &str) -> Result<&'a T> {
    Ok(all.get(name).ok_or_else(|| format!("there is no {what} {name:?}; the model has {:?}", all.keys()))?)
}

/// A loaded SavedModel. The process ends after one run, so nothing is freed.
struct Model {
    session: *mut TF_Session,
    graph: *mut TF_Graph,
    meta: MetaGraph,
}

impl Model {
    fn load(path: &str, tag: &str) -> Result<Self> {
        let (path, tag) = (CString::new(path)?, CString::new(tag)?);
        // SAFETY: every pointer is live, and the buffer has its stated length.
        unsafe {
            let (options, graph, meta) = (TF_NewSessionOptions(), TF_NewGraph(), TF_NewBuffer());
            let session = checked(|status| {
                TF_LoadSessionFromSavedModel(options, null(), path.as_ptr(), &tag.as_ptr(), 1, graph, meta, status)
            })?;
            Ok(Self {
                session,
                graph,
                meta: MetaGraph::decode(slice::from_raw_parts((*meta).data.cast::<u8>(), (*meta).length))?,
            })
        }
    }

    /// Looks up a tensor in the graph. Fails if its operation is missing, since TensorFlow does not check for null.
    fn port(&self, info: &TensorInfo) -> Result<TF_Output> {
        let (name, index) = info.name.split_once(':').unwrap_or((&info.name, "0"));
        // SAFETY: the graph is live, and the name ends in a NUL.
        let oper = unsafe { TF_GraphOperationByName(self.graph, CString::new(name)?.as_ptr()) };
        if oper.is_null() {
            return Err(format!("the graph has no dense tensor {:?}", info.name).into());
        }
        Ok(TF_Output { oper, index: index.parse()? })
    }

    fn run(&self, signature: &str, files: &[String]) -> Result<npy::Array> {
        let Signature { inputs, outputs } = named(&self.meta.signatures, "signature", signature)?;
        if files.len() != inputs.len() {
            return Err(format!("the model takes {:?}, but got {} files", inputs.keys(), files.len()).into());
        }
        let (mut ports, mut tensors) = (Vec::new(), Vec::new());
        for (file, by_order) in files.iter().zip(inputs.keys()) {
            let (name, path) = file.split_once('=').filter(|_| !Path::new(file).exists()).unwrap_or((by_order, file));
            ports.push(self.port(named(inputs, "input", name)?)?);
            tensors.push(read(path.as_ref())?);
        }
        let (output, mut result) = (self.port(outputs.values().next().ok_or("the model has no output")?)?, null_mut());
        let (ports, count, tensors) = (ports.as_ptr(), ports.len() as i32, tensors.as_ptr());
        // SAFETY: every pointer is live, each count is that of its array, and the result has its stated size.
        unsafe {
            checked(|status| {
                TF_SessionRun(
                    self.session,
                    null(),
                    ports,
                    tensors,
                    count,
                    &output,
                    &mut result,
                    1,
                    null(),
                    0,
                    null_mut(),
                    status,
                )
            })?;
            let dtype = DTYPES.iter().find(|(_, dtype)| *dtype == TF_TensorType(result));
            let (data, length) = (TF_TensorData(result).cast(), TF_TensorByteSize(result));
            Ok(npy::Array {
                dtype: dtype.ok_or("NumPy has no dtype for the output")?.0.into(),
                sizes: (0..TF_NumDims(result)).map(|index| TF_Dim(result, index)).collect(),
                data: if length == 0 { Vec::new() } else { slice::from_raw_parts(data, length).to_vec() },
            })
        }
    }
}

fn read(path: &Path) -> Result<*mut TF_Tensor> {
    let (npy::Array { sizes, data, .. }, dtype) = npy::read(path, &DTYPES)?;
    // SAFETY: the sizes fit the data, for which the new tensor has room.
    unsafe {
        let tensor = TF_AllocateTensor(dtype, sizes.as_ptr(), sizes.len() as i32, data.len());
        if tensor.is_null() {
            return Err(format!("TensorFlow cannot make a tensor of {path:?}").into());
        }
        TF_TensorData(tensor).cast::<u8>().copy_from_nonoverlapping(data.as_ptr(), data.len());
        Ok(tensor)
    }
}
