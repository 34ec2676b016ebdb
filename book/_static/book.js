// What the theme lacks on phones, on paper and in its search. The styles are in book.css.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const LONGEST_WORD = 28; // characters of code that fit on an indented line of a narrow phone
  const article = document.querySelector("article.bd-article");

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  // Phones hide scroll bars. So a box that is cut off fades at that edge, and may say so in words.
  function signScrolling(box, words) {
    const hint = element("p", { className: "scroll-hint", hidden: true, ariaHidden: true }, words);
    if (words) box.before(hint);
    const update = () => {
      const excess = box.scrollWidth - box.clientWidth;
      hint.hidden = excess <= 3;
      box.classList.toggle("more-to-the-right", excess - box.scrollLeft > 3);
      if (excess > 3) box.tabIndex = 0;
    };
    const sizes = new ResizeObserver(update);
    for (const node of [box, ...box.querySelectorAll("table")]) sizes.observe(node);
    box.addEventListener("scroll", update, { passive: true });
    new MutationObserver(update).observe(box, { childList: true }); // MathJax comes later
  }

  function makeEnlargeable(figure) {
    const hint = element("span", { className: "enlarge-hint" }, "Tap the figure to enlarge it");
    const button = element("button", { type: "button", className: "enlarge" }, hint);
    figure.replaceWith(button);
    button.prepend(figure);
    button.addEventListener("click", () => {
      const close = element("button", { type: "button" }, "Close");
      const bar = element("p", {}, element("span", {}, "Drag to see the rest"), close);
      const view = element("div", { tabIndex: 0 }, figure.cloneNode());
      const dialog = element("dialog", { className: "enlarged", ariaLabel: "Figure" }, bar, view);
      dialog.addEventListener("click", () => dialog.close());
      dialog.addEventListener("close", () => dialog.remove());
      document.body.append(dialog);
      dialog.showModal();
      bar.firstChild.hidden = view.scrollWidth <= view.clientWidth;
    });
  }

  // Printers leave out backgrounds, and the dark theme's pale text would be lost on white paper.
  function printInTheLightTheme() {
    const settings = document.documentElement.dataset;
    const [paper, darkSystem] = ["print", "(prefers-color-scheme: dark)"].map((q) => matchMedia(q));
    const choose = (isPrinting) => {
      const isDark = settings.mode === "auto" ? darkSystem.matches : settings.mode === "dark";
      settings.theme = isDark && !isPrinting ? "dark" : "light";
    };
    addEventListener("beforeprint", () => choose(true));
    addEventListener("afterprint", () => choose(false));
    paper.addEventListener("change", () => choose(paper.matches));
  }

  // A result would quote the list of contents that each page holds for printing, and the labels of
  // folded cells.
  function quoteTheArticleInSearchResults() {
    const toText = Search.htmlToText;
    Search.htmlToText = (html, anchor) => {
      const body = html.replace(/^.*?<article class="bd-article"/s, '<article role="main"');
      return toText(body.replace(/<summary.*?<\/summary>/gs, ""), anchor);
    };
  }

  // A section whose heading holds the whole query would rank below pages that hold its words apart.
  function rankHeadingsFirst() {
    Scorer.score = ([, , anchor, description, score]) =>
      anchor && !description ? score + Scorer.title : score;
  }

  const scrollers = {
    ".pst-scrollable-table-container": "Scroll the table sideways →",
    "div.math": "Scroll the formula sideways →",
    pre: "",
  };
  for (const [selector, words] of Object.entries(scrollers)) {
    article?.querySelectorAll(selector).forEach((box) => signScrolling(box, words));
  }
  article?.querySelectorAll("img:not(a img)").forEach(makeEnlargeable);
  for (const word of article?.querySelectorAll("code.literal:not(table *) span.pre") ?? []) {
    word.classList.toggle("long-word", word.textContent.length > LONGEST_WORD);
  }
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
  }
  printInTheLightTheme();
  if (typeof Search !== "undefined") {
    quoteTheArticleInSearchResults();
    rankHeadingsFirst();
  }
});
