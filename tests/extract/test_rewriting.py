import pytest

from trotline.extract.document import Options
from trotline.extract.html.page import extract_html


@pytest.mark.parametrize(
    "html",
    [
        '<p style="text-decoration: line-through">Old <span class="gone">secret</span></p>',
        '<dl class="toc"><dt>One <span class="gone">secret</span></dt></dl>',
        '<div><template shadowrootmode="open">One <span hidden>secret</span></template></div>',
        '<iframe srcdoc="<p>One <span hidden>secret</span>"></iframe>',
        '<iframe class="gone" src="https://example.org/secret"></iframe>',
        '<svg class="gone"><text>secret</text><text>words</text></svg>',
        '<math id="gone"><mi>secret</mi></math>',
        '<button id="gone" aria-controls="p" aria-expanded="false">secret?</button><div id="p">One</div>',
    ],
)
def test_what_is_hidden_stays_so_when_a_step_rewrites_it(html):
    def text(markup):
        page = f"<style>.gone, #gone {{display: none}}</style><p>Some words that are shown.</p>{markup}"
        return extract_html(page, "https://example.org/", Options("body")).markdown

    assert "secret" not in text(html)
    assert "secret" in text(html.replace("gone", "here").replace(" hidden", ""))
