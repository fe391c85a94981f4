"""Approvals, checkpoints and the audit trail, on top of ordinary conversations."""
