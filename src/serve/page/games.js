// Finding a run's games, and stepping through one.

function gamesView(main) {
  const [filters, list] = [element("div", { class: "controls" }), element("div")];
  show(main, filters, list);
  let latest;
  async function search(fields) {
    remember(fields);
    const own = (latest = ask("/games", query, waiting(list, "Reading the run's log")));
    const found = await own.catch((error) => void show(list, warning(error.message)));
    if (!found || own !== latest) return;
    if (!found.count) return show(list, element("p", {}, "This run has no games that count so far."));
    const results = [["", "Any"], ["black", "Black won"], ["white", "White won"], ["draw", "A draw"], ["forfeit", "A forfeit"], ["stored", "Any with stored moves"]];
    if (query.player) results.splice(1, 0, ["won", "This player won"], ["lost", "This player lost"]);
    const players = [["", "Any"], ...found.players.map((name) => [name, name])];
    const resultFor = (player) => (player || !["won", "lost"].includes(query.result) ? query.result : "");
    const from = element("input", { type: "number", min: 0, value: query.from ?? 0, onchange: () => search({ from: Math.max(0, Math.floor(from.value)) }) });
    show(
      filters,
      choice("Player", players, query.player ?? "", (player) => search({ player, from: 0, result: resultFor(player) })),
      choice("Result", results, query.result ?? "", (result) => search({ result, from: 0 })),
      element("label", {}, element("span", {}, "From game"), from),
    );
    const row = ({ game, era, series, number, black, white, winner, is_forfeit }) => [
      link({ run: query.run, tab: "game", era, series, number }, `Game ${game}`),
      capital(winner || "?") + (is_forfeit ? ", by forfeit" : ""),
      black,
      white,
    ];
    show(
      list,
      element("p", { class: "facts" }, `The run has ${count(found.count)} games.`),
      found.games.length ? table(["Game", "Winner", "Black", "White"], found.games.map(row)) : element("p", {}, "No game fits this search."),
      found.next != null && element("p", {}, button("Next games", () => (scrollTo(0, 0), search({ from: found.next })))),
    );
  }
  return search({});
}

async function gameView(main) {
  const { heading, ending, forfeit, file, moves, handicap } = await ask("/game", query, waiting(main, "Finding the moves, or playing the game again from its seed"));
  const save = element("a", { href: URL.createObjectURL(new Blob([file.text])), download: file.name }, handicap == null ? "Save its moves" : "Save its SGF");
  const about = [
    element("h2", {}, `Game ${heading.game}`),
    element("p", {}, `● ${heading.black}`, element("br"), `○ ${heading.white}`),
    element("p", { class: "result" }, resultText(ending ?? "?")),
    forfeit && warning(`${forfeit}.`),
  ];
  if (handicap == null) {
    const why = "Only an outside program knows the board of this game, and the server starts none.";
    return show(main, about, element("p", {}, why), element("p", {}, save), element("pre", {}, file.text));
  }

  const [board, place, takeOver] = [element("div", { class: "board" }), element("p", { role: "status" }), link({}, "Take over from here")];
  const slider = element("input", { type: "range", min: handicap, max: moves.length, "aria-label": "Move", oninput: () => go(Number(slider.value)) });
  let ply;
  async function go(wanted) {
    const own = (ply = Math.min(Math.max(wanted, handicap), moves.length));
    const played = moves.slice(0, own).join(" ");
    slider.value = own;
    const position = await ask("/position", { run: query.run, moves: played });
    if (own !== ply) return;
    drawBoard(board, position);
    show(place, `Move ${own - handicap} of ${moves.length - handicap}`, own > handicap && `: ${moves[own - 1].replace(/^.:/, "")}`);
    takeOver.href = address("/", { run: query.run, tab: "play", moves: played, you: position.to_move });
  }
  const steps = [
    ["Home", "First move", "|◀", () => go(0)],
    ["ArrowLeft", "Back", "◀", () => go(ply - 1)],
    ["ArrowRight", "Forward", "▶", () => go(ply + 1)],
    ["End", "Last move", "▶|", () => go(moves.length)],
  ];
  onkeydown = (event) => {
    const step = steps.find(([key]) => key === event.key && !event.altKey && !event.metaKey && !event.ctrlKey);
    if (step) event.preventDefault(), step[3]();
  };
  const buttons = element("div", { class: "controls" }, steps.map(([, label, sign, act]) => button(sign, act, { "aria-label": label })), slider);
  const help = element("p", { class: "facts" }, "The arrow keys, Home and End also step through the game.");
  show(main, element("div", { class: "table" }, element("div", {}, board, buttons, place), element("div", {}, about, element("p", {}, takeOver), element("p", {}, save), help)));
  return go(moves.length);
}
