// Draws each explorer. Every value was computed when the book was built; this only picks rows.
document.querySelectorAll(".nk-explorer").forEach(async (explorer) => {
  const plan = JSON.parse(explorer.querySelector("script").textContent);
  const records = ({ columns, data }) =>
    data.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
  const [curves, picture] = [records(plan.curves), records(plan.picture)];
  const controls = [...explorer.querySelectorAll("input, select")];
  const growing = controls.find((one) => one.name === plan.upTo);
  const menus = controls.filter((one) => one.type !== "range");

  const except = (name) => controls.filter((one) => one.name !== name);
  const chosen = (control) => plan.choices[control.name][control.value];
  const matching = (rows, those) =>
    rows.filter((row) => those.every((one) => (row[one.name] ?? chosen(one)) === chosen(one)));

  // The rows for each layer of the two charts.
  function layers() {
    const shown = matching(picture, except(plan.upTo)).filter(
      (row) => !(growing && row[plan.upTo] > chosen(growing)),
    );
    const shapes = plan.charts[1].layer.map((layer) => layer.data.name);
    return [
      {
        extent: matching(curves, menus),
        curve: matching(curves, except(plan.along)),
        now: matching(curves, controls),
      },
      Object.fromEntries(shapes.map((shape) => [shape, shown.filter((row) => row.shape === shape)])),
    ];
  }

  const places = explorer.querySelectorAll(".nk-charts > div");
  const options = { actions: false, renderer: "svg" };
  const views = await Promise.all(
    layers().map(async (datasets, at) => (await vegaEmbed(places[at], { ...plan.charts[at], datasets }, options)).view),
  );

  function draw() {
    for (const slider of explorer.querySelectorAll("input")) {
      slider.ariaValueText = slider.nextSibling.textContent = Number(chosen(slider).toPrecision(4));
    }
    const labels = matching(picture, menus).flatMap((row) => row.label ?? []);
    views[1].signal("labels", [...new Set(labels)]);
    layers().forEach((datasets, at) => {
      Object.entries(datasets).forEach(([name, rows]) => views[at].data(name, structuredClone(rows)));
      views[at].run();
    });
    const values = matching(curves, controls).map((row) => `${row.method} ${row[plan.y]?.toFixed(plan.digits).replace("-", "−")}`);
    explorer.querySelector("[aria-live]").textContent = `${plan.unit}: ${values.join(" · ")}`;
  }

  explorer.addEventListener("input", draw);
  draw();
  explorer.hidden = false;
});
