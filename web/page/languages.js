// The language of the answers, the working and the pictures. The page's own words are English.
import { byId } from "./dom.js";

export const ENGLISH = "en";
const KEY = "exactbayes.language";

/** @returns {string} */
export const chosenLanguage = () => byId("language").value;

/** @param {Record<string, string>} names Each language's, by its code. @param {() => void} onChoice */
export function listLanguages(names, onChoice) {
  for (const [code, name] of Object.entries(names))
    byId("language").append(Object.assign(new Option(name, code), { lang: code }));
  byId("language").onchange = () => {
    try {
      localStorage.setItem(KEY, chosenLanguage());
    } catch {
      // Storage is full or switched off, so the choice lasts as long as the tab.
    }
    onChoice();
  };
}

function remembered() {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/** Takes the first of these that is listed, or else the reader's last choice. @param {unknown[]} codes */
export function restoreLanguage(...codes) {
  const listed = Array.from(byId("language").options, ({ value }) => value);
  byId("language").value = [...codes, remembered(), ENGLISH].find((code) => listed.includes(code));
}
