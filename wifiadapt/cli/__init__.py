"""Arguments and printing. A subcommand imports what it needs only when it runs."""
