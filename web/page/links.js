// A link holds its model in the fragment, which a browser sends to no server.

import { FIRST_FORMAT } from "./drafts.js";

// The number is the language's format. A link may lack it, and the language of the working.
// What follows is no part of it: a mail program may take in the full stop that ends a sentence.
const LINK = /^#(?:title=([^&]*)&)?model(\d*)=([\w-]*)(?:&language=([\w@-]*))?/;
const LONGEST_TITLE = 60;
const MOST_CHARACTERS = 2_000_000;

/** @param {Uint8Array} bytes */
export const latin1 = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/** @param {string} text @param {number} format @param {string} title @param {string} language */
export async function linkTo(text, format, title, language) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const code = btoa(latin1(new Uint8Array(await new Response(packed).arrayBuffer())));
  const safe = code.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const fragment = `#${new URLSearchParams({ title })}&model${format}=${safe}&language=${language}`;
  return new URL(fragment, location.href).href;
}

/** @param {string} fragment */
export const linkedLanguage = (fragment) => LINK.exec(fragment)?.[4];

/** A link's title, or else the model's own. @param {string} title @param {string} text */
function nameOf(title, text) {
  const name = new URLSearchParams(`title=${title}`).get("title") || titleOf(text);
  return [...(name || "Shared model")].slice(0, LONGEST_TITLE).join("");
}

/** @param {string} text */
export const titleOf = (text) => /^\s*##\s*#+ +(.*\S)/m.exec(text)?.[1];

/** Throws if the link is damaged. @param {string} fragment */
export async function linked(fragment) {
  const [link, title = "", format, packed] = LINK.exec(fragment) ?? [];
  if (!link) return null;
  const code = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([Uint8Array.from(code, (character) => character.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let text = ""; text.length <= MOST_CHARACTERS;) {
    const { done, value } = await reader.read();
    if (done) return { text, name: nameOf(title, text), format: Number(format || FIRST_FORMAT) };
    text += value;
  }
  throw new Error("too long");
}
