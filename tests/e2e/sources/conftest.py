import os
import re

import pytest

from kdc import Kdc

pytest.register_assert_rewrite("loading")

# No client, here or in a server that a test starts, may find the machine's credentials or leave loopback.
for name in list(os.environ):
    if re.match(
        r"(AWS|GOOGLE|GCE|AZURE|HADOOP|KRB5|MYSQL|MARIADB)_|KRB5|PG|(https?|all)_proxy", name, re.IGNORECASE
    ):
        del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "GCE_METADATA_ROOT": "127.0.0.1:1",
    "KRB5_CONFIG": os.devnull,
}


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    from catalog_servers import orders_in  # Only now, with the environment as it is set above.

    return orders_in(tmp_path_factory.mktemp("warehouse"))


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as started:
        yield started
