"""Does with plain processes what a container engine and a kubelet would do."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.paths import ROOT
from tests.servers.process import Server, get, program

POD_IP = "127.0.0.2"


class Image:
    """Follows the Dockerfile, with `root` as the file system's root."""

    def __init__(self, root):
        self.root = root
        stages = re.split(r"^FROM .*", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
        _, self._build_stage, final = stages
        facts = dict(_instructions(final))
        self.env = _assignments(facts["ENV"])
        self.env["PATH"] = self.env["PATH"].replace("$PATH", os.defpath)
        # In place of compiling every module in the build, keep those that get used.
        self.env["PYTHONPYCACHEPREFIX"] = str(root / "tmp")
        self.entrypoint = json.loads(facts["ENTRYPOINT"])

    def build(self):
        allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
        source = self.root / "src"
        source.mkdir()
        # Root's own Python may be where the pod's user cannot read it.
        folders = [os.defpath] * (os.getuid() == 0) + [str(Path(sys.executable).parent)]
        env = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
        for instruction, rest in _instructions(self._build_stage):
            if instruction == "COPY":
                for name in rest.split()[:-1]:
                    assert name in allowed
                    copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
                    copy(ROOT / name, source / name)
            elif instruction in ("ARG", "ENV"):
                # Not uv's, which would download and compile every package again.
                given = _assignments(rest).items()
                env |= {name: self.moved(value) for name, value in given if name[:3] != "UV_"}
            elif instruction == "RUN" and not rest.startswith("pip install"):  # uv is here already
                subprocess.run(self.moved(rest), shell=True, check=True, cwd=source, env=env)
        shutil.rmtree(source)
        return self

    def moved(self, text):
        return re.sub(r"/(opt|etc)/ragmeter|^/tmp$", lambda match: f"{self.root}{match[0]}", text)


def _instructions(stage):
    return re.findall(r"^([A-Z]+) (.*)", stage, re.MULTILINE)


def _assignments(text):
    return dict(re.findall(r"(\w+)=(\S*)", text))


class Pod(Server):
    """`objects` are the namespace's ConfigMaps and Secrets."""

    def __init__(self, image, spec, objects, folder):
        self._image, self._objects = image, objects
        (self.container,) = spec["containers"]
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            self._mount(volumes[mount["name"]], Path(image.moved(mount["mountPath"])))
        user, self._prefix = spec["securityContext"], image.entrypoint
        if os.getuid() == 0:
            ids = [f"--reuid={user['runAsUser']}", f"--regid={user['runAsGroup']}"]
            setpriv = [program("setpriv", "util-linux"), "--clear-groups", "--no-new-privs"]
            self._prefix = [*setpriv, *ids, *image.entrypoint]
        command = [*self._prefix, *self.container["args"]]
        super().__init__(command, folder, lambda: self.probe("startupProbe"))
        self.env = {name: image.moved(value) for name, value in self._variables().items()}

    def _data(self, kind, name):
        data = self._objects[kind, name]["data"]
        if kind == "Secret":
            return {key: base64.b64decode(value).decode() for key, value in data.items()}
        return data

    def _mount(self, volume, folder):
        folder.mkdir(parents=True, exist_ok=True)
        files = {}
        if "emptyDir" in volume:
            folder.chmod(0o777)
        elif secret := volume.get("secret"):
            data = self._data("Secret", secret["secretName"])
            files = {item["path"]: data[item["key"]] for item in secret["items"]}
        elif projected := volume.get("projected"):
            tokens = (source["serviceAccountToken"] for source in projected["sources"])
            files = {token["path"]: f"a token for {token['audience']}" for token in tokens}
        else:
            files = self._data("ConfigMap", volume["configMap"]["name"])
        for name, text in files.items():
            (folder / name).write_text(self._image.moved(text))

    def _variables(self):
        env = dict(self._image.env)
        for source in self.container.get("envFrom", ()):
            env |= self._data("Secret", source["secretRef"]["name"])
        for variable in self.container["env"]:
            match variable:
                case {"value": value}:
                    pass
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                    value = self._data("Secret", name)[key]
                case _:
                    assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "status.podIP"
                    value = POD_IP
            env[variable["name"]] = value
        return env

    def get(self, path, port="http"):
        (number,) = (p["containerPort"] for p in self.container["ports"] if p["name"] == port)
        return get(f"http://{POD_IP}:{number}{path}")

    def probe(self, name):
        request = self.container[name]["httpGet"]
        return self.get(request["path"], request["port"])

    def execute(self, *arguments):
        command = [*self._prefix, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=self.env, cwd="/")
