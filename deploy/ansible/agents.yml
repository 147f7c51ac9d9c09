# docs/deployment.md has the command. The variables are in roles/healthcheck_agent/defaults/main.yml.
- name: Install the storage-healthcheck agent
  hosts: storage
  become: true
  gather_facts: false
  roles: [healthcheck_agent]
