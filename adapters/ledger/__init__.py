"""Plans, approvals and the audit trail: the state that every process shares."""
