use std::{net::SocketAddr, time::Duration};

use http_body_util::Empty;
use hyper::{Request, body::Bytes, header::HOST};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};

/// A dev server may compile the page first.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether a GET of `path` gives a success or a redirect.
pub async fn is_healthy(server: SocketAddr, path: &str) -> bool {
    let request = Request::get(format!("http://{server}{path}"))
        .header(HOST, format!("localhost:{}", server.port()));
    let Ok(request) = request.body(Empty::<Bytes>::new()) else { return false };
    let client = Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build_http();
    let answer = tokio::time::timeout(PATIENCE, client.request(request)).await;
    answer.is_ok_and(|answer| answer.is_ok_and(|it| it.status().as_u16() < 400))
}
