# healthcheck agent > healthcheck-agent
# ansible-playbook -i HOSTS agents.yml -e healthcheck_agent_source=$PWD/healthcheck-agent \
#   -e healthcheck_agent_key_file=$PWD/id_ed25519.pub -e healthcheck_agent_from=192.0.2.10
- name: Install the storage-healthcheck agent
  hosts: storage
  become: true
  gather_facts: false
  roles: [healthcheck_agent]
