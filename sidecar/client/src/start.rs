//! Gets a connection: to the sidecar that is running, or to a new one.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant, UNIX_EPOCH},
};

use serde_json::json;

use workbay_protocol::{
    Caller, Error, ErrorKind, IoContext, PROTOCOL, Result,
    methods::{Greeting, SidecarStop},
};

use crate::{Client, Events, Home};

/// Long enough for a sidecar that is stopping its runs to make way.
const DEADLINE: Duration = Duration::from_secs(30);

/// How the sidecar in `program`, which is of this client's version, introduces itself.
pub fn greeting_of(program: &Path) -> Greeting {
    let modified = program.metadata().and_then(|metadata| metadata.modified()).ok();
    let built = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let version = env!("CARGO_PKG_VERSION").to_owned();
    Greeting { protocol: PROTOCOL, version, built: built.as_secs() }
}

fn age(greeting: &Greeting) -> (Vec<u32>, u64) {
    (greeting.version.split('.').flat_map(str::parse).collect(), greeting.built)
}

/// Starts `program` as the sidecar if there is none, or if there is an older one with nothing to do.
pub async fn connect(home: &Home, program: &Path) -> Result<(Client, Events)> {
    connect_as(home, program, caller()).await
}

pub async fn connect_as(home: &Home, program: &Path, caller: Caller) -> Result<(Client, Events)> {
    let (ours, began) = (greeting_of(program), Instant::now());
    let mut pause = Duration::ZERO;
    while began.elapsed() < DEADLINE {
        let Some((client, mut events, theirs)) = handshake(home, caller).await? else {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            pause = (pause * 2).clamp(Duration::from_millis(5), Duration::from_millis(200));
            start(home, program).await?;
            continue;
        };
        if age(&theirs) < age(&ours)
            && client.call(SidecarStop { only_if_idle: true }).await != Ok(false)
        {
            while events.recv().await.is_some() {}
        } else if theirs.protocol == ours.protocol {
            return Ok((client, events));
        } else {
            let (theirs, ours) = (theirs.version, ours.version);
            let message = format!("Workbay {ours} cannot work with the running sidecar, {theirs}.");
            let hint = "Its runs go on. When they can be stopped, run `workbay sidecar stop`.";
            return Err(Error::new(ErrorKind::Version, message, hint));
        }
    }
    let hint = format!("See its log in {}.", home.logs().display());
    Err(Error::new(ErrorKind::Sidecar, "The sidecar did not start.", hint))
}

pub async fn connect_if_running(home: &Home) -> Result<Option<(Client, Events)>> {
    Ok(handshake(home, caller()).await?.map(|(client, events, _)| (client, events)))
}

/// To a sidecar whose socket is forwarded to `socket`.
pub async fn connect_at(socket: &Path, caller: Caller) -> Result<(Client, Events)> {
    let stream = workbay_system::socket::connect_at(socket).await.context("reach", socket)?;
    let (client, events) = Client::over(stream);
    client.call_by_name("initialize", hello(caller)).await.map(|_| (client, events))
}

fn hello(caller: Caller) -> serde_json::Value {
    json!({ "capabilities": {}, "initializationOptions": caller })
}

/// Who this process is, going by its environment.
pub fn caller() -> Caller {
    let agent = std::env::var_os("WORKBAY_AGENT").is_some_and(|value| !value.is_empty());
    Caller { agent, pid: None }
}

/// Stops every run and then the sidecar, of whatever version. Says whether there was one.
pub async fn stop(home: &Home) -> Result<bool> {
    let Some((client, mut events)) = connect_if_running(home).await? else { return Ok(false) };
    // It may be gone before it has answered.
    _ = client.call(SidecarStop { only_if_idle: false }).await;
    while events.recv().await.is_some() {}
    Ok(true)
}

async fn handshake(home: &Home, caller: Caller) -> Result<Option<(Client, Events, Greeting)>> {
    let Some(stream) = home.connect().await? else { return Ok(None) };
    let (client, events) = Client::over(stream);

    let answer =
        tokio::time::timeout(DEADLINE, client.call_by_name("initialize", hello(caller))).await;
    let answer = answer.map_err(|_| {
        let hint = format!("End the process whose id is in {}.", home.lock().display());
        Error::new(ErrorKind::Sidecar, "The sidecar does not answer.", hint)
    })?;
    // One that hangs up here was on its way out.
    let greeting = answer.ok().and_then(|mut answer| {
        serde_json::from_value(answer["capabilities"]["experimental"].take()).ok()
    });
    Ok(greeting.map(|greeting| (client, events, greeting)))
}

/// The sidecar prints an empty line when it is ready, nothing if it has lost the lock, or why it failed.
async fn start(home: &Home, program: &Path) -> Result<()> {
    let mut command = Command::new(program);
    command.args(["sidecar", "serve"]).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    if home.is_chosen {
        command.env("WORKBAY_HOME", &home.dir);
    }
    let mut child = workbay_system::daemon::spawn(&mut command).context("start", program)?;
    let (tell, told) = tokio::sync::oneshot::channel();
    // An editor outlives the sidecar, and would be left with a zombie.
    std::thread::spawn(move || {
        let mut said = String::new();
        _ = child.stdout.take().map(|output| BufReader::new(output).read_line(&mut said));
        _ = tell.send(said);
        _ = child.wait();
    });
    serde_json::from_str::<Error>(&told.await.unwrap_or_default()).map_or(Ok(()), Err)
}
