// The page: which model is open, and the buttons that open, save and share one.
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { byId, download, element, notice } from "./dom.js";
import { FORMAT, drafts, forget, keep } from "./drafts.js";
import { extensions } from "./editor.js";
import { chosenLanguage, listLanguages, restoreLanguage } from "./languages.js";
import { latin1, linkTo, linked, linkedLanguage, titleOf } from "./links.js";
import { Session } from "./session.js";

/** @typedef {import("./drafts.js").Model} Model */

const MOST_BYTES = 2_000_000;
const UNNAMED = /^(New|Shared) model( \(\d+\))?$/;
const BLANK = `variable Rain, Wet in {yes, no}
P(Rain=yes) = 20%
P(Wet=yes | Rain=yes) = 9/10
P(Wet=yes | Rain=no) = 1/10

P(Rain=yes | Wet=yes)
`;

const view = new EditorView({ parent: byId("editor") });
const session = new Session(view);
const language = await (await fetch("language.json")).json();
/** @type {(Model & {group: string})[]} */
const examples = language.examples;
/** @type {Model} */
let model = examples[0];
let isUnkept = false;

/** @param {Model} opened */
function open(opened, fragment = "") {
  if (isUnkept && !confirm("Your changes could not be kept in this browser. Leave them?"))
    return listModels();
  [model, isUnkept] = [opened, false];
  const editing = extensions(language, session.engine, ({ changes }) => {
    remember();
    session.changed(changes);
  });
  view.setState(EditorState.create({ doc: opened.text, extensions: editing }));
  mark(fragment);
  if (isOutdated()) upgrade();
  session.changed();
}

const isOutdated = () => (model.format ?? FORMAT) < FORMAT;

/** Spells the open model as this version does. It may be edited while the engine loads. */
async function upgrade() {
  const { doc } = view.state;
  const text = await session.engine.call("upgrade", doc.toString()).catch(() => null);
  if (text === null || !isOutdated()) return;
  if (view.state.doc !== doc) return upgrade();
  model.format = FORMAT;
  if (text === doc.toString()) return;
  if (model.id) view.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  else open({ ...model, text }, location.hash);
}

/** A reload comes back to what this tab had open. @param {string} fragment */
function mark(fragment) {
  history.replaceState(
    {
      id: model.id,
      example: examples.indexOf(/** @type {any} */ (model)),
      language: chosenLanguage(),
    },
    "",
    location.pathname + fragment,
  );
  listModels();
}

/** @param {string} [newName] */
function remember(newName) {
  const { id } = model;
  try {
    [model, isUnkept] = [keep(model, view.state.doc.toString(), newName), false];
    if (model.id !== id || location.hash || newName) mark("");
  } catch {
    if (!isUnkept)
      notice(
        "Your draft is not kept",
        "This browser's storage is full or switched off. Use Save to keep your work.",
      );
    isUnkept = true;
  }
}

function listModels() {
  const kept = drafts();
  const when = (/** @type {Model} */ draft) =>
    new Date(draft.time ?? 0).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  /** @type {Record<string, Model[]>} */
  const groups = {
    Opened: model.id || examples.some((example) => example === model) ? [] : [model],
    "Your drafts": kept,
  };
  for (const example of examples) (groups[example.group] ??= []).push(example);
  const filled = Object.entries(groups).filter(([, list]) => list.length);
  const option = (/** @type {Model} */ listed) => {
    const isOpen = listed === model || Boolean(listed.id && listed.id === model.id);
    return new Option(
      listed.id ? `${listed.name} · ${when(listed)}` : listed.name,
      "",
      false,
      isOpen,
    );
  };
  byId("models").replaceChildren(
    ...filled.map(([label, list]) => element("optgroup", { label }, ...list.map(option))),
  );
  byId("forget").hidden = byId("rename").hidden = !model.id;
  byId("models").onchange = () => {
    const chosen = filled.flatMap(([, list]) => list)[byId("models").selectedIndex];
    open(drafts().find(({ id }) => id === chosen.id) ?? chosen);
  };
}

async function openLink() {
  try {
    const shared = await linked(location.hash);
    if (shared) open(shared, location.hash);
    return Boolean(shared);
  } catch {
    notice(
      "This link cannot be opened",
      "It is cut short, or too long. Ask for it again, or for the .nb file.",
    );
    return false;
  }
}

/** @param {string} title @param {() => Promise<unknown>} action */
const trying = (title, action) => action().catch((error) => notice(title, error.message));
/** @param {string[]} notes */
const showNotes = (notes) => notes.length && notice("Please note", notes.join("\n"));
const stem = () => model.name.toLowerCase().replaceAll(" ", "-");

byId("new").onclick = () => open({ name: "New model", text: BLANK });
byId("open").onclick = () => byId("file").click();
byId("save").onclick = () => download(`${stem()}.nb`, view.state.doc.toString());
byId("help").onclick = () => byId("reference").showModal();
byId("sheet").onclick = () => byId("sheets").showModal();
byId("back").onclick = () => {
  view.focus();
  view.dom.scrollIntoView({ block: "nearest" });
};
byId("forget").onclick = () => {
  if (!model.id || !confirm("Delete this draft?")) return;
  const newer = forget(model);
  open(newer ?? examples[0]);
  if (newer)
    notice(
      "This draft is not deleted",
      "It was changed in another tab. Here it is as it now stands.",
    );
};
byId("rename").onclick = () => {
  const name = prompt("A name for this draft:", model.name)?.trim();
  if (name) remember(name);
};
byId("file").onchange = () =>
  trying("This file cannot be opened", async () => {
    const [file] = byId("file").files;
    byId("file").value = "";
    if (file.size > MOST_BYTES)
      throw new Error(
        "The playground opens files of up to 2 MB. For larger ones, install exactbayes.",
      );
    const content = latin1(new Uint8Array(await file.arrayBuffer()));
    const [text, notes] = await session.engine.call("open", file.name, content);
    const same = drafts().find((draft) => draft.text === text);
    open(same ?? { name: file.name.replace(/\.[^.]*$/, ""), text });
    if (!same && model.text === text) remember();
    showNotes(notes);
  });

byId("share").onclick = async () => {
  const text = view.state.doc.toString();
  const title = (UNNAMED.test(model.name) && titleOf(text)) || model.name;
  const link = await linkTo(text, model.format ?? FORMAT, title, chosenLanguage());
  const isCopied = await navigator.clipboard?.writeText(link).then(
    () => true,
    () => false,
  );
  notice(
    isCopied
      ? "This link is copied. It holds the whole model."
      : "This link holds the whole model.",
    link,
  );
};
for (const button of byId("sheets").querySelectorAll("[data-shows]")) {
  button.onclick = () =>
    trying("No sheet was made", async () => {
      byId("sheets").close();
      const [page, notes] = await session.engine.call(
        "sheet",
        view.state.doc.toString(),
        button.dataset.shows,
        chosenLanguage(),
      );
      download(`${stem()}-${button.dataset.shows}.html`, page);
      showNotes(notes);
    });
}
for (const [name, text] of Object.entries(language.statements)) {
  byId("statements").append(element("dt", {}, name), element("dd", {}, element("pre", {}, text)));
}
for (const [name, [example, help]] of Object.entries(language.functions)) {
  byId("functions").append(element("dt", {}, name + example), element("dd", {}, help));
}
/** Opens what this entry of the browser's history stands for. */
async function restore() {
  const last = history.state ?? {};
  restoreLanguage(last.language, linkedLanguage(location.hash));
  if (await openLink()) return;
  const kept = drafts();
  open(kept.find(({ id }) => id === last.id) ?? examples[last.example] ?? kept[0] ?? examples[0]);
}

listLanguages(language.languages, () => {
  mark(location.hash);
  session.changed(view.state.changes());
});
addEventListener("popstate", restore);
addEventListener("storage", listModels);
addEventListener("beforeunload", (event) => isUnkept && event.preventDefault());
await restore();
