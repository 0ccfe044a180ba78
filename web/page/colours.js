// Colouring: the only thing that the page knows of the language. Its words come from the package.
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

/** @param {{opening: string[], inner: string[], functions: object}} words */
export function colours({ opening, inner, functions }) {
  const language = StreamLanguage.define({
    languageData: { commentTokens: { line: "#" } },
    token(stream) {
      const isFirst = /^\s*(explain\s+)?$/.test(stream.string.slice(0, stream.pos));
      if (stream.eatSpace()) return null;
      if (stream.match(/^##(?!#).*/)) return "docComment";
      if (stream.match(/^#.*/)) return "comment";
      if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
      if (stream.match(/^\d+(\.\d+)?([eE][-+]?\d+)?%?/)) return "number";
      if (!stream.match(/^[\p{L}\p{M}\p{N}_]+/u)) {
        stream.next();
        return null;
      }
      const word = stream.current();
      if (Object.hasOwn(functions, word) && stream.match(/^\s*[(（]/, false)) return "macroName";
      return (isFirst && opening.includes(word)) || inner.includes(word) ? "keyword" : null;
    },
  });
  const names = /** @type {const} */ ([
    "comment",
    "docComment",
    "string",
    "number",
    "keyword",
    "macroName",
  ]);
  const style = HighlightStyle.define(names.map((name) => ({ tag: tags[name], class: name })));
  return [language, syntaxHighlighting(style)];
}
