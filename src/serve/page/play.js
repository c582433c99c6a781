// Playing against an agent. The address holds the whole game.

const GAMES = [["go", "Go"], ["nogo", "NoGo"], ["hex", "Hex"], ["connect4", "Connect Four"]];
const BUDGETS = [["", "Its own budget"], ["0.1", "0.1 seconds"], ["1", "1 second"], ["10", "10 seconds"]];
const OVERLAYS = [["", "Only the stones"], ["visits", "Visits"], ["score", "Values"], ["prior", "Priors"], ["patterns", "Patterns"]];

const percent = (share) => (share == null ? "" : `${(100 * share).toFixed(1)}%`);
const signed = (number) => (number > 0 ? `+${number}` : String(number).replace("-", "−"));

function marksOf({ lines, patterns }, overlay) {
  if (overlay === "patterns") {
    const sums = new Map();
    for (const { moves, weight } of patterns) moves.forEach((name) => sums.set(name, (sums.get(name) ?? 0) + weight));
    const most = Math.max(1, ...[...sums.values()].map(Math.abs));
    return [...sums].map(([name, sum]) => ({ name, strength: sum / most, label: signed(sum) }));
  }
  const weight = (line) => (overlay === "prior" ? line.prior : line.visits);
  const most = Math.max(1e-9, ...lines.map(weight));
  const short = (visits) => (visits >= 1e6 ? `${rough(visits / 1e6)}M` : visits >= 1000 ? `${rough(visits / 1000)}k` : visits);
  const label = (line) => (overlay === "visits" ? short(line.visits) : `${Math.round(100 * line[overlay])}%`);
  return lines.filter((line) => line[overlay] != null).map((line) => ({ name: line.move, strength: weight(line) / most, label: label(line) }));
}

// `mark` lays other marks over the board.
function analysisPanel({ lines, patterns, key }, overlay, mark) {
  if (overlay !== "patterns") {
    const row = (line) => [line.move, count(line.visits), percent(line.score), percent(line.prior), line.line.split(" ").slice(0, 6).join(" ")];
    const lacksPriors = overlay === "prior" && lines.every((line) => line.prior == null);
    const note = lacksPriors ? "This agent has no model, and so no priors." : "A value is the score that the side to move can expect.";
    return [element("p", { class: "facts" }, note), table(["Move", "Visits", "Value", "Prior", "Line"], lines.slice(0, 8).map(row))];
  }
  if (!patterns.length) return element("p", {}, "None of this agent's patterns matches a move here.");
  const picture = ({ svg, moves, weight }) =>
    button(markup(svg), () => mark(moves.map((name) => ({ name, strength: weight < 0 ? -1 : 1, label: signed(weight) }))), { class: "pattern" });
  return [
    element("p", { class: "facts" }, `Patterns that match: ${patterns.length}. The board has the sum of their weights. Choose one to see its own moves.`),
    element("div", { class: "boards" }, patterns.filter((own) => own.svg).map(picture)),
    element("p", { class: "facts" }, key),
  ];
}

async function playView(main) {
  const newSeed = () => Math.floor(1e9 * Math.random());
  if (!query.run) query.game ??= "go";
  const { rules, agents } = await ask("/agents", query, waiting(main, "Reading the run's log"));
  remember({ agent: agents.includes(query.agent) ? query.agent : agents[0], you: query.you ?? "black", seed: query.seed ?? newSeed() });
  const [board, status, actions, panel] = [{ class: "board" }, { class: "result", role: "status" }, { class: "controls" }, {}].map((own) => element("div", own));

  // Each change begins a new turn, and the answers to older ones are dropped.
  let turn = 0;
  let studied = {};
  async function update(fields) {
    remember(fields);
    const own = ++turn;
    board.querySelectorAll(".place").forEach((place) => place.remove());
    const askNow = async (path) => {
      const answer = await ask(path, query);
      return own === turn ? answer : new Promise(() => {});
    };
    try {
      await play(await askNow("/position"), askNow);
    } catch (error) {
      show(status, warning(error.message));
      show(actions, button("New game", () => update({ moves: "", seed: newSeed() })));
    }
  }

  async function play(position, askNow) {
    const { moves, to_move, result, handicap, pass } = position;
    const isYours = to_move === query.you && !result;
    const move = (word) => update({ moves: [...moves, word].join(" ") });
    const kept = moves.length - (to_move === query.you ? 2 : 1);
    const draw = (marks) => drawBoard(board, position, { marks, onMove: isYours && move });
    draw();
    show(panel);
    show(
      actions,
      button("Undo", () => update({ moves: moves.slice(0, kept).join(" ") }), { disabled: kept < handicap }),
      pass && button(pass === "pass" ? "Pass" : "Swap", () => move(pass), { disabled: !isYours }),
      button("New game", () => update({ moves: "", seed: newSeed() })),
    );
    const last = moves.length > handicap ? `${to_move === "black" ? "White" : "Black"} played ${moves.at(-1).replace(/^.:/, "")}. ` : "";
    if (result) return show(status, `The game is over. ${resultText(result)}.`);
    if (!isYours) {
      show(status, `${query.agent} is thinking…`);
      const reply = (await askNow("/move")).move;
      return reply === "resign" ? show(status, `The game is over. ${query.agent} resigns.`) : move(reply);
    }
    show(status, `${last}Your move.`);
    if (query.show) {
      show(panel, element("p", {}, element("progress"), " Searching"));
      const subject = JSON.stringify([moves, query.agent, query.seconds, query.seed]);
      if (studied.subject !== subject) studied = { subject, analysis: await askNow("/analysis") };
      const { analysis } = studied;
      draw(marksOf(analysis, query.show));
      show(panel, analysisPanel(analysis, query.show, draw));
    }
  }

  const settings = element(
    "div",
    { class: "controls" },
    !query.run && choice("Game", GAMES, query.game, (game) => location.assign(address("/", { tab: "play", game }))),
    choice("Agent", agents.map((name) => [name, name]), query.agent, (agent) => update({ agent })),
    choice("It thinks for", BUDGETS, query.seconds ?? "", (seconds) => update({ seconds })),
    choice("You play", [["black", "Black"], ["white", "White"]], query.you, (you) => update({ you })),
    choice("Show", OVERLAYS, query.show ?? "", (overlay) => update({ show: overlay })),
  );
  show(main, element("div", { class: "table" }, element("div", {}, board, status, actions), element("div", {}, element("h2", {}, rules), settings, panel)));
  return update({});
}
