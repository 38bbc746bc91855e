"""The broker, the login and the topics."""

from ragmeter.app.terminal.findings import Finding
from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.diagnosis import Cluster, LoginError, UnusableError, reach

SUBJECTS = ("broker", "authentication", "topic", "output topics")


async def check_kafka(settings: KafkaSettings) -> tuple[list[Finding], Cluster | None]:
    """Also gives the cluster, if the topic can be read there."""
    broker = Finding("ok", "broker", f"{settings.bootstrap_servers} answers")
    try:
        cluster = await reach(settings)
    except LoginError as error:
        findings = [broker, Finding("FAIL", "authentication", str(error))]
    except UnusableError as error:
        findings = [Finding("FAIL", "broker", str(error))]
    else:
        topic = await _topic(cluster)
        findings = [broker, _login(settings), topic, await _outputs(cluster)]
        return findings, cluster if topic.state == "ok" else None
    rest = SUBJECTS[len(findings) :]
    return findings + [Finding("skip", subject, "needs a connection") for subject in rest], None


def _login(settings: KafkaSettings) -> Finding:
    if settings.sasl.uses_tokens:
        oauth = settings.sasl.oauth
        source = oauth.client_id or ("AWS's credentials" if oauth.aws_region else "the token file")
        who = f"{source} with OAUTHBEARER"
    elif settings.uses_sasl:
        who = f"{settings.sasl.username} with {settings.sasl.mechanism}"
    else:
        who = "a client certificate" if settings.tls.cert_file else "anonymous"
    if settings.uses_sasl and not settings.uses_tls:
        return Finding("warn", "authentication", f"{who}, unencrypted; prefer SASL_SSL")
    channel = "over TLS" if settings.uses_tls else "unencrypted"
    return Finding("ok", "authentication", f"{who}, {channel}")


async def _topic(cluster: Cluster) -> Finding:
    try:
        partitions = await cluster.partitions("topic")
        await cluster.require_group()
    except UnusableError as error:
        return Finding("FAIL", "topic", str(error))
    topic, group = " and ".join(cluster.settings.topics), cluster.settings.group_id
    return Finding("ok", "topic", f"{topic}, partitions: {len(partitions)}, group: {group}")


async def _outputs(cluster: Cluster) -> Finding:
    found, faults = [], []
    for setting in ("results_topic", "dead_letter_topic"):
        if topic := getattr(cluster.settings, setting):
            try:
                await cluster.partitions(setting)
                found.append(topic)
            except UnusableError as error:
                faults.append(str(error))
    if faults:
        return Finding("FAIL", "output topics", ". Also, ".join(faults))
    if not found:
        return Finding("off", "output topics", "set kafka.results_topic or kafka.dead_letter_topic")
    return Finding("ok", "output topics", f"found {' and '.join(found)}; writing is not tried")
