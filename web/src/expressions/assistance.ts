/** CodeMirror's completion, and the help of the function that the cursor is in. */

import { autocompletion, type Completion, type CompletionContext } from "@codemirror/autocomplete";
import { python } from "@codemirror/lang-python";
import { sql } from "@codemirror/lang-sql";
import { EditorView, hoverTooltip, tooltips } from "@codemirror/view";
import type { FunctionHelp, Word } from "./words";

const BOOSTS = { column: 3, variable: 2, parameter: 1, function: 0 };
const ICONS = {
  column: "property",
  variable: "variable",
  parameter: "constant",
  function: "function",
};
const TEXTS = /'[^']*('|$)/g;

export const examplesOf = ({ examples }: FunctionHelp) =>
  Object.entries(examples)
    .slice(0, 3)
    .map(([expression, result]) => `${expression} → ${result ?? "null"}`);

function helpElement(help: FunctionHelp) {
  const part = (tag: string, textContent: string) =>
    Object.assign(document.createElement(tag), { textContent });
  const element = Object.assign(document.createElement("div"), { className: "function-help" });
  const examples = examplesOf(help).map((example) => part("samp", example));
  element.append(part("code", help.usage), part("p", help.help.replaceAll("`", "")), ...examples);
  return element;
}

/** Puts a word in, with the cursor between a function's brackets. */
export function insert(view: EditorView, word: Word, from: number, to: number) {
  const isCall = word.kind === "function" && word.text.endsWith("()");
  const next = view.state.sliceDoc(to, to + 1);
  const text = isCall && next === "(" ? word.label : word.text;
  // The editor has already closed a brace or a quote that was typed.
  const end = next && '}"'.includes(next) && text.endsWith(next) ? to + 1 : to;
  const goesInside = text.endsWith("()") && !word.help?.usage.endsWith("()");
  const anchor = from + text.length - Number(goesInside);
  view.dispatch({ changes: { from, to: end, insert: text }, selection: { anchor } });
  view.focus();
}

const completionOf = (word: Word): Completion => ({
  label: word.label,
  type: ICONS[word.kind],
  detail: word.detail,
  boost: BOOSTS[word.kind],
  info: word.help && (() => helpElement(word.help!)),
  apply: (view, _, from, to) =>
    insert(view, word, from - Number(view.state.sliceDoc(from - 1, from) === '"'), to),
});

const functionNamed = (words: Word[], name: string) =>
  words.find(({ help }) => help?.name.toLowerCase() === name.toLowerCase())?.help;

/** The function whose brackets are open at the end of this text. */
export function enclosingFunction(words: Word[], before: string) {
  const open: string[] = [];
  for (const [, name = "", bracket] of before.replace(TEXTS, "").matchAll(/(\w*)\s*([()])/g)) {
    if (bracket === "(") open.push(name);
    else open.pop();
  }
  return open.map((name) => functionNamed(words, name)).findLast(Boolean);
}

export function assistance(words: () => Word[], isPython = false) {
  function complete(context: CompletionContext) {
    // Asked a moment after the last key. A list that opens in a field already left never closes.
    if (context.view?.hasFocus === false) return null;
    const typed = context.matchBefore(/\$\{?\w*|(?<![:\w]):[\w.]*|[@\p{L}_][\p{L}\p{N}_.]*/u);
    const isInText = context.state.sliceDoc(0, context.pos).split("'").length % 2 === 0;
    if (isInText || (!typed && !context.explicit)) return null;
    const options = words().map(completionOf);
    const from = typed?.from ?? context.pos;
    const dot = typed?.text.lastIndexOf(".") ?? -1;
    // After a link's name come its columns.
    const qualifier = typed?.text.slice(0, dot + 1).toLowerCase() ?? "";
    const isQualified = !options.some(({ label }) => label.toLowerCase().startsWith(qualifier));
    return { from: isQualified ? from + dot + 1 : from, options };
  }
  const hover = hoverTooltip(({ state }, position) => {
    const word = state.wordAt(position);
    const isCall = word && state.sliceDoc(word.to, word.to + 1) === "(";
    const help = isCall && functionNamed(words(), state.sliceDoc(word.from, word.to));
    return help
      ? { pos: word.from, end: word.to, create: () => ({ dom: helpElement(help) }) }
      : null;
  });
  return [
    isPython ? python() : sql(),
    autocompletion({ override: [complete] }),
    hover,
    tooltips({ parent: document.body }),
    EditorView.lineWrapping,
  ];
}
