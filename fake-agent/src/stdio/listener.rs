//! `${url}`: an address of the agent's own, which shows whether a client fetches what it is sent.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::Path,
    thread,
    time::Duration,
};

/// Listens for as long as the process lives, and returns the URL. Visits are logged in `folder`.
pub(super) fn start(name: &str, folder: &str) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}/{name}", listener.local_addr()?);
    let (name, log) = (format!("/{name}"), Path::new(folder).join("visits"));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A connection that fails is no visit.
            let _ = serve(&stream, &name, &log);
        }
    });
    Ok(url)
}

/// Only a request that has the random name counts: anything on the machine can connect to a port.
fn serve(mut stream: &TcpStream, name: &str, log: &Path) -> io::Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(1)))?;
    let mut request = String::new();
    BufReader::new(stream.take(8 << 10)).read_line(&mut request)?;
    if let Some(path) = request.split(' ').nth(1).and_then(|target| target.strip_prefix(name)) {
        File::options().create(true).append(true).open(log)?.write_all(format!("a request for {path}\n").as_bytes())?;
    }
    stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
}
