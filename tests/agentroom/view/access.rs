//! Who gets an answer from the page's server.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::serve;
use crate::support::{Browser, Room, assert_has};

/// The host with its port, and the query with the token.
fn parts(url: &str) -> (&str, &str) {
    url.strip_prefix("http://").unwrap().split_once("/?").unwrap()
}

#[test]
fn a_browser_without_the_token_sees_nothing() {
    let room = Room::with(&[]);
    room.cli(&["say", "a secret"]);
    let ((_view, url), browser) = (serve(&room), Browser::start());
    let (host, _) = parts(&url);
    let wrong = "0".repeat(32);
    for path in [
        "/",
        "/events?after=0",
        "/story?save=1",
        "/commit?agent=a",
        "/undo?agent=a",
        &format!("/events?after=0&token={wrong}"),
        "/?token=",
    ] {
        assert_eq!(browser.open(&format!("http://{host}{path}")), "403", "{path}");
        assert_eq!(browser.see("body").split_once('.').unwrap().0, "The token is missing or wrong");
    }
    assert_eq!(browser.open(&url), "200");
    browser.see("text=a secret");
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let room = Room::with(&[]);
    let (_view, url) = serve(&room);
    let (host, token) = parts(&url);
    assert!(host.starts_with("127.0.0.1:"));
    let post = |headers: &str, query: &str| {
        let (mut stream, mut answer) = (TcpStream::connect(host).unwrap(), String::new());
        let id = "0".repeat(32);
        let order = json!({"id": id, "mount": id, "seen": 0, "kind": "say", "message": "hi"}).to_string();
        let body =
            format!("Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{order}", order.len());
        let request = format!("POST /actions?{query} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    };
    for (headers, query) in [
        (format!("Host: {host}"), ""),
        ("Host: rebound.test".into(), token),
        ("Host: localhost.rebound.test:80".into(), token),
        (format!("Host: {host}\r\nOrigin: http://other.test"), token),
        (format!("Host: {host}\r\nOrigin: http://127.0.0.1:1"), token),
        (format!("Host: {host}\r\nOrigin: null"), token),
    ] {
        assert_has(&post(&headers, query), "403 Forbidden");
    }
    assert!(room.events("message").is_empty());
    assert_has(&post(&format!("Host: {host}\r\nOrigin: http://{host}"), token), "200 OK");
    assert_eq!(room.logged("message", &["agent", "message"]), ["user hi"]);
    assert_has(&room.refusal(&["view", "--port", host.split_once(':').unwrap().1]), "Leave out --port");
}
