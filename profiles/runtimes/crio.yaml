name: crio
engine: crio
config: /etc/crio/config.toml
dropIn: /etc/crio/crio.conf.d/99-nvidia.conf
mountsSubscription: true
