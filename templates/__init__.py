"""Jinja templates, CSS and translations, installed as `logitreport.templates`."""
