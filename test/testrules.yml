# Which TAP files prove may run at once: see "rulesfile" in TAP::Harness.
seq:
  # A store that is short of CPU cannot send that many keys before a request times out.
  - seq: test/leases/limits.pl
  - par: "**"
