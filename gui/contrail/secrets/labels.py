"""Which part of a secret is public, and what stands in for the rest."""

from contrail.model.text import MASK_CLOSE, MASK_OPEN, visible
from contrail.secrets.patterns import Pattern

_MAX_KIND = 80
_SHOWN = 4
_MIN_PRIVATE = 8
_PREFIX = Pattern(
    r"gh[pousr]_|github_pat_(?:11)?|gl[a-z]{2,5}-|glsa_|glc_|npm_|pypi-AgE[A-Za-z0-9]{12}|rubygems_|dckr_(?:pat|oat)_"
    r"|A[KS]IA|ABSK|AIza|GOCSPX-|ya29\.|do[opr]_v1_|dapi|hv[sbr]\.|dp\.[a-z]{2,5}\.|pscale_[a-z]+_|sbp_|sb_secret_"
    r"|sk-(?:ant-[a-z]+[0-9]{2}-|proj-|svcacct-|admin-|or-v1-)|gsk_|xai-|pplx-|lsv2_[a-z]{2}_"
    r"|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|whsec_|sq0[a-z]{3}-|shp[a-z]{2}_|xkeysib-|lin_api_|ntn_|PMAK-|ATATT3|ATBB"
    r"|sntry[su]_|NRAK-|figd_|tskey-[a-z]+-|AGE-SECRET-KEY-1|CCIPAT_|bkua_|nfp_|pul-|AKCp"
    r"|eyJ[A-Za-z0-9_-]{10,}\.(?:eyJ)?|SG\.|hf_|r8_"
)
_ARMOUR = Pattern(r"-----BEGIN [A-Z0-9 ]+-----\s*(?:[A-Z][A-Za-z-]+: [^\n]*\s+)*")
_LINE_NUMBER = Pattern(r"[0-9]{1,6}[.:|]?(?:\s|$)")


def public_prefix(value: str) -> str:
    """The start that every secret of this format shares, if the format is known."""
    prefix = _PREFIX.lead(value)
    return prefix if len(value) - len(prefix) >= _MIN_PRIVATE else ""


def key_body(value: str) -> str:
    """A PEM key without its BEGIN and END lines, headers, line numbers and diff marks. Any other value as it is."""
    if not value.startswith("-----BEGIN"):
        return value
    before, closed, _ = value[len(_ARMOUR.lead(value)) :].partition("----END")
    lines = [line.strip() for line in before.removesuffix("-").split("\n")]
    if closed and lines[-1] in ("+", "-", ">", "#"):
        lines = [line.removeprefix(lines[-1]) for line in lines]
    return "\n".join(filter(None, (line[len(_LINE_NUMBER.lead(line)) :].strip() for line in lines))) or value


def label_for(kind: str, number: int, value: str) -> str:
    """The words inside a mask, such as "GitHub token #3 ghp_…"."""
    name = " ".join(visible(kind).replace(MASK_OPEN, "[").replace(MASK_CLOSE, "]").split())[:_MAX_KIND] or "Secret"
    shown = "" if "password" in kind.lower() else public_prefix(value)[:_SHOWN]
    return f"{name} #{number} {shown}…" if shown else f"{name} #{number}"
