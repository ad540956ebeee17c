"""`${NAME}` in a source: read from the environment, and never shown."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from costeval.errors import ConfigError
from costeval.redaction import conceal, conceal_url

VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass
class Environment:
    """Gives out the values of variables, and remembers them so that they can be taken out of what drivers say."""

    error: Callable[[str], ConfigError]
    given: dict[str, str] = field(default_factory=dict)

    def value(self, name: str) -> str:
        """Return a variable's value, which must not be empty."""
        value = os.environ.get(name)
        if not value:
            raise self.error(
                f"uses ${{{name}}}, but that environment variable is {'empty' if value == '' else 'not set'}."
            )
        self.given[value] = f"${{{name}}}"
        if re.search("PASS|PWD|TOKEN|SECRET", name.upper()) and name != "PWD":
            conceal(value, f"${{{name}}}")
        return value

    def expand(self, text: str) -> str:
        """Return a path or URL with its variables filled in."""
        login = re.search(r"://([^/]*)@", text)

        def replace(found: re.Match[str]) -> str:
            value = self.value(found[1])
            in_login = login and login.start(1) <= found.start() < login.end(1)
            # A password may hold @ or /. A variable that is the whole login keeps the colon between its halves.
            return quote(value, safe=":" if login and login[1] == found[0] else "") if in_login else value

        expanded = VARIABLE.sub(replace, text)
        conceal_url(expanded)
        return expanded
