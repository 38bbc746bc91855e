"""A Kubernetes API server on etcd. It has no node, so it stores and admits but runs nothing."""

import json
import os
import subprocess
import uuid

import yaml

from tests.servers.process import Server, free_port, listening, program

# Has no rights until it is given some.
TENANT = "tenant"


class Etcd(Server):
    def __init__(self, folder):
        port, peers = free_port(), f"http://127.0.0.1:{free_port()}"
        self.url = f"http://127.0.0.1:{port}"
        flags = {
            "data-dir": folder / "etcd",
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        super().__init__(_command("etcd", flags), folder, lambda: listening(port))


class Kubernetes(Server):
    def __init__(self, folder, etcd):
        port, key, tokens = free_port(), folder / "accounts.key", folder / "tokens.csv"
        subprocess.run(["openssl", "genrsa", "-out", key], check=True, capture_output=True)
        token = uuid.uuid4().hex
        tokens.write_text(f"{token},admin,admin,system:masters\n")
        flags = {
            "etcd-servers": etcd.url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.0.0.0/24",
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            # No controller makes the default accounts.
            "disable-admission-plugins": "ServiceAccount",
        }
        address, authority = f"https://127.0.0.1:{port}", str(folder / "apiserver.crt")
        cluster = {"server": address, "certificate-authority": authority}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        (folder / "kubeconfig").chmod(0o600)
        # Nothing of the developer's own cluster or configuration reaches the clients.
        self.client_env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "KUBECONFIG": str(folder / "kubeconfig"),
        }

        def ready():
            return listening(port) and not self.run("kubectl", "get", "--raw=/readyz").returncode

        super().__init__(_command("kube-apiserver", flags), folder, ready)

    def run(self, client, *arguments, document=None):
        command = [program(client, "kubernetes"), *arguments]
        given = json.dumps(document)
        return subprocess.run(
            command, input=given, capture_output=True, text=True, env=self.client_env
        )

    def succeed(self, client, *arguments, document=None):
        """Any warning, such as Pod Security's, fails the test."""
        run = self.run(client, *arguments, document=document)
        assert (run.returncode, run.stderr) == (0, ""), run.stderr
        return run.stdout

    def apply(self, *documents):
        whole = {"apiVersion": "v1", "kind": "List", "items": documents}
        self.succeed("kubectl", "apply", "--server-side", "--filename=-", document=whole)

    def objects(self, namespace, kinds):
        """By kind and name."""
        found = self.succeed("kubectl", "get", kinds, f"--namespace={namespace}", "--output=json")
        return {(one["kind"], one["metadata"]["name"]): one for one in json.loads(found)["items"]}

    def namespace(self):
        """A new one, at the restricted Pod Security level."""
        name = f"n-{uuid.uuid4().hex[:8]}"
        labels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        metadata = {"name": name, "labels": labels}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        return name


def _command(name, flags):
    return [program(name, "kubernetes"), *(f"--{flag}={value}" for flag, value in flags.items())]
