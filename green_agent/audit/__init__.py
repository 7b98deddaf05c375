"""Scripted agents that show whether a suite and its judge can be passed honestly, and cannot be gamed."""

from green_agent.audit.audit import AgentResult, Audit, audit_suite

__all__ = ["AgentResult", "Audit", "audit_suite"]
