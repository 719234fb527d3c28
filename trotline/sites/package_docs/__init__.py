"""Finds the docs of a release: a site to crawl, or else its README."""
