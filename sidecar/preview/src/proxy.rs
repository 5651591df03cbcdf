//! One port on loopback, and a server behind it for each `*.localhost` name.

use std::{
    convert::Infallible,
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use http_body_util::{Either, Full};
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode,
    body::{Bytes, Incoming},
    header::{CONNECTION, HOST, HeaderValue, LOCATION, UPGRADE},
    http::uri::Authority,
    server::conn::http1,
    service::service_fn,
    upgrade::OnUpgrade,
};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo, TokioTimer},
};

use crate::{Page, ports::LOOPBACKS};

/// Shorter than servers keep one, so that no request is sent on a connection as it closes.
const IDLE_CONNECTION: Duration = Duration::from_secs(1);

pub enum Destination {
    Server(SocketAddr),
    /// It is not listening just now.
    Away(Page),
    Unknown,
}

/// `name` is a host's, in lower case and without `.localhost`.
pub trait Routes: Send + Sync + 'static {
    fn find(&self, name: &str) -> Destination;
    fn did_not_answer(&self, name: &str) -> Page;
}

pub struct Proxy(Vec<TcpListener>);

type Answer = Response<Either<Incoming, Full<Bytes>>>;

impl Proxy {
    /// A browser may try either loopback address, so the port must be ours on both.
    pub fn bind(port: u16) -> io::Result<Self> {
        let bound = LOOPBACKS.map(|ip| TcpListener::bind((ip, port))).into_iter().enumerate();
        let matters = |(index, bound): &(usize, io::Result<_>)| {
            *index == 0 || !bound.as_ref().is_err_and(|it| it.kind() != io::ErrorKind::AddrInUse)
        };
        bound.filter(matters).map(|(_, bound)| bound).collect::<io::Result<_>>().map(Self)
    }

    /// For as long as the runtime lasts.
    pub fn serve(self, routes: impl Routes) -> io::Result<()> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let mut client = Client::builder(TokioExecutor::new());
        client
            .pool_idle_timeout(IDLE_CONNECTION)
            .pool_timer(TokioTimer::new())
            .http1_preserve_header_case(true);
        let forwarder =
            Arc::new(Forwarder { client: client.build(connector), routes: Box::new(routes) });
        for listener in self.0 {
            listener.set_nonblocking(true)?;
            tokio::spawn(
                Arc::clone(&forwarder).accept(tokio::net::TcpListener::from_std(listener)?),
            );
        }
        Ok(())
    }
}

struct Forwarder {
    client: Client<HttpConnector, Incoming>,
    routes: Box<dyn Routes>,
}

impl Forwarder {
    async fn accept(self: Arc<Self>, listener: tokio::net::TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let forwarder = Arc::clone(&self);
            let service = service_fn(move |request| Arc::clone(&forwarder).answer(request));
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new()).preserve_header_case(true);
            tokio::spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
        }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Answer, Infallible> {
        let show = |status, page: Page| Ok(page.respond(status).map(Either::Right));
        let refuse = |status, title: &str| {
            let advice = "`workbay open` gives the address of a run script.".to_owned();
            show(status, Page { title: title.to_owned(), advice, log: String::new() })
        };
        let host =
            request.headers().get(HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
        // Any other name is a web page's, which has had its DNS pointed at this machine.
        let name = host.as_ref().and_then(|it| {
            Some(it.host().to_ascii_lowercase().strip_suffix(".localhost")?.to_owned())
        });
        let Some((name, host)) = name.zip(host).filter(|_| request.method() != Method::CONNECT)
        else {
            return refuse(
                StatusCode::FORBIDDEN,
                "Workbay serves only names that end in .localhost",
            );
        };
        match self.routes.find(&name) {
            Destination::Unknown => refuse(StatusCode::NOT_FOUND, "No run script has this address"),
            Destination::Away(page) => show(StatusCode::SERVICE_UNAVAILABLE, page),
            Destination::Server(server) => match self.forward(request, &host, server).await {
                Some(response) => Ok(response.map(Either::Left)),
                None => show(StatusCode::BAD_GATEWAY, self.routes.did_not_answer(&name)),
            },
        }
    }

    /// The Host header stays, so that the server's own links and cookies fit.
    async fn forward(
        &self,
        mut request: Request<Incoming>,
        host: &Authority,
        server: SocketAddr,
    ) -> Option<Response<Incoming>> {
        let path = request.uri().path_and_query().map_or("/", |it| it.as_str());
        *request.uri_mut() = format!("http://{server}{path}").parse().ok()?;
        let browser = hyper::upgrade::on(&mut request);
        let headers = request.headers_mut();
        drop_connection_headers(headers);
        headers.insert("x-forwarded-host", host.as_str().try_into().ok()?);
        headers.insert("x-forwarded-proto", HeaderValue::from_static("http"));

        let mut response = self.client.request(request).await.ok()?;
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            tokio::spawn(join(browser, hyper::upgrade::on(&mut response)));
        }
        drop_connection_headers(response.headers_mut());
        if let Some(location) = response.headers_mut().get_mut(LOCATION)
            && let Some(path) = location.to_str().ok().and_then(|url| path_on(server.port(), url))
        {
            *location = format!("http://{host}{path}").try_into().ok()?;
        }
        Some(response)
    }
}

fn drop_connection_headers(headers: &mut HeaderMap) {
    if !headers.contains_key(UPGRADE) {
        headers.remove(CONNECTION);
        headers.remove("keep-alive");
    }
}

/// The rest of `url`, if it leads to `port` on this machine.
fn path_on(port: u16, url: &str) -> Option<&str> {
    let hosts = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
    let rest = hosts.iter().find_map(|host| url.strip_prefix(&format!("http://{host}:{port}")))?;
    (rest.is_empty() || rest.starts_with(['/', '?', '#'])).then_some(rest)
}

async fn join(browser: OnUpgrade, server: OnUpgrade) {
    if let Ok((browser, server)) = tokio::try_join!(browser, server) {
        _ = tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(server))
            .await;
    }
}
