use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{Builder, Rotation};
use workbay_client::Home;

const DAYS_KEPT: usize = 7;

/// `WORKBAY_LOG` sets the level. The sidecar runs without a log if it cannot have one.
pub fn start(home: &Home) {
    let level = std::env::var("WORKBAY_LOG").ok().and_then(|level| level.parse().ok());
    let files = Builder::new().rotation(Rotation::DAILY).max_log_files(DAYS_KEPT);

    if let Ok(writer) = files.filename_prefix("sidecar").filename_suffix("log").build(home.logs()) {
        let level = level.unwrap_or(LevelFilter::INFO);
        tracing_subscriber::fmt().with_writer(writer).with_max_level(level).init();
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "panic")));
}
