// Starts `exactbayes lsp`, which does all the work.
import { window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** @type {LanguageClient | undefined} */
let client;

export async function activate() {
  const command = workspace.getConfiguration("exactbayes").get("command", "exactbayes");
  const options = { documentSelector: [{ language: "exactbayes" }] };
  client = new LanguageClient("exactbayes", { command, args: ["lsp"] }, options);
  await client.start().catch(() => {
    window.showErrorMessage(
      "exactbayes did not start. Install it with its lsp extra, and set exactbayes.command.",
    );
  });
}

export const deactivate = () => client?.stop();
