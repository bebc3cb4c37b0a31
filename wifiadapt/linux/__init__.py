"""What Linux offers: nl80211, counters, the traffic socket, the power source."""
