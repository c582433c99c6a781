//! `gridrace serve`, over its socket. tests/page drives the page itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::*;

struct Server {
    _process: Child,
    host: String,
    token: String,
}

impl Server {
    fn start(desk: &Desk) -> Self {
        let (mut process, mut line) = (desk.spawn("gridrace serve runs --port 0"), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (host, token) =
            line.trim().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
        Self { _process: process, host: host.into(), token: token.into() }
    }

    /// The status and the body. `{token}` stands for the right one.
    fn send(&self, request: &str, headers: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        let request = format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.replace("{token}", &self.token).as_bytes()).unwrap();
        // A refusal may reset the connection after it.
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8_lossy(&reply);
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn get(&self, address: &str) -> (u16, String) {
        let mut reply = (202, String::new());
        wait_until(|| {
            reply = self
                .send(&format!("GET {address}&token={{token}}"), &format!("Host: {}", self.host));
            reply.0 != 202 && !reply.1.contains(r#""state":"reading""#)
        });
        reply
    }

    fn json(&self, address: &str) -> Value {
        let (status, body) = self.get(address);
        assert_eq!(status, 200, "{address}: {body}");
        body.parse().unwrap()
    }

    /// The first that a search finds.
    fn game(&self, run: &str, search: &str) -> (u16, String) {
        let game = &self.json(&format!("/games?run=runs/{run}&{search}"))["games"][0];
        let series = game["series"].as_str().unwrap();
        self.get(&format!(
            "/game?run=runs/{run}&era={}&series={series}&number={}",
            game["era"], game["number"]
        ))
    }
}

#[test]
fn a_request_needs_the_token_this_host_and_this_origin() {
    let desk = stored_runs();
    let server = Server::start(&desk);
    let own = format!("Host: {}", server.host);
    for path in ["/", "/runs", "/report", "/move", "/absent"] {
        let right = format!("GET {path}?token={{token}}");
        for (request, headers) in [
            (format!("GET {path}"), own.clone()),
            (format!("GET {path}?token="), own.clone()),
            (format!("GET {path}?token={}", "0".repeat(32)), own.clone()),
            (right.clone(), "Host: example.org".into()),
            (right.clone(), "Host: localhost.example.org".into()),
            (right.clone(), "Accept: */*".into()),
            (right.clone(), format!("{own}\r\nOrigin: http://example.org")),
            (right.clone(), format!("{own}\r\nOrigin: http://127.0.0.1:1")),
        ] {
            assert_eq!(server.send(&request, &headers).0, 403, "{request} {headers}");
        }
    }
    assert_eq!(server.send("POST /?token={token}", &own).0, 405);
    assert_eq!(
        server.send("GET /?token={token}", &format!("{own}\r\nLong: {}", "x".repeat(40_000))).0,
        431
    );
    // As through a tunnel from another port.
    assert_eq!(
        server.send("GET /?token={token}", "Host: localhost:9\r\nOrigin: http://localhost:9").0,
        200
    );
}

#[test]
fn nothing_outside_the_folders_is_served_whatever_names_it() {
    let desk = stored_runs();
    desk.write("secret.toml", "the SECRET is out");
    desk.copy_in(&desk.path("runs/match"), "outside");
    symlink("../outside", desk.path("runs/linked")).unwrap();
    std::fs::remove_file(desk.path("runs/tune/job.toml")).unwrap();
    symlink("../../secret.toml", desk.path("runs/tune/job.toml")).unwrap();
    desk.write(
        "runs/rbgp/job.toml",
        desk.read("runs/rbgp/job.toml").replace("inputs/agent.file.toml", "../../secret.toml"),
    );
    desk.write(
        "runs/sweep/sweep.json",
        r#"{"format":1,"runs":[{"name":"../../outside","values":{}}]}"#,
    );

    let server = Server::start(&desk);
    let list = server.get("/runs?").1;
    assert!(
        !list.contains("SECRET") && !list.contains("linked") && !list.contains("/outside"),
        "{list}"
    );
    assert_eq!(list.matches(r#""state":"damaged""#).count(), 3);
    let outside = desk.path("outside").display().to_string();
    let runs = [
        "outside",
        "runs/../outside",
        &outside,
        "runs/linked",
        "runs/tune",
        "runs/rbgp",
        "runs/sweep",
    ];
    let others = [
        "/../secret.toml?",
        "/runs/match/job.toml?",
        "/file?run=runs/match&file=../../secret.toml",
        "/file?run=runs/match&file=job.toml",
        "/move?game=go&agent=secret.toml",
    ];
    for address in
        runs.iter().map(|run| format!("/report?run={run}")).chain(others.map(String::from))
    {
        let (status, body) = server.get(&address);
        assert!(status == 404 && !body.contains("SECRET"), "{address}: {status} {body}");
    }
}

#[test]
fn an_engine_is_never_started_and_no_run_is_written_to() {
    let desk =
        Desk::new(format!("{SMALL_MATCH}[[players]]\nname = 'out'\ncommand = ['sh', 'noting']"));
    // It forfeits its first game, and resigns the others.
    desk.write("noting", format!("[ -e started ] && export MOVE=resign || export CRASH=1; touch started; exec sh {SCRIPTED}"));
    desk.succeed(
        "gridrace run job.toml --threads 1 --set match.games=2 --set match.schedule=gauntlet",
    );
    std::fs::remove_file(desk.path("started")).unwrap();
    desk.write("noting", "touch started # It has changed, which makes a run try it.");
    let files = || desk.succeed("ls -lR --full-time runs").stdout;
    let (before, server) = (files(), Server::start(&desk));

    assert_has(&server.get("/runs?").1, "finished");
    let forfeits = server.json("/games?run=runs/job&result=forfeit");
    assert_eq!(forfeits["games"].as_array().unwrap().len(), 1);
    assert_has(&server.game("job", "player=out&result=lost").1, r#""forfeit":"out "#);
    assert_eq!(
        server.json("/agents?run=runs/job")["agents"],
        serde_json::json!(["strong", "weak", "nogo9-patterns", "baseline"])
    );
    assert_eq!(server.get("/move?run=runs/job&agent=out").0, 404);
    assert!(!desk.path("started").exists() && files() == before);
}

#[test]
fn a_game_is_the_one_that_export_writes_or_the_page_is_told_why_it_is_lost() {
    let desk = stored_runs();
    desk.write("job.toml", SMALL_RACE);
    desk.succeed("gridrace run job.toml --set rbgp.max_games=600");
    desk.succeed("gridrace run job.toml --set rbgp.max_games=900");
    desk.succeed("gridrace export runs/job --out games --games 0,77,1200");
    let server = Server::start(&desk);
    for number in [0, 77, 1200] {
        let file =
            &server.game("job", &format!("from={number}")).1.parse::<Value>().unwrap()["file"];
        assert_eq!(file["text"], desk.read(&format!("games/game-{number:06}.sgf")));
    }
    let log = "runs/rbgp/events/0001.jsonl";
    desk.write(log, desk.read(log).replace(r#""signature":""#, r#""signature":"f"#));
    assert_has(&server.game("rbgp", "from=9").1, "a build that plays differently");

    let winners = rows(&desk, "games/games.csv");
    let found = server.json("/games?run=runs/job&result=white&from=100");
    let expected = winners.iter().skip(100).filter(|row| row["winner"] == "white");
    let numbers =
        found["games"].as_array().unwrap().iter().map(|game| &game["game"]).chain([&found["next"]]);
    assert!(numbers.map(Value::to_string).eq(expected.take(51).map(|row| row["game"].clone())));
}

#[test]
fn every_kind_has_the_figures_and_the_files_of_its_report() {
    let desk = stored_runs();
    let server = Server::start(&desk);
    for (kind, figure, _) in KINDS {
        desk.succeed(&format!("gridrace report runs/{kind}"));
        let html = &server.json(&format!("/report?run=runs/{kind}"))["html"];
        assert_has(&desk.read("report/index.html"), html.as_str().unwrap());
        let name = format!("figures/{figure}.csv");
        assert_eq!(
            server.get(&format!("/file?run=runs/{kind}&file={name}")).1,
            desk.read(&format!("report/{name}"))
        );
    }
}

#[test]
fn a_pattern_fires_on_the_moves_that_it_matches_and_a_position_is_checked() {
    let desk = stored_runs();
    desk.write("runs/screen/agent.toml", "[[patterns]]\nweight = 7\ndiagram = '???/?*O/???'");
    let server = Server::start(&desk);
    let analysis = server.json("/analysis?run=runs/screen&agent=agent.toml&moves=A1&seconds=0.01");
    assert_eq!(analysis["patterns"][0]["moves"], serde_json::json!(["B1", "A2"]));
    assert_has(&server.get("/position?game=go&moves=A1+A1").1, "move 2: A1 is illegal");
    assert_has(
        &server.get(&format!("/position?game=go&moves={}", "pass+".repeat(2001))).1,
        "2000 moves",
    );
}

#[test]
fn a_run_that_was_replaced_is_read_anew() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml");
    let server = Server::start(&desk);
    assert_eq!(server.json("/agents?run=runs/job")["rules"], "5x5 NoGo");
    std::fs::remove_dir_all(desk.path("runs/job")).unwrap();
    desk.succeed("gridrace run job.toml --set game.name=hex");
    assert_eq!(server.json("/agents?run=runs/job")["rules"], "5x5 Hex");
}
