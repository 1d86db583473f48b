"""Metrics, their intervals, decision thresholds and calibration."""
