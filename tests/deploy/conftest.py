import pytest

from tests.servers.kubernetes import Etcd, Kubernetes


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with Etcd(folder) as etcd, Kubernetes(folder, etcd) as server:
        yield server
