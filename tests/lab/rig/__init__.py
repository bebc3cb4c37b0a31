"""What runs inside the guest: radios, networks, traffic, faults and the service."""
