// A link holds its model in the fragment, which a browser sends to no server.

import { FIRST_FORMAT } from "./drafts.js";

// The number is the language's format. The first links had none.
const MARK = /^#model(\d*)=/;
const MOST_CHARACTERS = 2_000_000;

/** @param {Uint8Array} bytes */
export const latin1 = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/** @param {string} text @param {number} format */
export async function linkTo(text, format) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const code = btoa(latin1(new Uint8Array(await new Response(packed).arrayBuffer())));
  const safe = code.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(`#model${format}=${safe}`, location.href).href;
}

/** Throws if the link is damaged. @param {string} fragment */
export async function linked(fragment) {
  const mark = MARK.exec(fragment);
  if (!mark) return null;
  const code = atob(fragment.slice(mark[0].length).replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([Uint8Array.from(code, (own) => own.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let text = ""; text.length <= MOST_CHARACTERS;) {
    const { done, value } = await reader.read();
    if (done) return { text, format: Number(mark[1] || FIRST_FORMAT) };
    text += value;
  }
  throw new Error("too long");
}
