"""Who has earned what: the ledger, the roster, personal data and Prolific."""
