//! Lets another editor speak LSP to the sidecar through a program's input and output.

use std::path::Path;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use workbay_protocol::Result;

use crate::{
    Home,
    connection::{frame, read_frame},
    start::{caller, connect},
};

/// Returns when either side has hung up.
pub async fn relay(
    home: &Home,
    program: &Path,
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> Result<()> {
    let (starter, _events) = connect(home, program).await?;
    let stream = home.connect().await?.ok_or_else(crate::Client::lost)?;
    starter.close().await;
    let (mut from_sidecar, mut to_sidecar) = tokio::io::split(stream);
    let requests = async {
        let mut input = BufReader::new(input);
        let mut hello: Value = serde_json::from_slice(&read_frame(&mut input).await?)?;
        // Who is asking is for this process to say, as with every other client.
        if let Some(params) = hello.get_mut("params").and_then(Value::as_object_mut) {
            params.insert("initializationOptions".to_owned(), json!(caller()));
        }
        to_sidecar.write_all(frame(&hello).as_bytes()).await?;
        tokio::io::copy(&mut input, &mut to_sidecar).await
    };
    tokio::select! {
        _ = requests => {}
        _ = tokio::io::copy(&mut from_sidecar, &mut output) => {}
    }
    _ = output.flush().await;
    Ok(())
}
