// Chooses the view that the address names.

async function start() {
  const [head, below, main] = [element("div"), element("div"), element("div")];
  const tab = (fields, label, isCurrent) => fill(link(fields, label), { "aria-current": isCurrent && "page" }, []);
  const isPlay = query.tab === "play";
  const top = element("header", {}, element("b", {}, "gridrace"), tab({}, "Runs", !query.run && !isPlay), tab({ tab: "play" }, "Play", !query.run && isPlay));
  show(document.body, top, offline, element("main", {}, head, below, main));
  document.title = `${query.run ?? (isPlay ? "Play" : "Runs")} · gridrace`;
  try {
    if (!query.run) return await (isPlay ? playView : listView)(main);
    const run = await runHeader(head, below);
    const current = { game: "games" }[query.tab] ?? query.tab ?? "report";
    const tabs = ["report", "games", "play"].map((name) => tab({ run: run.name, tab: name }, capital(name), name === current));
    if (!run.runs && run.unit !== "evaluations") below.append(element("div", { class: "tabs" }, tabs));
    if (run.error) return;
    await ({ games: gamesView, game: gameView, play: playView }[query.tab] ?? reportView)(main);
  } catch (error) {
    show(main, warning(error.message));
  }
}

start();
