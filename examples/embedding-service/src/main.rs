//! `embedding-service FOLDER ADDRESS` answers `POST /embed` with the model that export_model.py wrote to the folder.

mod model;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router, routing};
use model::Model;
use std::ffi::CString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use tensorlink_sys::torch::{self, TL_ERROR_INDEX, TL_ERROR_VALUE};
use tokenizers::Tokenizer;

/// The model would refuse more texts too, but only after all of them had been split into tokens.
const MAX_TEXTS: usize = 64;

/// Either `{"texts": ["a sentence"]}` or `{"ids": [[101, 102]]}`.
#[derive(serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Texts(Vec<String>),
    Ids(Vec<Vec<i64>>),
}

#[derive(serde::Serialize)]
struct Response {
    embeddings: Vec<Vec<f32>>,
}

type Refusal = (StatusCode, String);

struct Service {
    model: Model,
    tokenizer: Tokenizer,
}

impl Service {
    fn embed(&self, request: Request) -> Result<Response, Refusal> {
        let bad = |cause: String| (StatusCode::BAD_REQUEST, cause);
        let (rows, ids, mask): (usize, Vec<i64>, Vec<i64>) = match request {
            Request::Texts(texts) if texts.len() > MAX_TEXTS => Err(bad(format!("send at most {MAX_TEXTS} texts")))?,
            Request::Texts(texts) => {
                let rows = self.tokenizer.encode_batch(texts, true).map_err(|error| bad(error.to_string()))?;
                let ids = rows.iter().flat_map(|row| row.get_ids()).map(|id| i64::from(*id));
                let mask = rows.iter().flat_map(|row| row.get_attention_mask()).map(|bit| i64::from(*bit));
                (rows.len(), ids.collect(), mask.collect())
            }
            Request::Ids(rows) if rows.iter().any(|row| row.len() != rows[0].len()) => {
                Err(bad("send rows of equal length".into()))?
            }
            Request::Ids(rows) => (rows.len(), rows.concat(), vec![1; rows.iter().map(Vec::len).sum()]),
        };
        // The library checks the sizes and the IDs, and a wrong one fails only this request.
        let sizes = [rows as i64, (ids.len() / rows.max(1)) as i64];
        let values = self.model.embed(&ids, &mask, sizes).map_err(|error| match error.kind() {
            TL_ERROR_VALUE | TL_ERROR_INDEX => bad(error.message()),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, error.message()),
        })?;
        Ok(Response { embeddings: values.chunks(values.len() / rows).map(<[f32]>::to_vec).collect() })
    }
}

async fn embed(State(service): State<Arc<Service>>, Json(request): Json<Request>) -> Result<Json<Response>, Refusal> {
    let outcome = tokio::task::spawn_blocking(move || service.embed(request)).await;
    outcome.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?.map(Json)
}

async fn serve(folder: &Path, address: &str) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // Each core answers a request of its own, which serves more of them than sharing the cores for each.
    // SAFETY: the call takes no pointers.
    unsafe { torch::check(torch::tl_set_threads(1)) }?;
    let runners = std::thread::available_parallelism()?.get().try_into()?;
    let model = Model::load(&CString::new(folder.join("model.pt2").into_os_string().into_encoded_bytes())?, runners)?;
    let path = folder.join("tokenizer.json");
    let tokenizer = Tokenizer::from_file(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;

    let listener = tokio::net::TcpListener::bind(address).await.map_err(|error| format!("{address}: {error}"))?;
    println!("listening on {}", listener.local_addr()?);
    let routes = Router::new().route("/embed", routing::post(embed));
    Ok(axum::serve(listener, routes.with_state(Arc::new(Service { model, tokenizer }))).await?)
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, address] = &arguments[..] else {
        eprintln!("usage: embedding-service FOLDER ADDRESS");
        return ExitCode::from(2);
    };
    if let Err(error) = serve(folder.as_ref(), &address.to_string_lossy()).await {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
