// A link holds its model in the fragment, which a browser sends to no server.

const MARK = "#model=";
const MOST_CHARACTERS = 2_000_000;

/** @param {Uint8Array} bytes */
export const latin1 = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/** @param {string} text */
export async function linkTo(text) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const code = btoa(latin1(new Uint8Array(await new Response(packed).arrayBuffer())));
  const safe = code.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(MARK + safe, location.href).href;
}

/** Throws if the link is damaged. @param {string} fragment */
export async function linked(fragment) {
  if (!fragment.startsWith(MARK)) return null;
  const code = atob(fragment.slice(MARK.length).replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([Uint8Array.from(code, (own) => own.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let text = ""; text.length <= MOST_CHARACTERS;) {
    const { done, value } = await reader.read();
    if (done) return text;
    text += value;
  }
  throw new Error("too long");
}
