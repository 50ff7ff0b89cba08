//! The physical limit: canned replies, with no parsing. Its argument is the number of chunks in a turn.

use std::{
    fs::File,
    io::{Read, Write},
    os::fd::AsFd,
};

const CHUNK: &str = r#"{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":" 12345"}}}}
"#;
const RESULT: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"stopReason\":\"end_turn\"}}\n";

fn main() -> std::io::Result<()> {
    let chunks: usize = std::env::args().nth(2).map_or(1, |count| count.parse().unwrap());
    let mut input = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    let (batch, tail) = (CHUNK.repeat(chunks.min(350)), CHUNK.repeat(chunks % 350) + RESULT);
    let (mut buffer, mut requests) = ([0; 4096], 0);
    while input.read(&mut buffer)? > 0 {
        requests += 1;
        if requests <= 2 {
            output.write_all(RESULT.as_bytes())?;
            continue;
        }
        (0..chunks / 350).try_for_each(|_| output.write_all(batch.as_bytes()))?;
        output.write_all(tail.as_bytes())?;
    }
    Ok(())
}
