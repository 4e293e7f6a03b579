from markdown_it import MarkdownIt

from contrail.reports import Depth
from tests.reports.hostile import hostile_case, markup
from tests.reports.samples import exported

ADDRESS = "http://example.invalid"


def test_a_viewer_renders_none_of_the_evidence(evidence, tmp_path):
    with hostile_case(evidence, ADDRESS) as case:
        text = exported(case, tmp_path / "t.md", detail=Depth.OUTPUT)
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    kinds = {token.type for block in tokens for token in (block, *(block.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image", "link_open"}
    assert markup(ADDRESS) + "\n" in [token.content for token in tokens if token.type == "fence"]


def test_the_demo_has_every_prompt_and_says_that_it_is_synthetic(demo_case, demo, tmp_path):
    text = exported(demo_case, tmp_path / "t.md", reveal_secrets=True)
    assert all(prompt in text for prompts in demo.prompts.values() for prompt in prompts)
    assert "The evidence is synthetic" in text
    assert "This report is unmasked" in text
