//! Write boundaries reach the client as its read boundaries.

use std::io::{Read, Write};

use crate::spawned::{AGENT, Channel, Spawned, conversation};

#[test]
#[cfg(target_os = "linux")]
fn together_apart_and_split_are_the_reads_on_pipes_and_sockets() {
    let script = "
steps:
  - expect
  - repeat:
      times: 200
      steps:
        - say: alone
        - together: [say: '${pad.30000}', say: joined]
        - split: {inside: €, steps: [say: €]}
";
    for channel in [Channel::Pipe, Channel::Socket] {
        let folder = tempfile::tempdir().unwrap();
        let mut agent = Spawned::prompted(folder.path(), script, channel);
        for _ in 0..200 {
            assert_eq!([agent.read_text().lines().count(), agent.read_text().lines().count()], [1, 2], "{channel:?}");
            assert!(agent.read().ends_with(b"\"\xe2") && agent.read().starts_with(b"\x82\xac\""), "{channel:?}");
        }
    }
}

#[test]
fn a_client_that_writes_everything_before_it_reads_does_not_deadlock() {
    use std::process::{Command, Stdio};
    let mut child = Command::new(AGENT).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (text, mut output) = ("x".repeat(100_000), String::new());
    child.stdin.take().unwrap().write_all(conversation("/".as_ref(), &[text.as_str(); 20]).as_bytes()).unwrap();
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    assert_eq!((output.lines().count(), child.wait().unwrap().code()), (42, Some(0)));
}
