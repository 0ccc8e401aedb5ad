"""Books in Fava: start it on a ledger, read the ledger back from its file, and stop it."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from resume.errors import Broken

from .process import App

HOST = "books.localhost"
JOURNAL = "/books/journal/"
FILE = "books.beancount"
CURRENCY = "EUR"
BANK = "Assets:Bank"
RECEIVABLE = "Assets:Receivable"
OPENING = "Equity:Opening"
SALES = "Income:Sales"
EXPENSES = tuple(f"Expenses:{name}" for name in ("Fees", "Freight", "Meals", "Office", "Software", "Travel"))
HEAD = f"""option "title" "Books"
option "operating_currency" "{CURRENCY}"
2025-01-01 custom "fava-option" "default-page" "journal/"
2025-01-01 custom "fava-option" "auto-reload" "true"
"""


@dataclass(frozen=True)
class Transaction:
    """`amount` goes from the account `source` to `account`. The narration begins with a reference."""

    date: str
    payee: str
    narration: str
    amount: Decimal
    account: str
    source: str = BANK
    flag: str = "*"

    def __str__(self) -> str:
        return (
            f'{self.date} {self.flag} "{self.payee}" "{self.narration}"\n'
            f"  {self.account}  {self.amount:.2f} {CURRENCY}\n"
            f"  {self.source}\n"
        )


def ledger(transactions: Iterable[Transaction]) -> str:
    accounts = "".join(f"2025-01-01 open {name}\n" for name in (BANK, RECEIVABLE, OPENING, SALES, *EXPENSES))
    return "\n".join([HEAD, accounts, *map(str, sorted(transactions, key=lambda each: each.date))])


class Books(App):
    def __init__(self, text: str) -> None:
        super().__init__("fava", {"text": text})

    def text(self) -> str:
        self.check()
        try:
            return (self.folder / FILE).read_text("utf-8", errors="replace")
        except OSError as error:
            raise Broken(f"Cannot read Fava's ledger: {error.strerror}") from error
