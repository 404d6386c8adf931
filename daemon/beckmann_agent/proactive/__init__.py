"""Flush, audit, onboarding and growth loops."""
