//! `embedding-service FOLDER ADDRESS` answers `POST /embed` with the model that export_model.py wrote to the folder.

#![forbid(unsafe_code)]

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router, routing};
use embedding_service::{Embedder, is_refusal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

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

async fn embed(State(model): State<Arc<Embedder>>, Json(request): Json<Request>) -> Result<Json<Response>, Refusal> {
    let work = tokio::task::spawn_blocking(move || match request {
        Request::Texts(texts) => model.embed_texts(texts),
        Request::Ids(rows) => model.embed_ids(&rows),
    });
    match work.await {
        Ok(Ok(embeddings)) => Ok(Json(Response { embeddings })),
        Ok(Err(error)) if is_refusal(&error) => Err((StatusCode::BAD_REQUEST, error.to_string())),
        Ok(Err(error)) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
        Err(panic) => Err((StatusCode::INTERNAL_SERVER_ERROR, panic.to_string())),
    }
}

async fn serve(folder: &Path, address: &str) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // Each core answers a request of its own, which serves more of them than sharing the cores for each.
    tch::set_num_threads(1);
    let model = Embedder::load(folder, std::thread::available_parallelism()?.get())?;

    let listener = tokio::net::TcpListener::bind(address).await.map_err(|error| format!("{address}: {error}"))?;
    println!("listening on {}", listener.local_addr()?);
    let routes = Router::new().route("/embed", routing::post(embed));
    Ok(axum::serve(listener, routes.with_state(Arc::new(model))).await?)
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
