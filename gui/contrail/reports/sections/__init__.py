"""The chapters of a report. Each module turns a part of the case into blocks."""
