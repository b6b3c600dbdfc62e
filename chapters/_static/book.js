// Small aids for every page. The page reads the same without them.
addEventListener("DOMContentLoaded", () => {
  // Say so when a table or some code goes on to the right, by more than its padding.
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      target.classList.toggle("nk-scrolls", target.scrollWidth > target.clientWidth + 8);
    }
  });
  document.querySelectorAll(".nk-table, .pst-scrollable-table-container, .highlight pre").forEach((box) => watcher.observe(box));

  // Make the theme's button save the notebook, and not show it as text.
  const notebook = document.querySelector("meta[name=nk-notebook]");
  const button = document.querySelector(".btn-download-source-button");
  if (notebook && button) {
    button.download = button.pathname.split("/").pop();
    button.href = notebook.content;
    button.target = "_self";
  }
});

// After a search, mark its words and bring the first one into view. Sphinx marks none by itself,
// because the theme loads the search on every page, and so each looks like the page of results.
addEventListener("load", async () => {
  if (typeof SphinxHighlight === "undefined" || document.querySelector(".bd-search-container")) return;
  await window.MathJax?.startup?.promise;
  SphinxHighlight.highlightSearchWords();
  setTimeout(() => {
    if (location.hash) return;
    const marks = [...document.querySelectorAll("article span.highlighted")];
    const first = marks.find((mark) => mark.checkVisibility()) ?? marks[0];
    first?.closest("details")?.setAttribute("open", "");
    first?.scrollIntoView({ block: "center", behavior: "instant" });
  }, 50);
});

// A handout is light, and has every figure. Folded tables stay as the reader left them.
addEventListener("beforeprint", () => {
  document.querySelectorAll(".nk-fold:has(img)").forEach((fold) => (fold.open = true));
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
});
