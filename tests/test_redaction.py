"""What is taken out of a URL, and what is left."""

import pytest
import sqlalchemy as sa
import yaml
from hypothesis import given
from hypothesis import strategies as st

from costeval import ConfigError
from costeval.config.load import load
from costeval.redaction import mask_url


@given(user=st.text("me@.% #?", max_size=8), password=st.text("pw:/#?& =%", min_size=1, max_size=8))
def test_a_password_is_what_sqlalchemy_takes_for_one(user, password):
    url = f"postgresql://{user}:{password}@host:5432/db"
    assert sa.make_url(url).password
    assert mask_url(url) == f"postgresql://{user}:***@host:5432/db"


@pytest.mark.parametrize(
    "name", ["code", "api_key", "apiKey", "X-Amz-Signature", "AWSAccessKeyId", "sig", "access_token", "rlkey", "PWD"]
)
def test_secret_parameters(name):
    assert mask_url(f"https://host/d.csv?a=1&{name}=x9&b=2") == f"https://host/d.csv?a=1&{name}=***&b=2"


@pytest.mark.parametrize(
    "name",
    ["country_code", "postcode", "author", "design", "keyword", "sort_key", "passengers", "target_session_attrs"],
)
def test_harmless_parameters(name):
    assert mask_url(f"https://host/d.csv?{name}=DE&key=x9") == f"https://host/d.csv?{name}=DE&key=***"


def test_a_notification_address_is_nowhere_kept_or_quoted(project):
    address, text = "slack://T0k3n/" + "x" * 90, "data: {source: d.csv, actual: y}\nmodels: A\n"
    config = load(project.config(f"{text}notify: {{to: ['{address}', '${{ALERT}}']}}"), [f"notify.to.0={address}"])
    assert config.overrides == ("notify.to.0=slack://***",)
    assert yaml.safe_load(config.resolved())["notify"] == {"to": ["slack://***", "${ALERT}"]}
    assert "T0k3n" not in project.refusal(ConfigError, f"{text}notify: {address}")
    assert "T0k3n" not in project.refusal(ConfigError, text, overrides=["notify.to json://T0k3n"])
