"""A report as one page, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from xpshifu.files.safe import drawable
from xpshifu.reports.outline import Code, Heading, Paragraph, Part, Table

_STYLE = """
:root { color-scheme: light dark; --good: #19692c; --bad: #b3202a; --warning: #7d5600; --name: #1a58b0;
  --keyword: #7a32ad; --faint: #8881; --line: #8884; }
@media (prefers-color-scheme: dark) {
  :root { --good: #7fd18b; --bad: #ff8484; --warning: #e8c170; --name: #7fb4f5; --keyword: #c9a0f5; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { border-bottom: 1px solid var(--line); margin-top: 2rem; }
h3 { margin: 2rem 0 0; } p { margin: .4rem 0; overflow-wrap: anywhere; }
pre { background: var(--faint); padding: .7rem 1rem; border-radius: 6px;
  white-space: pre-wrap; overflow-wrap: anywhere; }
pre, td:nth-child(n+3) { font: 14px/1.45 ui-monospace, monospace; }
table { border-collapse: collapse; width: 100%; margin: .7rem 0; }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid var(--line); }
td { overflow-wrap: break-word; max-width: 20rem; } td:first-child { white-space: nowrap; } summary { cursor: pointer; }
p.good, tr.good td:first-child, .gi, .s1, .s2, .sd { color: var(--good); }
p.bad, tr.bad td:first-child, .gd { color: var(--bad); }
p.warning, .mi, .mf { color: var(--warning); }
.k, .kn, .kc, .ow { color: var(--keyword); } .nf, .nb, .ne { color: var(--name); } .c1 { opacity: .7; }
"""


def render(parts: Sequence[Part], mark: str) -> str:
    title = next(part.text for part in parts if isinstance(part, Heading))
    body = "\n".join(map(_part, parts))
    return f"""<!doctype html>
<!-- {mark} -->
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_escaped(title)} · xpshifu</title><style>{_STYLE}</style></head><body>
{body}
</body></html>
"""


def _part(part: Part) -> str:
    match part:
        case Heading(level, text):
            return f"<h{level}>{_escaped(text)}</h{level}>"
        case Paragraph(text, tone):
            return f'<p class="{tone}">{_escaped(text)}</p>'
        case Code(text, language, label):
            block = f"<pre>{highlight(drawable(text), get_lexer_by_name(language), HtmlFormatter(nowrap=True))}</pre>"
            return f"<details><summary>{label}</summary>{block}</details>" if label else block
        case Table(header, rows):
            lines = [f'<tr class="{tone}">{_cells("td", cells)}</tr>' for tone, cells in rows]
            return f"<table><tr>{_cells('th', header)}</tr>\n{chr(10).join(lines)}</table>"


def _cells(tag: str, cells: Sequence[str]) -> str:
    return "".join(f"<{tag}>{_escaped(cell)}</{tag}>" for cell in cells)


def _escaped(text: str) -> str:
    return escape(drawable(text))
