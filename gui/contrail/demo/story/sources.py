"""The files that the story's sessions work on."""

LEDGER = {
    "README.md": "# ledger\n\nInvoices, credit notes and customer accounts.\n\nRun the tests with `pytest`.\n",
    "ledger/__init__.py": '__version__ = "2.8.0"\n',
    "ledger/totals.py": '''\
"""Invoice arithmetic."""

from decimal import ROUND_HALF_UP, Decimal

PENNY = Decimal("0.01")


def to_pence(amount):
    return amount.quantize(PENNY, ROUND_HALF_UP)


def invoice_total(lines, vat_rate):
    gross = [to_pence(line.net * (1 + vat_rate)) for line in lines]
    return sum(gross)
''',
    "ledger/credit.py": '''\
"""Credit notes."""

from ledger.totals import to_pence


def refund_total(lines, vat_rate):
    return -sum(to_pence(line.net * (1 + vat_rate)) for line in lines)
''',
    "tests/test_totals.py": """\
from decimal import Decimal

from ledger.totals import invoice_total


def test_vat_is_rounded_once(lines):
    assert invoice_total(lines("0.99", count=3), Decimal("0.20")) == Decimal("3.56")
""",
}

FAILING_TEST = """\
.................F......
FAILED tests/test_totals.py::test_vat_is_rounded_once
    AssertionError: assert Decimal('3.57') == Decimal('3.56')
1 failed, 23 passed in 0.84s"""

EXPORT_SCRIPT = '''\
"""Write every active customer to a CSV file."""

import csv

from ledger import accounts

FIELDS = ["account", "company", "billing_email", "annual_value", "discount", "renewal_date"]

with open("customers.csv", "w", newline="") as file:
    writer = csv.DictWriter(file, FIELDS, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(accounts.active())
'''

PLAN = """\
# Move the nightly export to the replica

1. Point `export.yaml` at the read replica.
2. Check that the replica is under a minute behind.
3. Compare one night's row counts with the primary's.
4. Remove the export's login from the primary.
"""


def operations(mail_key: str) -> dict[str, str]:
    """The operations repository. The key is far enough from any edit to stay out of the diffs."""
    return {
        "export.yaml": f"""\
source:
  host: db-primary.example.com
  database: ledger
  batch_size: 500

schedule:
  start: "02:00"
  give_up_after: 3h

mail:
  to: finance@example.com
  api_key: {mail_key}
"""
    }
