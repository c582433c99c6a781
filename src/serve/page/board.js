// A board, as the server draws it, with marks and places to click laid over it.

// Each mark has a point's `name`, a `strength` from 0 to 1, and perhaps a `label`.
function drawBoard(node, position, { onMove, marks = [] } = {}) {
  node.innerHTML = position.svg;
  const svg = node.firstChild;
  const { width, height } = svg.viewBox.baseVal;
  fill(svg, { style: `max-width: min(100%, ${(72 * width) / height}vh, ${3.2 * width}px)`, role: "group", "aria-label": "Board" }, []);
  const points = new Map(position.points.map((point) => [point.name, point]));
  for (const { name, strength, label } of marks.filter((mark) => points.has(mark.name))) {
    const { x, y } = points.get(name);
    svg.append(
      shape("circle", { cx: x, cy: y, r: 8.5, class: strength < 0 ? "mark bad" : "mark", "fill-opacity": 0.35 + 0.65 * Math.abs(strength) }),
      shape("text", { x, y: y + 2.4, class: "mark-label" }, label),
    );
  }
  for (const { name, x, y, plays } of onMove ? position.points.filter((point) => point.plays) : []) {
    const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), onMove(plays));
    const place = { cx: x, cy: y, r: 10, class: `place ${position.to_move}`, role: "button", "aria-label": name, onclick: () => onMove(plays), onkeydown };
    svg.append(shape("circle", { ...place, tabindex: name === plays ? 0 : -1 }));
  }
}

// From a result as SGF writes it.
function resultText(result) {
  const [winner, by] = result.split("+");
  const how = { R: " by resignation", T: " on time", F: " by forfeit" }[by] ?? (by ? ` by ${by}` : "");
  return { B: `Black wins${how}`, W: `White wins${how}`, 0: "A draw" }[winner] ?? result;
}
