//! What the proxy shows when there is no server to show.

use http_body_util::Full;
use hyper::{Response, StatusCode, body::Bytes, header};

const STYLE: &str = ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:52rem;margin:15vh auto;padding:0 1rem}\
    h1{font-size:1.3rem}pre{font-size:13px;padding:1rem;background:#8882;white-space:pre-wrap;overflow-wrap:anywhere}pre:empty{display:none}";

#[derive(Default)]
pub struct Page {
    pub title: String,
    pub advice: String,
    pub log: String,
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

impl Page {
    /// Where a server may yet come, it reloads until one has.
    pub(crate) fn respond(&self, status: StatusCode) -> Response<Full<Bytes>> {
        let [title, advice, log] = [&self.title, &self.advice, &self.log].map(|text| escaped(text));
        let reload =
            if status.is_server_error() { "<meta http-equiv=refresh content=1>" } else { "" };
        let mut response = Response::new(Full::from(format!(
            "<!doctype html>\n<html lang=en><meta name=viewport content='width=device-width'>{reload}\
             <title>{title}</title><style>{STYLE}</style>\n<h1>{title}</h1>\n<p>{advice}</p>\n<pre>{log}</pre>\n"
        )));
        *response.status_mut() = status;
        for (name, value) in [
            (header::CONTENT_TYPE, "text/html; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"),
        ] {
            response.headers_mut().insert(name, header::HeaderValue::from_static(value));
        }
        response
    }
}
