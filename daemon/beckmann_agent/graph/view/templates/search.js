// Finds nodes, candidates, relations and the answer by their words. Case, accents and punctuation do not count.

const [WHOLE, START, INSIDE] = [3, 2, 1];
const SHORTEST_INSIDE = 4; // letters; a shorter word is inside too many others
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const GLIMPSE = 140; // characters

const folded = (text) => text.normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];
const spaced = (text) => ` ${wordsOf(text).join(" ")} `;

// How well `spaced` text holds a word, or several in a row.
function fit(text, word) {
  if (!text.includes(word)) return 0;
  if (text.includes(` ${word} `)) return WHOLE;
  if (text.includes(` ${word}`)) return START;
  return word.length >= SHORTEST_INSIDE || UNSPACED.test(word) ? INSIDE : 0;
}

function searchable({ nodes, edges, proposals, answer }) {
  const entry = (thing, name, texts, weight) => {
    const passages = texts.filter(Boolean);
    return { ...thing, name, passages, weight, title: spaced(name), words: spaced([name, ...passages].join(" ")) };
  };
  const real = ({ proposal }) => !proposal;
  return [
    ...(answer ? [entry({ answer }, "", [answer.question, ...answer.ids], 0)] : []),
    ...proposals.map((proposal) => {
      const links = proposal.links.map(({ predicate, text }) => `${predicate} ${text ?? ""}`);
      const texts = [...proposal.questions, proposal.description, proposal.evidence, proposal.id, proposal.type, proposal.status, ...links];
      return entry({ proposal }, proposal.title, texts, proposal.count);
    }),
    ...nodes.filter(real).map((node) => entry({ node }, node.name, [node.text, node.notes, node.type, node.status], node.edges.length)),
    ...edges.filter(real).map((edge) => entry({ edge }, "", [edge.text, edge.predicate, edge.status], 0)),
  ];
}

const sortedBy = (items, ranks) =>
  items.map((item) => [ranks(item), item])
    .sort(([a], [b]) => b.reduce((order, rank, place) => order || rank - a[place], 0))
    .map(([, item]) => item);

function createSearch(model) {
  let made;
  const index = () => (made ??= searchable(model));

  function withAll(query, words) {
    const quoted = [...query.matchAll(/["“„«]([^"“”„«»]+)["”“»]/g)].map(([, text]) => wordsOf(text).join(" ")).filter(Boolean);
    const [phrase, joined] = [words.join(" "), words.join("")];
    const isName = ({ title }) => title.includes(joined[0]) && title.replaceAll(" ", "") === joined;
    const weakest = (text) => Math.min(...words.map((word) => fit(text, word)));
    const hits = index().filter((each) => isName(each) || [...words, ...quoted].every((part) => fit(each.words, part)));
    return sortedBy(hits, (each) => [
      each.name === query, isName(each), weakest(each.words), weakest(each.title), fit(each.title, phrase),
      each.title.startsWith(` ${phrase}`), fit(each.words, phrase), words.filter((word) => fit(each.title, word)).length, each.weight,
    ]);
  }

  // For a whole question typed in. A rare word says more than a common one, and a word in a name more than one in a text.
  function withSome(words) {
    const entries = index().filter(({ edge }) => !edge);
    const scores = new Map();
    for (const word of new Set(words)) {
      const least = UNSPACED.test(word) ? INSIDE : word.length >= SHORTEST_INSIDE ? START : WHOLE;
      const holders = entries.filter((each) => fit(each.words, word) >= least);
      const rarity = Math.log(1 + entries.length / holders.length);
      for (const each of holders) {
        const named = fit(each.title, word) >= least ? 1 + 2 / each.title.trim().split(" ").length : 0;
        scores.set(each, (scores.get(each) ?? 0) + rarity * (1 + named));
      }
    }
    return sortedBy([...scores.keys()], (each) => [scores.get(each), each.weight]);
  }

  function find(typed) {
    const query = typed.trim();
    const words = wordsOf(query);
    if (!words.length) return { words, hits: index().filter(({ name, passages }) => [name, ...passages].some((text) => text.includes(query))) };
    const hits = withAll(query, words);
    // The parts of an id are no words: every other id has them too.
    const partial = !hits.length && words.length > 1 && !/^\W*BKM-\S*$/i.test(query);
    return { words, partial, hits: partial ? withSome(words) : hits };
  }

  return { find, prepare: index };
}

// The stretch of a hit's text that has most of the words, as [text, isMatch] pieces.
function glimpse({ passages }, words) {
  const worth = (text) => words.reduce((sum, word) => sum + fit(text, word) * word.length, 0);
  const [passage] = sortedBy(passages, (text) => [worth(spaced(text))]);
  if (!passage || !worth(spaced(passage))) return [];
  const pieces = passage.split(/([\p{L}\p{M}\p{N}]+)/u).filter(Boolean).map((text) => [text, worth(spaced(text))]);
  const best = pieces.reduce((found, [, value], place) => (value > pieces[found][1] ? place : found), 0);
  const start = passage.length <= GLIMPSE ? 0 : Math.max(0, best - 10);
  let [end, length] = [start, 0];
  while (end < pieces.length && (end <= best || length < GLIMPSE)) length += pieces[end++][0].length;
  return [[start ? "…" : ""], ...pieces.slice(start, end), [end < pieces.length ? "…" : ""]];
}
