// Starts `exactbayes lsp`, which does all the work.
import { window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** @type {LanguageClient | undefined} */
let client;

export async function activate() {
  const command = workspace.getConfiguration("exactbayes").get("command", "exactbayes");
  // A model's answers change with the files that it includes.
  const files = "**/*.{nb,bif,net,xdsl,xml,xmlbif,bifxml,uai,gz}";
  const options = {
    documentSelector: [{ language: "exactbayes" }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher(files) },
  };
  client = new LanguageClient("exactbayes", { command, args: ["lsp"] }, options);
  await client.start().catch(() => {
    window.showErrorMessage(
      "exactbayes did not start. Install it with its lsp extra, and set exactbayes.command.",
    );
  });
}

export const deactivate = () => client?.stop();
