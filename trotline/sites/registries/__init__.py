"""Asks package registries about a release. A registry's module only builds requests and parses responses."""
