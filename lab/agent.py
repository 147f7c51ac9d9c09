"""Installs the agent in the guest from outside it, with the shipped Ansible role."""

import json
import os
import subprocess
import sys
from pathlib import Path

from lab.checkouts import CHECKOUT
from lab.errors import LabError
from lab.guest import Guest

ARRAY_DEFAULTS = {"user": "healthcheck-agent", "agent": "/usr/local/sbin/healthcheck-agent"}


def install_agent(guest: Guest, public_key: Path) -> None:
    source, hosts = guest.folder / "healthcheck-agent", guest.folder / "hosts"
    source.write_bytes(subprocess.check_output([sys.executable, "-m", "healthcheck", "agent"]))
    hosts.write_text("[storage]\nlab ansible_user=root ansible_python_interpreter=/usr/bin/python3")
    variables = {
        "healthcheck_agent_source": str(source),
        "healthcheck_agent_key_file": str(public_key),
    }
    settings = {
        "ANSIBLE_HOME": str(guest.folder / "ansible"),
        "ANSIBLE_SSH_ARGS": f"-F {guest.ssh_config}",
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_TIMEOUT": "120",
        "LC_ALL": "C.UTF-8",
    }
    playbook = CHECKOUT / "deploy/ansible/agents.yml"
    done = subprocess.run(
        ["ansible-playbook", "-i", hosts, "-e", json.dumps(variables), playbook],
        env=os.environ | settings,
        input="",
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise LabError(f"the playbook failed:\n{done.stdout}{done.stderr}")
