// The list of runs, and a run's state and report.

// A sweep's fields, from those of its runs.
function withTotals(run) {
  if (!run.runs) return run;
  const having = (state) => run.runs.filter((own) => own.state === state).length;
  const states = ["running", "damaged", "reading", "killed", "stopped"];
  const state = states.find(having) ?? (having("finished") === run.planned ? "finished" : "waiting");
  const hours = run.runs.reduce((sum, own) => sum + (own.core_hours ?? 0), 0);
  const warned = run.runs.filter((own) => own.warnings?.length).length;
  const warnings = warned ? [`${warned} of its runs have warnings`] : [];
  const progress = having("running") ? `${having("running")} running` : "";
  return { ...run, kind: "sweep", state, count: having("finished"), most: run.planned, unit: "runs", core_hours: hours, warnings, progress };
}

function facts(run) {
  const isRunning = run.state === "running";
  const rate = run.rate >= 1 ? `${rough(run.rate)} a second` : run.rate && `${rough(60 * run.rate)} a minute`;
  const facts = [
    run.kind,
    run.unit && `${count(run.count)}${run.most && run.state !== "finished" ? ` of ${count(run.most)}` : ""} ${run.unit}`,
    isRunning && rate,
    isRunning && run.seconds_left != null && `at most about ${duration(run.seconds_left)} left`,
    run.jobs && `${run.jobs} ${run.jobs === 1 ? "job" : "jobs"}`,
    run.core_hours && `${rough(run.core_hours)} core-hours`,
    run.progress,
  ];
  return facts.filter(Boolean).join(" · ");
}

function card(fields, title) {
  const run = withTotals(fields);
  const isOpen = run.most && run.state !== "finished";
  return element(
    "div",
    { class: "card" },
    element("div", { class: "line" }, title, element("span", { class: `state ${run.state}` }, run.state)),
    isOpen ? element("progress", { value: run.count, max: run.most, "aria-label": "Progress" }) : null,
    element("div", { class: "facts" }, facts(run)),
    run.error && warning(`This run cannot be read: ${run.error}`),
    isOpen && run.stop_requested ? warning("No job may work on it until `gridrace stop --undo`.") : null,
    (run.warnings ?? []).map((text) => warning(`Warning: ${text}.`)),
  );
}

const linkedCard = (run, skipped = 0) => card(run, link({ run: run.name }, run.name.slice(skipped)));
const isReading = (run) => withTotals(run).state === "reading";

// Only what has changed is drawn again, so that a click or a selection is not lost.
function showCards(node, runs, draw) {
  runs.forEach((run, place) => {
    const [old, content] = [node.children[place], JSON.stringify(run)];
    if (old?.content === content) return;
    const fresh = Object.assign(draw(run), { content });
    old ? old.replaceWith(fresh) : node.append(fresh);
  });
  while (node.children.length > runs.length) node.lastChild.remove();
}

function listView(main) {
  const [note, cards] = [element("div"), element("div")];
  show(main, element("h1", {}, "Runs"), note, cards);
  keepFresh(note, async () => {
    const { folders, runs } = await ask("/runs");
    const none = `There are no runs in ${folders.join(", ")}. One will show here as soon as it begins.`;
    show(note, runs.length ? null : element("p", {}, none));
    const rank = (run) => (withTotals(run).state === "running" ? 0 : 1);
    showCards(cards, runs.sort((a, b) => rank(a) - rank(b)), linkedCard);
    return runs.some(isReading);
  });
}

// The state of the run, and a list of its jobs or its runs. It resolves once it is known whether this is a sweep.
function runHeader(head, below) {
  const [summary, list] = [element("summary"), element("div")];
  const details = below.appendChild(element("details", { hidden: true }, summary, list));
  return new Promise((resolve) =>
    keepFresh(head, async () => {
      const run = await ask("/run", { run: query.run });
      showCards(head, [run], () => card(run, element("h1", {}, run.name)));
      if (run.runs) {
        show(summary, `Its runs (${run.runs.length})`);
        showCards(list, run.runs, (own) => linkedCard(own, run.name.length + 1));
      } else if (run.jobs) {
        show(summary, `Jobs (${run.jobs})`);
        const row = (job) => [job.name, count(job.cores), duration(job.seconds), count(job.games), rough(job.games_per_second)];
        show(list, table(["Job", "Cores", "Time", capital(run.unit), "A second"], run.connected.map(row)));
      } else if (run.state === "running") {
        show(summary, `Ranks (${run.ranks.length})`);
        const row = (rank) => [count(rank.rank), rank.host, count(rank.threads), rough(rank.games_per_second)];
        show(list, table(["Rank", "Host", "Threads", `${capital(run.unit)} a second`], run.ranks.map(row)));
      }
      details.hidden = !(run.runs || run.state === "running");
      resolve(run);
      return isReading(run);
    }),
  );
}

function reportView(main) {
  const [note, body] = [element("div", { class: "facts" }), element("div", { class: "report" })];
  let version;
  show(main, note, body);
  keepFresh(note, async () => {
    const report = await ask("/report", { run: query.run, version }, waiting(note, "Reading the run's log"));
    if (report.html != null) {
      const wereOpen = [...body.querySelectorAll("details")].map((details) => details.open);
      body.innerHTML = report.html;
      body.querySelectorAll("details").forEach((details, place) => (details.open = wereOpen[place] ?? details.open));
      for (const file of body.querySelectorAll("a[href^='figures/']")) {
        const name = file.getAttribute("href");
        fill(file, { href: address("/file", { run: query.run, file: name }), download: name.slice("figures/".length) }, []);
      }
    }
    version = report.version;
    const isLive = document.querySelector(".state.running");
    show(note, isLive && `This report is from ${duration(report.age)} ago, and refreshes by itself.`);
  });
}
