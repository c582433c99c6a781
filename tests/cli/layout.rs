//! What may import what, in src/. docs/architecture.md gives the reasons.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The names of the modules on the way to a file or an item, from the crate's root.
type Route = Vec<String>;

#[derive(Default)]
struct Source {
    /// Without comments and unit tests.
    code: String,
    /// What it names in its code or its own `use` lines.
    uses: Vec<Route>,
    /// What its `pub use` lines pass on.
    exports: Vec<Route>,
}

fn read_tree(path: &Path, route: Route, sources: &mut BTreeMap<Route, Source>) {
    for entry in std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_str().unwrap();
        let is_test = name.ends_with("tests") || name == "testing";
        let own = [
            &route[..],
            &Vec::from_iter((name != "mod" && name != "lib").then(|| name.to_owned())),
        ]
        .concat();
        if entry.is_dir() {
            read_tree(&entry, own, sources);
        } else if entry.extension().is_some_and(|extension| extension == "rs") && !is_test {
            let source = parse(&std::fs::read_to_string(&entry).unwrap(), &own);
            sources.insert(own, source);
        }
    }
}

fn parse(text: &str, own: &Route) -> Source {
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code: String = lines
        .filter(|line| !line.trim_start().starts_with("//"))
        // Such a line only passes a macro on.
        .filter(|line| !line.starts_with("pub(crate) use "))
        .map(|line| format!("{line}\n"))
        .collect();
    let (mut source, mut rest) = (Source::default(), String::new());
    for statement in code.split_inclusive(';') {
        let last_line = |at: usize| statement[..at].rsplit('\n').next().unwrap().trim();
        match statement.rfind("use ").filter(|&at| ["", "pub"].contains(&last_line(at))) {
            Some(at) => {
                let list = statement[at + 4..].trim_end_matches(';');
                let (stem, names) = list.split_once('{').unwrap_or(("", list));
                let routes = names.split([',', '}']).map(str::trim).filter(|name| !name.is_empty());
                let routes = routes.map(|name| absolute(&format!("{stem}{name}"), own));
                if last_line(at) == "pub" {
                    source.exports.extend(routes)
                } else {
                    source.uses.extend(routes)
                }
                rest += &statement[..at];
            }
            None => rest += statement,
        }
    }
    let words: Vec<_> =
        rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').collect();
    source
        .uses
        .extend(words.iter().filter(|word| word.contains("::")).map(|word| absolute(word, own)));
    let is_named = |route: &&Route| {
        words.iter().any(|word| word.split(':').next() == route.last().map(String::as_str))
    };
    source.uses.extend(Vec::from_iter(source.exports.iter().filter(is_named).cloned()));
    Source { code, ..source }
}

fn absolute(path: &str, own: &Route) -> Route {
    let mut route = own.clone();
    for part in path.split("::") {
        match part {
            "crate" => route.clear(),
            "super" => drop(route.pop()),
            "self" => {}
            name => route.push(name.into()),
        }
    }
    route
}

fn sources() -> BTreeMap<Route, Source> {
    let mut sources = BTreeMap::new();
    read_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Route::new(), &mut sources);
    sources
}

/// The file that defines an item, behind any `pub use`.
fn home(route: &[String], sources: &BTreeMap<Route, Source>) -> Route {
    let depth = (0..=route.len()).rfind(|&depth| sources.contains_key(&route[..depth])).unwrap();
    let passed_on =
        sources[&route[..depth]].exports.iter().find(|export| export.last() == route.get(depth));
    passed_on.map_or(route[..depth].to_vec(), |export| home(export, sources))
}

/// Each file, with each other file that it imports.
fn imports() -> BTreeSet<(Route, Route)> {
    let sources = sources();
    let all = sources.iter().flat_map(|(file, source)| {
        source.uses.iter().map(|route| (file.clone(), home(route, &sources)))
    });
    all.filter(|(from, to)| from != to && !from.is_empty() && from[0] != "main").collect()
}

fn refuse(what: &str, is_wrong: impl Fn(&Route, &Route) -> bool) {
    let imports = imports();
    assert!(imports.len() > 1000, "only {} imports were found", imports.len());
    let wrong = imports.iter().filter(|(from, to)| is_wrong(from, to));
    let wrong: Vec<_> =
        wrong.map(|(from, to)| format!("{} imports {}", from.join("/"), to.join("/"))).collect();
    assert!(wrong.is_empty(), "{what}:\n{}", wrong.join("\n"));
}

#[test]
fn the_engine_the_methods_and_the_runner_meet_only_in_the_job_kinds() {
    refuse("a part imports one that it must not know", |from, to| {
        let may_import: &[&str] = match &*from[0] {
            "common" => &[],
            "migration" => &[],
            "engine" | "methods" => &["common"],
            "runner" => &["common", "migration"],
            "reports" if from.get(1).is_some_and(|name| name == "pages") => &["common", "methods"],
            "reports" => &["common", "engine", "methods", "runner"],
            "kinds" => &["common", "engine", "methods", "runner", "reports"],
            "serve" => &["common", "engine", "runner", "reports", "kinds"],
            "cli" => &["common", "engine", "runner", "reports", "kinds", "serve"],
            other => panic!("src/{other} is not a part that docs/architecture.md lists"),
        };
        from[0] != to[0] && !may_import.contains(&&*to[0])
    });
}

#[test]
fn the_engines_layers_look_only_downwards() {
    const LAYERS: [&str; 11] = [
        "memory", "gpu", "lanes", "games", "patterns", "model", "sgf", "search", "mining", "play",
        "gtp",
    ];
    let layer =
        |file: &Route| LAYERS.iter().position(|layer| file[0] == "engine" && file[1] == *layer);
    refuse("a layer imports a higher one", |from, to| {
        layer(from).is_some() && layer(to) > layer(from)
    });
}

#[test]
fn no_two_files_import_each_other() {
    let imports = imports();
    refuse("two files import each other", |from, to| imports.contains(&(to.clone(), from.clone())));
}

#[test]
fn no_file_of_the_games_is_in_a_ring() {
    let imports = imports();
    let leads_to = |start: &Route, end: &Route| {
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some(file) = open.pop() {
            let next = imports.iter().filter(|(from, _)| from == file).map(|(_, to)| to);
            open.extend(next.filter(|to| seen.insert(to)));
        }
        seen.contains(end)
    };
    refuse("these imports make a ring", |from, to| {
        from.starts_with(&["engine".into(), "games".into()]) && leads_to(to, from)
    });
}

#[test]
fn only_the_registry_imports_a_job_kind() {
    refuse("a job kind is imported", |from, to| {
        let is_a_kind = to[0] == "kinds" && !["shared", "registry"].contains(&&*to[1]);
        is_a_kind && from[..] != ["kinds", "registry"] && from.get(..2) != to.get(..2)
    });
}

#[test]
fn shared_files_do_not_name_a_game() {
    const GAMES: [&str; 4] = ["NoGo", "Go", "Hex", "Connect4"];
    // The default game, the player that knows only Connect Four, and the subjects of `solve`.
    const EXCEPTIONS: [&str; 3] =
        ["kinds/shared/game_table", "engine/search/minimax/limited", "cli/solve"];
    for (file, source) in sources() {
        let names_one = GAMES.iter().any(|game| source.code.contains(&format!("GameName::{game}")));
        assert!(
            !names_one || EXCEPTIONS.contains(&&*file.join("/")),
            "{} names a game",
            file.join("/")
        );
    }
    refuse("a game's folder is imported", |from, to| {
        let is_a_game = to.len() > 2
            && to[1] == "games"
            && GAMES.iter().any(|game| game.to_lowercase() == to[2]);
        is_a_game && from[..] != ["engine", "games", "registry"] && from.get(..3) != to.get(..3)
    });
}

#[test]
fn tests_start_processes_only_through_a_desk_which_limits_their_time() {
    fn check(path: &Path) {
        if path.is_dir() {
            path.read_dir().unwrap().for_each(|entry| check(&entry.unwrap().path()));
        } else if path.file_stem().is_some_and(|name| name != "support" && name != "child") {
            let starts =
                std::fs::read_to_string(path).unwrap().contains(concat!("Command:", ":new"));
            assert!(!starts, "{} starts a process; use Desk::spawn or Desk::feed", path.display());
        }
    }
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli"));
}
