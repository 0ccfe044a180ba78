import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", "build", "**/dist"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["web/bundle.js"], languageOptions: { globals: globals.node } },
];
