// Ranks the results of a search. The weights are Sphinx's own, and `score` puts a setting first.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  // A search for time_format, dataset.time_format or --time-format leads to that setting's entry.
  score: ([, name, anchor, , score]) => {
    if (!anchor.startsWith("#confval-")) return score;
    const typed = new URLSearchParams(location.search).get("q") ?? "";
    const key = typed.trim().toLowerCase().replace(/^--/, "").replaceAll("-", "_");
    if (name.toLowerCase() === key) return score + 200;
    return name.toLowerCase().endsWith(`.${key}`) ? score + 100 : score;
  },
};
