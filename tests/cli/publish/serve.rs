//! `publish --serve`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use super::with_fixture;

#[test]
fn the_preview_serves_the_site_and_its_controls_files_to_loopback_and_nothing_else() {
    let workspace = with_fixture("rules-4.muto");
    for (name, text) in [
        ("my run.txt", "left 2"),
        ("notes.txt", "private"),
        (".env", "none"),
        (".git/config", "none"),
        ("data/0123456789abcdef.png", "mine"),
    ] {
        workspace.write(&format!("site/{name}"), text);
    }
    workspace.write("outside.txt", "none");
    let mut command = workspace.command("publish game.muto -o site --force --serve");
    let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address =
        lines.find_map(|line| Some(line.split_once("http://")?.1.split('/').next()?.to_owned()));
    let get = |(path, host, _): (&str, &str, u16)| {
        let mut stream = std::net::TcpStream::connect(address.as_ref()?).ok()?;
        let mut answer = String::new();
        write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").ok()?;
        stream.read_to_string(&mut answer).ok().map(|_| answer)
    };
    let cases = [
        ("/?controls=a", "127.0.0.1:80", 200),
        ("/my%20run.txt", "localhost", 200),
        ("/index.html", "[::1]:8080", 200),
        ("/", "other.example", 403),
        ("/", "localhost.other.example:80", 403),
        ("/notes.txt", "localhost", 404),
        ("/.env", "localhost", 404),
        ("/%2egit/config", "localhost", 404),
        ("/data/0123456789abcdef.png", "localhost", 404),
        ("/../outside.txt", "localhost", 404),
        ("/..%2foutside.txt", "localhost", 404),
    ];
    let answers = cases.map(get);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(address.unwrap().starts_with("127.0.0.1:"));
    assert!(answers[0].as_ref().unwrap().ends_with(&workspace.read("site/index.html")));
    for ((path, host, code), answer) in cases.into_iter().zip(answers) {
        assert_eq!(answer.unwrap().split(' ').nth(1), Some(&*code.to_string()), "{path} at {host}");
    }
}
