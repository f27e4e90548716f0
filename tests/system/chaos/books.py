"""An operator's books, added up by the manual's script from a key alone, against the provider's pages."""

import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

from tests.support import manual

FIGURES = ("bets", "staked", "returned", "revenue")


def zone_at_noon():
    """A time zone in which a run that starts now stays within one day."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+}"


def reconcile(installation, web, key, operator_id, day):
    """Yield what is wrong, for an operator with one currency. The script checks the summary itself."""
    command = [sys.executable, "-c", manual.program("operators.md"), web.url, str(day)]
    script = subprocess.run(command, env={"KEY": key}, capture_output=True, text=True)
    if script.returncode:
        yield f"The operator's script failed: {script.stderr}"
        return
    *lines, _ = script.stdout.splitlines()
    ours = {
        (total["currency"], total["game"]): tuple(total[name] for name in FIGURES)
        for total in map(json.loads, lines)
    }
    cookie = {"Cookie": f"sessionid={installation.staff_session('Auditor', f'auditor-{operator_id}')}"}

    def export(path):
        response = web.http.get(f"/admin/{path}", headers=cookie).raise_for_status()
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))

    statement = export(f"settlement/monthlystatement/S{day:%Y%m}-{operator_id}/change/?format=csv")
    billed = {
        (row["Currency"], row["Game"]): (int(row["Bets"]), *_cents(row, "Stakes", "Returns", "Revenue"))
        for row in statement
        if row["Row"] == "game"
    }
    if not ours or billed != ours:
        yield f"The operator's feed adds up to {ours}, and its statement to {billed}."

    [close] = export(f"close/?day={day}&operator={operator_id}&format=csv")
    closed = (int(close["Summary bets"]), *_cents(close, "Summary stakes", "Summary returns", "Revenue"))
    if closed != tuple(map(sum, zip(*ours.values(), strict=True))) or close["Agrees"] != "yes":
        yield f"The operator's feed adds up to {ours}, and the day's close is {close}."


def _cents(row, *columns):
    return [Decimal(row[column]) * 100 for column in columns]
