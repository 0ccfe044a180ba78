-- For Neovim 0.11 or later. Put these lines in init.lua.
vim.filetype.add({ extension = { nb = "exactbayes" } })
vim.lsp.config("exactbayes", { cmd = { "exactbayes", "lsp" }, filetypes = { "exactbayes" } })
vim.lsp.enable("exactbayes")
vim.lsp.inlay_hint.enable()
