"""Apache Kafka with a listener for each kind of security, and the certificates for it."""

import subprocess

from confluent_kafka import admin

from tests.servers.kafka import Kafka
from tests.servers.process import free_port

USER, PASSWORD = "monitor", "pa55-w0rd-never-shown"
PROTOCOLS = {
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "LOGIN": "SASL_SSL",
    "CLEAR_LOGIN": "SASL_PLAINTEXT",
    "MISADVERTISED": "PLAINTEXT",
}


def certificate(folder, name, authority=None):
    """Writes `name`.crt, for 127.0.0.1, and `name`.key."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-noenc", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if authority:
        command += ["-CA", f"{authority}.crt", "-CAkey", f"{authority}.key"]
        extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"]
    else:
        extensions = ["keyUsage=keyCertSign"]
    command += [part for extension in extensions for part in ("-addext", extension)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class SecureKafka(Kafka):
    """Trusts ca.crt, which signed client.crt. Nobody trusts other-ca.crt or stranger.crt."""

    def __init__(self, folder):
        self.folder = folder
        signers = {"broker": "ca", "client": "ca", "stranger": "other-ca"}
        for name in ("ca", "other-ca", *signers):
            certificate(folder, name, signers.get(name))
        pair = [(folder / f"broker.{kind}").read_text() for kind in ("key", "crt")]
        (folder / "broker.pem").write_text("".join(pair))
        port = free_port()
        self.listeners = {name: f"127.0.0.1:{free_port()}" for name in PROTOCOLS}
        advertised = {"PLAINTEXT": f"127.0.0.1:{port}", **self.listeners}
        advertised["MISADVERTISED"] = f"127.0.0.1:{free_port()}"
        protocols = PROTOCOLS | {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
        module = "org.apache.kafka.common.security.{}LoginModule required {};".format
        scram, plain = module("scram.Scram", ""), module("plain.Plain", f'user_{USER}="{PASSWORD}"')
        properties = {
            "listeners": lambda own: f"{own},{_joined(self.listeners, '://')}",
            "advertised.listeners": _joined(advertised, "://"),
            "listener.security.protocol.map": _joined(protocols, ":"),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.crt",
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.login.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": plain,
            "listener.name.login.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.login.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.clear_login.sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.clear_login.scram-sha-512.sasl.jaas.config": scram,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        users = [f"--add-scram=SCRAM-SHA-{n}=[name={USER},password={PASSWORD}]" for n in (256, 512)]
        super().__init__(folder, properties, users, port)
        self.listeners["PLAINTEXT"] = self.address

    def deny(self, kind, name):
        """Closes a topic or a group to `USER`."""
        rule = admin.AclBinding(kind, name, "literal", f"User:{USER}", "*", "all", "deny")
        client = self.client()
        client.admin.create_acls([rule])[rule].result(60)


def _joined(pairs, between):
    return ",".join(f"{name}{between}{value}" for name, value in pairs.items())
