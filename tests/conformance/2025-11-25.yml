# What Salver chooses not to offer. Any other failure fails the run, and so does a pass of one of these.
server:
  # Logging is deprecated in 2026-07-28, and calls are in the journal.
  - logging-set-level
  - tools-call-with-logging
  # Sampling is deprecated in 2026-07-28, and no tool borrows its caller's model.
  - tools-call-sampling
  # The client answers an elicitation, so it is no approval by the owner.
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # These methods are removed in 2026-07-28, and a resource is read afresh each time.
  - resources-subscribe
  - resources-unsubscribe
