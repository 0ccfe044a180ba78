import pytest
from jupyter_client.manager import start_new_kernel
from pygments.lexers import get_lexer_by_name

from exactbayes.output.render.lexer import NbLexer


def test_the_lexer_is_registered():
    assert isinstance(get_lexer_by_name("exactbayes"), NbLexer)


@pytest.mark.long
def test_in_a_real_kernel(root, tmp_path, monkeypatch):
    for folder in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(folder, str(tmp_path))
    manager, client = start_new_kernel()

    def run(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=60)
        kinds = ("display_data", "execute_result", "error")
        return [message["content"] for message in messages if message["msg_type"] in kinds]

    try:
        run("%load_ext exactbayes")
        first, *_ = run("%%nb town\n" + (root / "examples/health.nb").read_text())
        assert "48/49 ≈ 0.979592</td>" in first["data"]["text/html"]
        [working] = run("town.explain('P(G=1 | S=0, T=1)')")
        assert r"\frac{480}{800}" in working["data"]["text/latex"]
        [model] = run("town")
        assert "<h4>P(S | G)</h4>" in model["data"]["text/html"]
        [hostile] = run('%%nb\nvariable X in {"<script>"}\nP(X) = uniform\nP(X)')
        assert "<script>" not in hostile["data"]["text/html"]
        [german] = run("%%nb coin --language de\nvariable X in {a, b}\nP(X) = uniform\nP(X=a)")
        assert "0,5" in german["data"]["text/html"]
        [error] = run("%%nb\nvariable X in {a}\nP(Y)")
        assert error["traceback"][0].startswith("<cell>:2:10: error")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
